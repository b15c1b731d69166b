"""The commands that show the board, a card and the log."""

import time
from functools import partial
from typing import Annotated

import typer

from bandit_py.actions.inspect import board as looking
from bandit_py.cli.everyday.card import say_dossier
from bandit_py.cli.options import NO_DAEMON, AsJson, CardId, CardIds, here
from bandit_py.cli.output import COLUMN_COLOURS, say, say_bytes, say_event, say_json, warn
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import format_dollars
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason, obstacles
from bandit_py.core.text import count, list_some, one_line

LATEST_DONE = 10


def board(
    everything: Annotated[bool, typer.Option("--all", help="Show every finished card.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the cards by column, and whether a daemon runs."""
    overview = looking.overview(here(), None if everything or as_json else LATEST_DONE)
    if as_json:
        view = partial(card_view, overview.state)
        say_json({name: list(map(view, cards)) for name, cards in overview.columns.items()})
        return
    for name, cards in overview.columns.items():
        size = len(cards) if overview.is_whole or name != "done" else f"latest {len(cards)}"
        say(f"{name} ({size})", COLUMN_COLOURS.get(name), bold=True)
        for card in cards:
            _say_card(card, full_reason(overview.state, card))
    say()
    if not overview.state.card_count:
        say('The board is empty. Add a card: factory task "TITLE" --accept "CRITERION"')
    for line in obstacles(overview.state, time.time()):
        say(line, "yellow")
    if overview.daemon_runs and overview.state.daemon:
        say(f"A daemon is running (pid {overview.state.daemon.pid}).")
    else:
        say(NO_DAEMON)


def _say_card(card: Card, why: str | None) -> None:
    facts = [
        f"{card.step.step}, round {card.step.round}" if card.step else None,
        card.evidence if card.column == "done" else None,
        "approved" if card.attempt.is_approved else None,
        card.delivery.commit[:8] if card.delivery.commit else None,
        format_dollars(card.usage) if card.usage.cost_usd is not None else None,
    ]
    detail = f"  ({', '.join(filter(None, facts))})" if any(facts) else ""
    say(f"{card.id:>4}  {one_line(card.spec.title, 80)}{detail}")
    if why:
        say(f"      {why}")


def card(
    number: CardId,
    full: Annotated[bool, typer.Option("--full", help="Cut no output, reply or diff.")] = False,
    tree: Annotated[bool, typer.Option("--tree", help="Show which turn made what.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a card's story: timeline, checks, verdicts, diff and cost."""
    factory = here()
    found = looking.read_card(factory, number)
    if as_json:
        say_json(card_view(factory.store.state, found))
    elif tree:
        from bandit_py.cli.inspect.why import say_tree

        say_tree(factory, found)
    else:
        say_dossier(factory, found, full)


def diff(number: CardId) -> None:
    """Print a card's change as a patch."""
    factory = here()
    if patch := looking.card_diff(factory, looking.read_card(factory, number), "--binary"):
        say_bytes(patch)
    else:
        warn(f"Card {number} has changed nothing.")


def events(
    number: Annotated[
        int | None, typer.Option("--card", metavar="ID", help="Only this card's events.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as events come.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the log, an event a line."""
    factory = here()
    if number is not None:
        looking.read_card(factory, number)
    for event, line in looking.read_events(factory, follow):
        if number is not None and getattr(event, "card", None) != number:
            continue
        if as_json:
            say_bytes(line + b"\n")
        else:
            say_event(event)


def wait(
    numbers: CardIds,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Give up after this long.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Wait for cards. Exits 0 if all are done, and 1 if one cannot move without you."""
    cards = looking.wait_for(factory := here(), numbers, timeout, _say_awaited)
    if as_json:
        say_json([card_view(factory.store.state, found) for found in cards])
    for found in () if as_json else cards:
        why = full_reason(factory.store.state, found)
        say(f"Card {found.id}: {found.column}. {why or ''}".rstrip())
    raise typer.Exit(any(found.column != "done" for found in cards))


def _say_awaited(numbers: list[int]) -> None:
    say(f"Waiting for {list_some([f'#{number}' for number in numbers], 20)}...", err=True)


def replay() -> None:
    """Rebuild the board and the serfs' folders from the log."""
    say(f"Replayed {count(looking.replay(here()), 'event')}.")
