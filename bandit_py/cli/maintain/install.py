"""`factory install`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.cli.output import say, warn

OUTCOMES = {
    "written": ("Wrote", "Would write"),
    "removed": ("Removed", "Would remove"),
    "unregistered": ("Took the server out of", "Would take the server out of"),
}


def install_in_editor(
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
    from bandit_py.actions.maintain.install.installer import InstallOptions, install

    options = InstallOptions(user, remove, portable, dry_run)
    changes, usage = install(editor, Path.cwd(), options, warn)
    for change in changes:
        path = change.path
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        if change.outcome == "edited":
            warn(f"Left {shown} alone, since it has your edits. Delete it if you don't want them.")
        elif change.outcome != "current":
            did, would_do = OUTCOMES[change.outcome]
            say(f"{would_do if dry_run else did} {shown}")
    if not any(change.outcome in OUTCOMES for change in changes):
        say("There is nothing to remove." if remove else "All is up to date.")
    if not (remove or dry_run):
        say(f"Next: {usage}", bold=True)
