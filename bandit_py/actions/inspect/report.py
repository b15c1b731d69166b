"""Builds the story of a period. It reads only that period's part of the log, and the open cards."""

import time
from collections.abc import Iterable
from dataclasses import replace

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.child_spending import child_turns
from bandit_py.actions.inspect.past_state import events_since
from bandit_py.core import events as e
from bandit_py.core.describe.story import DEFAULT_HOURS, Story, riskiest_first
from bandit_py.core.describe.story_entries import Entry, change_of, entry_of, landed_at
from bandit_py.core.describe.waiting_reasons import closing_of, obstacles
from bandit_py.core.spending import count_unpriced, spent_turns, total_usage
from bandit_py.core.state import State
from bandit_py.core.time_and_money import split_into_parts
from bandit_py.store.locks import daemon_runs
from bandit_py.system.git.diffstats import diffstat

MAX_FINISHED_CARDS = 200  # A live view builds the story again at each change.


def report(
    factory: Factory, hours: float = DEFAULT_HOURS, most_cards: int | None = MAX_FINISHED_CARDS
) -> Story:
    """Return the story of the last `hours`, with what the child factories spent.

    The period is cut short where it would hold over `most_cards` finished cards.
    """
    story = story_without_diffstats(factory, hours, most_cards)
    return replace(
        story,
        needs_you=[_with_diffstat(factory, entry) for entry in story.needs_you],
        landed=riskiest_first(_with_diffstat(factory, entry) for entry in story.landed),
    )


def story_without_diffstats(
    factory: Factory, hours: float = DEFAULT_HOURS, most_cards: int | None = MAX_FINISHED_CARDS
) -> Story:
    """Return the figures of `report` without asking git. The landed cards are not ranked."""
    with factory.session() as state:
        now = time.time()
        since = now - hours * 3600
        events, is_cut = _latest_events(events_since(factory.store.log, since), most_cards, state)
        if is_cut:
            since = events[-1].time
        recent = {event.card for event in events if isinstance(event, e.CardEvent)}
        cards = [state.cards[number] for number in sorted(recent | state.open_ids)]
        needs_you = [entry_of(state, card) for card in cards if card.column == "review"]
        landed = [entry_of(state, card) for card in cards if _is_since(landed_at(card), since)]
        unfinished = [entry_of(state, card) for card in cards if card.is_active]
        closed = [entry_of(state, card) for card in cards if closing_of(card)]
        cards = [card.snapshot() for card in cards]
        problems = obstacles(state, now)
        spawns = {name: child.spawn for name, child in state.family.children.items()}
    turns = spent_turns(events)
    children = {}
    for name, spawn in spawns.items():
        if turns_of_child := list(child_turns(spawn, since, factory.store.warn, problems)):
            children[name] = total_usage(turns_of_child)
            turns += turns_of_child
    return Story(
        since=since,
        until=now,
        obstacles=problems,
        needs_you=needs_you,
        landed=landed,
        unfinished=unfinished,
        closed=closed,
        spent=total_usage(turns),
        children=children,
        unpriced_turns=count_unpriced(turns),
        parts=split_into_parts(cards, ((turn.key, turn.usage) for turn in turns), since, now),
        daemon_runs=daemon_runs(factory.project),
        is_cut=is_cut,
    )


def card_entry(factory: Factory, number: int) -> Entry:
    """Return what the story says of one card, of any age. Raise if there is no such card."""
    with factory.session(number) as state:
        entry = entry_of(state, state.card(number))
    return _with_diffstat(factory, entry)


def _latest_events(
    events: Iterable[e.Event], most: int | None, state: State
) -> tuple[list[e.Event], bool]:
    """Take events while they are about at most `most` finished cards. Tell whether more follow."""
    taken: list[e.Event] = []
    finished = set()
    for event in events:
        if isinstance(event, e.CardEvent) and event.card not in state.open_ids:
            finished.add(event.card)
        if most and len(finished) > most:
            return taken, True
        taken.append(event)
    return taken, False


def _is_since(moment: float | None, since: float) -> bool:
    """Tell whether something has happened, and not before the time `since`."""
    return moment is not None and moment >= since


def _with_diffstat(factory: Factory, entry: Entry) -> Entry:
    """Return the entry with the size of its card's change. Git is asked once for each change."""
    change = change_of(entry.card)
    return replace(entry, diffstat=diffstat(factory.git.root, *change)) if change else entry
