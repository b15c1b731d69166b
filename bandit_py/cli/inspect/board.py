"""`factory board`."""

import textwrap
import time
from functools import partial
from typing import Annotated

import typer

from bandit_py.actions.inspect import board
from bandit_py.actions.inspect.report import story_without_diffstats
from bandit_py.cli.options import NO_DAEMON, AsJson, open_current_factory
from bandit_py.cli.output import COLUMN_COLOURS, say, say_json
from bandit_py.core.attempts.findings import running_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import format_date, format_dollars
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.progress import current_action
from bandit_py.core.describe.story import DEFAULT_HOURS
from bandit_py.core.describe.story_entries import landed_at
from bandit_py.core.describe.waiting_reasons import full_reason, obstacles
from bandit_py.core.sources.describe import Outlook
from bandit_py.core.state import State
from bandit_py.core.text import one_line

LATEST_DONE = 10


def show_board(
    everything: Annotated[bool, typer.Option("--all", help="Show every finished card.")] = False,
    sources_only: Annotated[
        bool, typer.Option("--sources", help="Show only when each source next looks.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the cards by column, the last day's totals, and whether a daemon runs."""
    factory = open_current_factory()
    if sources_only:
        _say_sources(board.source_outlooks(factory), as_json)
        return
    overview = board.overview(factory, None if everything or as_json else LATEST_DONE)
    if as_json:
        view = partial(card_view, overview.state)
        say_json({name: list(map(view, cards)) for name, cards in overview.columns.items()})
        return
    story = story_without_diffstats(factory)
    done = _by_landing([*overview.columns["done"], *(entry.card for entry in story.landed)])
    columns = overview.columns | {"done": done if everything else done[-LATEST_DONE:]}
    for name, cards in columns.items():
        size = len(cards) if overview.is_whole or name != "done" else f"latest {len(cards)}"
        say(f"{name} ({size})", COLUMN_COLOURS.get(name), bold=True)
        for card in cards:
            _say_card(overview.state, card)
    say()
    if not overview.state.card_count:
        say('The board is empty. Add a card: factory task "TITLE" --accept "CRITERION"')
    else:
        period = story.period if story.is_cut else f"In the last {DEFAULT_HOURS} hours"
        say(f"{period}: {story.counts}. {story.cost_line}")
    for line in obstacles(overview.state, time.time()):
        say(line, "yellow")
    for outlook in overview.sources:
        say(outlook.line, "yellow" if outlook.is_at_limit else None)
    if overview.daemon_runs and overview.state.daemon:
        say(f"A daemon is running (pid {overview.state.daemon.pid}).")
    else:
        say(NO_DAEMON)


def _say_sources(outlooks: list[Outlook], as_json: bool) -> None:
    """Print what each source does next. In the board's own JSON, every key is a column."""
    if as_json:
        say_json([outlook.view for outlook in outlooks])
        return
    lines = [outlook.line for outlook in outlooks]
    say("\n".join(lines) or 'There are no sources. Add "sources" to .bandit/config.json.')


def _by_landing(cards: list[Card]) -> list[Card]:
    """Return each of these done cards once, in the order in which they landed."""
    by_number = {card.id: card for card in cards}
    return sorted(by_number.values(), key=lambda card: (landed_at(card) or 0, card.id))


def _say_card(state: State, card: Card) -> None:
    """Print a card's line on the board, and under it what it does now and why it waits."""
    landed = landed_at(card)
    facts = [
        format_date(landed) if landed else None,
        running_attempt(card, state.settings) if card.step else None,
        f"{card.step.step}, round {card.step.round}" if card.step else None,
        card.evidence if card.column == "done" else None,
        "approved" if card.attempt.is_approved else None,
        card.delivery.commit[:8] if card.delivery.commit else None,
        format_dollars(card.usage) if card.usage.cost_usd is not None else None,
    ]
    detail = f"  ({', '.join(filter(None, facts))})" if any(facts) else ""
    say(f"{card.id:>4}  {one_line(card.spec.title, 80)}{detail}")
    if action := current_action(card):
        say(f"      {one_line(action, 120)}", "bright_black")
    if why := full_reason(state, card):
        say(textwrap.indent(why, " " * 6))
