"""The `factory` program."""

import errno
import sqlite3
import sys
from typing import Annotated

import typer

from bandit_py.cli import cards, demo, looking, proving, report, running, setup, upkeep
from bandit_py.cli.output import say
from bandit_py.core.errors import FactoryError

COMMANDS = {
    "Every day": (setup.init, cards.task, running.start, looking.board, looking.card),
    "Decide": (cards.approve, cards.retry, cards.cancel, upkeep.revert),
    "Run unattended": (running.stop, running.pause, running.resume, report.report),
    "Look closer": (
        upkeep.open_card,
        looking.diff,
        looking.events,
        looking.wait,
        proving.verify,
        proving.check,
    ),
    "Set up and maintain": (demo.demo, setup.init_and_start, looking.replay, upkeep.clean),
}
NAMES = {"init_and_start": ".", "open_card": "open"}

app = typer.Typer(
    name="factory",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(NAMES.get(command.__name__), rich_help_panel=panel)(command)


@app.callback(invoke_without_command=True)
def factory(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Coding agents do your cards, and only proven work lands. With no command: the board."""
    if version:
        from importlib import metadata

        say(f"factory {metadata.version('bandit-py')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        looking.board()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="factory")
    except FactoryError as error:
        say(str(error), "red", err=True)
        sys.exit(error.exit_status)
    except (OSError, sqlite3.OperationalError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = (
            "The disk is full. Free some space" if is_full or "full" in str(error) else "Fix that"
        )
        say(f"{error}. {advice} and run the command again. The log is whole.", "red", err=True)
        sys.exit(2)
