"""The arguments and options that several commands share, and the helpers that read them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory, open_factory
from bandit_py.cli.output import unfailing, warn
from bandit_py.cli.subfolder_notice import notice_commands, notice_paths
from bandit_py.core.cards.spec import MAX_CARD_CHARACTERS
from bandit_py.core.errors import FactoryError

MAX_STDIN_BYTES = 4 * MAX_CARD_CHARACTERS  # A character of UTF-8 has up to four bytes.
NO_DAEMON = "No daemon is running. Start one: factory start"

CardId = Annotated[int, typer.Argument(metavar="ID", help="The card's number.")]
CardIds = Annotated[list[int], typer.Argument(metavar="ID", help="The cards' numbers.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Agent = Annotated[
    str | None, typer.Option(metavar="NAME", help="The agent's profile, such as claude or codex.")
]
Model = Annotated[str | None, typer.Option(metavar="PROVIDER/ID", help="The agent's model.")]
Transport = Annotated[
    str | None,
    typer.Option(metavar="PROTOCOL", help="Reach the agent by headless, acp, herdr, api or uhp."),
]
Accept = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="A criterion, in prose, for actor and grader. Repeatable."),
]
Body = Annotated[
    str | None, typer.Option(metavar="TEXT", help="A longer description; - reads stdin.")
]
Checks = Annotated[
    list[str] | None,
    typer.Option(
        "--check",
        metavar="CMD",
        help="A command that must exit 0. Repeatable.",
        callback=notice_commands,
    ),
]
Repeat = Annotated[
    int | None, typer.Option(metavar="N", help="The card's checks must be green N times in a row.")
]
Attempts = Annotated[
    str | None,
    typer.Option(metavar="N|auto", help="Independent attempts, of which the best lands."),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        help="Guarded files that this card may change. Repeatable.",
        callback=notice_paths,
    ),
]
After = Annotated[
    list[int] | None,
    typer.Option(metavar="ID", help="Start once that card has landed. Repeatable."),
]


def open_current_factory() -> Factory:
    """Open the factory of the project that holds the current folder."""
    return open_factory(Path.cwd(), unfailing(warn))


def listing_group(description: str, list_all: Callable[[bool], None]) -> typer.Typer:
    """Return a command group that runs `list_all` as its `list` command, and when given none."""
    group = typer.Typer(help=f"{description} With no command: list them.")
    group.command("list")(list_all)

    @group.callback(invoke_without_command=True)
    def list_by_default(context: typer.Context, as_json: AsJson = False) -> None:
        """Print the list if no command of the group was typed."""
        if not context.invoked_subcommand:
            list_all(as_json)

    return group


def read_body(typed: str | None) -> str | None:
    """Return the typed text, or all of standard input if it is `-`."""
    return read_stdin() if typed == "-" else typed


def read_stdin() -> str:
    """Read all of standard input, or refuse it as soon as it is longer than any card."""
    if sys.stdin is None:
        raise FactoryError("Standard input is closed. Give the text as an argument.")
    content = typer.get_binary_stream("stdin").read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        raise FactoryError(
            f"Standard input is over the limit of {MAX_STDIN_BYTES:,} bytes. "
            "Shorten it, or commit it as a file and name that file in the text."
        )
    return content.decode("utf-8-sig", errors="replace")


def given(**values: object) -> dict[str, object]:
    """Return the keyword arguments that are not None, which are the flags that were typed."""
    return {name: value for name, value in values.items() if value is not None}
