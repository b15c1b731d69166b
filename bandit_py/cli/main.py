"""The `factory` program. It loads only the command that was typed."""

import errno
import gc
import importlib
import os
import sqlite3
import sys
from typing import Annotated

import typer
from typer.core import TyperArgument, TyperOption

from bandit_py.core.errors import FactoryError

# Each is MODULE.FUNCTION in this folder.
COMMANDS = {
    "Every day": (
        "everyday.init.init",
        "everyday.task.task",
        "everyday.start.start",
        "everyday.watch.watch",
        "inspect.board.card",
    ),
    "Steer the work": (
        "steer.cards.approve",
        "steer.cards.retry",
        "steer.cards.edit",
        "steer.cards.cancel",
        "maintain.clean.revert",
        "steer.chat.chat",
        "steer.cards.strike",
        "everyday.start.pause",
        "everyday.start.resume",
        "everyday.start.stop",
    ),
    "See what happened": (
        "inspect.board.board",
        "inspect.report.report",
        "inspect.board.diff",
        "maintain.clean.open_card",
        "inspect.why.why",
        "inspect.board.events",
        "inspect.board.wait",
        "inspect.verify_check.verify",
        "inspect.verify_check.check",
    ),
    "Plan and ask": (
        "planning.plan.run",
        "planning.plan.plan",
        "planning.documents.spec",
        "planning.import_phases.import_document",
        "planning.plan.ask",
        "planning.plan.review",
        "planning.documents.context",
        "planning.documents.principles",
    ),
    "Agents and machines": (
        "agents.harnesses.harnesses",
        "agents.serfs.serf",
        "agents.skills.skill",
        "agents.panes.panes",
        "agents.family.spawn",
        "agents.family.tree",
        "agents.remote_workers.worker",
    ),
    "Learn what pays": (
        "learn.evals.evals",
        "learn.governor.bandit",
        "learn.refiner.refine",
        "learn.ledger.measure",
        "learn.ledger.lever",
        "learn.ledger_confidence.confidence",
    ),
    "Set up and maintain": (
        "maintain.demo.demo",
        "maintain.doctor.doctor",
        "everyday.init.init_and_start",
        "maintain.install.install",
        "maintain.install.mcp",
        "maintain.clean.clean",
        "inspect.board.replay",
        "maintain.migrate.migrate",
    ),
}
NAMES = {
    "import_document": "import",
    "init_and_start": ".",
    "open_card": "open",
    "evals": "eval",
}
# Words from other tools, for which the nearest spelling would mislead.
CALLED_HERE = {"status": "board", "list": "board", "add": "task", "show": "card", "log": "events"}
CALLED_HERE |= {"help": "--help"}

VERBOSE_FLAGS = ("--verbose", "-v")

# Starting up makes many objects and no garbage, so Python's usual 700 only wastes time.
OBJECTS_PER_COLLECTION = 100_000


# Typer's help has no switch for its Python types, and `--json <bool>` reads as if it took a value.
TyperArgument.display_type_rich = lambda self, ctx: None  # type: ignore[method-assign]
TyperOption.display_type_rich = lambda self, ctx: self.metavar  # type: ignore[method-assign]


def build_app(typed: str | None = None) -> typer.Typer:
    """With that command alone, or with all where `typed` names none."""
    if typed in CALLED_HERE:
        raise FactoryError(f"There is no command '{typed}'. Try: factory {CALLED_HERE[typed]}")
    known = {}
    for panel, places in COMMANDS.items():
        for module, function in (place.rsplit(".", 1) for place in places):
            known[NAMES.get(function, function.replace("_", "-"))] = panel, module, function
    app = typer.Typer(
        name="factory",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(factory)
    for name in [typed] if typed in known else known:
        panel, module, function = known[name]
        command = getattr(importlib.import_module(f"bandit_py.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def factory(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    verbose: Annotated[
        bool, typer.Option(*VERBOSE_FLAGS, help="Log details to stderr, for a bug report.")
    ] = False,
) -> None:
    """Coding agents do your cards, and only proven work lands. With no command: the board."""
    debug_setting = os.environ.get("FACTORY_DEBUG", "")
    if verbose or debug_setting not in ("", "0"):
        from bandit_py.cli.debug_log import start_debug_log

        start_debug_log("1" if verbose else debug_setting, context.invoked_subcommand)
    if version:
        from importlib import metadata

        typer.echo(f"factory {metadata.version('bandit-py')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from bandit_py.cli.inspect.board import board

        board()


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # Titles name folders, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    from bandit_py.cli.output import say

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        words = (word for word in sys.argv[1:] if word not in VERBOSE_FLAGS)
        build_app(next(words, None))(prog_name="factory")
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
    finally:
        gc.freeze()  # Spares the collections that Python makes on its way out.
