"""The commands that bring the factory into an editor."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.cli.output import say, warn

WAIT_SECONDS = 45
OUTCOMES = {
    "written": ("Wrote", "Would write"),
    "removed": ("Removed", "Would remove"),
    "unregistered": ("Took the server out of", "Would take the server out of"),
}


def mcp(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The project; by default this folder.")
    ] = Path(),
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="A longer call goes on in the background."),
    ] = WAIT_SECONDS,
) -> None:
    """Serve the factory's tools to an editor, by MCP over stdio."""
    from bandit_py.mcp.server import build_server

    build_server(folder.absolute(), wait).run()


def install(
    editor: Annotated[
        str, typer.Argument(metavar="EDITOR", help="claude, codex, opencode, cursor or windsurf.")
    ],
    user: Annotated[
        bool, typer.Option("--user", help="For all your projects, not just this one.")
    ] = False,
    portable: Annotated[
        bool,
        typer.Option("--portable", help="Find `factory` on the PATH, for files that you commit."),
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take it all out again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
) -> None:
    """Give an editor the MCP server, the slash commands and the roles. Safe to repeat."""
    from bandit_py.actions.maintain import install as installing

    wish = installing.InstallOptions(user, remove, portable, dry_run)
    changes, usage = installing.install(editor, Path.cwd(), wish, warn)
    for change in changes:
        path = change.path
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        if change.outcome == "edited":
            warn(f"Left {shown} alone, since it has your edits. Delete it if you don't want them.")
        elif change.outcome != "current":
            say(f"{OUTCOMES[change.outcome][dry_run]} {shown}")
    if not any(change.outcome in OUTCOMES for change in changes):
        say("There is nothing to remove." if remove else "All is up to date.")
    if not (remove or dry_run):
        say(f"Next: {usage}", bold=True)
