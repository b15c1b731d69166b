"""The commands that undo a card, open one, and clear up after them."""

from typing import Annotated

import typer

from bandit_py.actions.inspect import board
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.everyday.start import run_daemon
from bandit_py.cli.options import AsJson, CardId, here
from bandit_py.cli.output import say, say_json, warn
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import reason
from bandit_py.core.text import count, list_some


def revert(number: CardId) -> None:
    """Undo a landed card. The revert is gated like any change, and costs no model turn."""
    from bandit_py.actions.steer.revert import add_revert

    factory = here()
    card, builders = add_revert(factory, number)
    say(f"Card {card.id} reverts card {number}.", bold=True)
    if builders:
        warn(f"These cards built on card {number}: {list_some([str(n) for n in builders], 50)}")
    if not pause_stop.leave_to_daemon(factory, card.id):
        run_daemon(factory, RunOptions(only=(card.id,)), drain=True)
    card = board.read_card(factory, card.id)
    if card.column != "done":
        warn(f"The revert has not landed. {reason(card) or ''}")
        raise typer.Exit(1)
    if card.delivery.commit is None:
        say("It was undone already.")
    elif card.delivery.stays:
        say(f"The revert is commit {card.delivery.commit[:8]} on {card.branch}, for you to merge.")
    else:
        say(f"Reverted, as commit {card.delivery.commit[:8]}.")


def open_card(number: CardId, as_json: AsJson = False) -> None:
    """Print the path of a ready workspace with a card's work: cd "$(factory open 3)"."""
    from bandit_py.actions.inspect import open_card as opening

    path = str(opening.open_card(here(), number))
    say_json({"path": path}) if as_json else say(path)


def clean(
    days: Annotated[
        float,
        typer.Option("--older-than", metavar="DAYS", min=0, help="Spare cards done since then."),
    ] = 7,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Prune finished cards' transcripts, merged branches and idle workspaces."""
    from bandit_py.actions.maintain import clean as cleaning

    litter = cleaning.clean(here(), days, dry_run)
    verb = "Would remove" if dry_run else "Removed"
    say(
        f"{verb} {count(len(litter.transcripts), 'transcript')}, "
        f"{count(len(litter.refs), 'git ref')} and {count(len(litter.folders), 'cached folder')}. "
        "Unlanded work stays"
        + (f", and so does all of a card done in the last {days:g} days." if days else ".")
    )
    if litter.has_daemon:
        say("The daemon keeps its workspaces and package caches. They go if you stop it first.")
