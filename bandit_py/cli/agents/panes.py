"""`factory panes`."""

from dataclasses import asdict
from typing import Annotated

import typer

from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import is_interactive, say, say_json
from bandit_py.core.errors import FactoryError, suggest

ACTIONS = ("list", "open", "close", "attach")


def manage_panes(
    action: Annotated[
        str, typer.Argument(metavar="ACTION", help="list, open, close or attach.")
    ] = "list",
    roles: Annotated[list[str] | None, typer.Argument(metavar="ROLE", help="Whose panes.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Close a pane in mid-turn.")] = False,
    as_json: AsJson = False,
) -> None:
    """List, open, close or enter the panes in which visible serfs work."""
    from bandit_py.actions.agents import panes

    if action not in ACTIONS:
        raise FactoryError(f"`factory panes` cannot '{action}'. {suggest(action, ACTIONS)}")
    factory = open_current_factory()
    names = " ".join(roles or []).lower().replace(",", " ").split()
    if action == "attach":
        if len(names) > 1 or not is_interactive():
            raise FactoryError("`factory panes attach` needs a terminal, and one role at most.")
        panes.attach(factory, next(iter(names), None))
        return
    if action == "open":
        opened = panes.open_panes(factory, names)
        lines = [f"{role}: {'opened' if new else 'already open'}" for role, new in opened.items()]
    elif action == "close":
        lines = [f"{row.name}: closed" for row in panes.close_panes(factory, names, force)]
    rows = panes.list_panes(factory)
    if action == "list":
        rows = [row for row in rows if not names or row.role in names]
        lines = [
            f"{row.name:<16} {_activity(row.card, row.live):<10} {row.multiplexer}" for row in rows
        ]
    if as_json:
        say_json({"multiplexer": panes.multiplexer_name(), "panes": list(map(asdict, rows))})
    else:
        say("\n".join(lines) or "No pane is open. Try `factory start --visible actor`.")
        if rows and action != "close":
            say("Watch and type with `factory panes attach [ROLE]`.")


def _activity(card: int | None, is_live: bool) -> str:
    """Return what a pane is doing: working on a card, in some other turn, or nothing."""
    if card:
        return f"card {card}"
    return "in a turn" if is_live else "idle"
