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

# By group in the help: each command's function, as MODULE.FUNCTION in this folder.
COMMANDS = {
    "Every day": {
        "init": "everyday.init.init",
        "task": "everyday.task.task",
        "start": "everyday.start.start_daemon",
        "watch": "everyday.watch.watch",
        "card": "everyday.card.show_card",
    },
    "Steer the work": {
        "approve": "steer.approve.approve_cards",
        "answer": "steer.answer.answer_card",
        "retry": "steer.retry.retry_card",
        "edit": "steer.edit.edit",
        "cancel": "steer.cancel.cancel_cards",
        "choose": "steer.choose.choose_attempt",
        "revert": "steer.revert.revert",
        "chat": "steer.chat.chat",
        "strike": "steer.strike.strike_tests",
        "pause": "steer.pause_resume_stop.pause",
        "resume": "steer.pause_resume_stop.resume",
        "stop": "steer.pause_resume_stop.stop",
    },
    "See what happened": {
        "board": "inspect.board.show_board",
        "report": "inspect.report.show_report",
        "diff": "inspect.diff.diff",
        "open": "inspect.open_card.print_workspace",
        "why": "inspect.why.why",
        "events": "inspect.events.events",
        "wait": "inspect.wait.wait",
        "verify": "inspect.verify_check.verify",
        "check": "inspect.verify_check.check",
    },
    "Plan and ask": {
        "run": "planning.run_plan.run_request",
        "plan": "planning.run_plan.plan_request",
        "spec": "planning.spec_principles.spec",
        "import": "planning.import_phases.import_document",
        "ask": "planning.ask_review.ask",
        "review": "planning.ask_review.review",
        "context": "planning.context.context",
        "principles": "planning.spec_principles.principles",
    },
    "Agents and machines": {
        "harnesses": "agents.harnesses.harnesses_group",
        "serf": "agents.serfs.serf",
        "skill": "agents.skills.skill_group",
        "panes": "agents.panes.manage_panes",
        "spawn": "agents.family_spawn_tree.spawn",
        "tree": "agents.family_spawn_tree.tree",
        "worker": "agents.remote_workers.worker",
    },
    "Learn what pays": {
        "eval": "learn.evals.eval_group",
        "bandit": "learn.governor_bandit.bandit",
        "refine": "learn.refiner.refine",
        "measure": "learn.ledger_measure.measure_group",
        "lever": "learn.ledger_lever.lever_group",
        "confidence": "learn.ledger_confidence.confidence",
    },
    "Set up and maintain": {
        "demo": "maintain.demo.demo",
        "doctor": "maintain.doctor.doctor",
        ".": "maintain.init_and_start.init_and_start",
        "install": "maintain.install.install_in_editor",
        "service": "maintain.service.write_service_file",
        "mcp": "maintain.mcp.mcp",
        "clean": "maintain.clean.clean_up",
        "replay": "maintain.replay.replay_log",
        "migrate": "maintain.migrate.migrate_project",
    },
}
# Other tools' names for our commands, for which the nearest spelling would mislead.
SYNONYMS = {
    "status": "board",
    "list": "board",
    "add": "task",
    "show": "card",
    "log": "events",
    "help": "--help",
}

VERBOSE_FLAGS = ("--verbose", "-v")


# Typer's help has no switch for its Python types, and `--json <bool>` reads as if it took a value.
TyperArgument.display_type_rich = lambda self, ctx: None  # type: ignore[method-assign]
TyperOption.display_type_rich = lambda self, ctx: self.metavar  # type: ignore[method-assign]


def build_app(typed: str | None = None) -> typer.Typer:
    """Build the Typer app with only the typed command, or with all if `typed` names none."""
    if typed in SYNONYMS:
        raise FactoryError(f"There is no command '{typed}'. Try: factory {SYNONYMS[typed]}")
    is_known = any(typed in commands for commands in COMMANDS.values())
    app = typer.Typer(
        name="factory",
        add_completion=not is_known,  # Its options would have come before the command.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(factory)
    for panel, commands in COMMANDS.items():
        for name, location in commands.items():
            if name == typed or not is_known:
                _add_command(app, name, location, panel)
    return app


def _add_command(app: typer.Typer, name: str, location: str, panel: str) -> None:
    """Import the command or group at MODULE.FUNCTION, and add it under this heading of the help."""
    module, _, function = location.rpartition(".")
    command = getattr(importlib.import_module(f"bandit_py.cli.{module}"), function)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name, rich_help_panel=panel)
    else:
        app.command(name, rich_help_panel=panel)(command)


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
        from bandit_py.cli.inspect.board import show_board

        show_board()


def main() -> None:
    """Run the typed command, and turn expected errors into a message and an exit status."""
    if sys.getfilesystemencoding() != "utf-8":  # Titles name folders, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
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
        say(_describe_system_error(error), "red", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the collections that Python makes on its way out.


def _describe_system_error(error: Exception) -> str:
    """Return the message for a failure of the disk or the system, with what to do about it."""
    code = getattr(error, "errno", None)
    is_full = code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "full" in str(error)
    advice = "The disk is full. Free some space" if is_full else "Fix that"
    return f"{error}. {advice} and run the command again. The log is whole."
