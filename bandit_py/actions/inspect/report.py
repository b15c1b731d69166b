"""Builds the story of a period. It reads only that period's part of the log, and the open cards."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.past_state import events_since
from bandit_py.core import events as e
from bandit_py.core.describe.story import DEFAULT_HOURS, Story, riskiest_first
from bandit_py.core.describe.story_entries import Entry, change_of, entry_of, landed_at
from bandit_py.core.describe.waiting_reasons import obstacles
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State
from bandit_py.core.time_and_money import Key, split_into_parts
from bandit_py.core.usage import Usage
from bandit_py.daemon.family.relatives import open_child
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
        events, is_cut = _up_to(most_cards, events_since(factory.store.log, since), state)
        if is_cut:
            since = events[-1].time
        recent = {event.card for event in events if isinstance(event, e.CardEvent)}
        cards = [state.cards[number] for number in sorted(recent | state.open_ids)]
        needs_you = [entry_of(state, card) for card in cards if card.column == "review"]
        landed = [entry_of(state, card) for card in cards if _is_since(landed_at(card), since)]
        unfinished = [entry_of(state, card) for card in cards if card.is_active]
        cards = [card.snapshot() for card in cards]
        problems = obstacles(state, now)
        spawns = {name: child.spawn for name, child in state.family.children.items()}
    turns = _turn_usages(events)
    children = {}
    for name, spawn in spawns.items():
        if usages := list(_child_turn_usages(spawn, since, factory.store.warn, problems)):
            children[name] = sum(usages, Usage())
            turns += [(("child", f"the child factory {name}"), usage) for usage in usages]
    return Story(
        since=since,
        until=now,
        obstacles=problems,
        needs_you=needs_you,
        landed=landed,
        unfinished=unfinished,
        spent=sum((usage for _, usage in turns), Usage()),
        children=children,
        unpriced_turns=sum(usage.cost_usd is None for _, usage in turns),
        parts=split_into_parts(cards, turns, since, now),
        daemon_runs=daemon_runs(factory.project),
        is_cut=is_cut,
    )


def card_entry(factory: Factory, number: int) -> Entry:
    """Return what the story says of one card, of any age. Raise if there is no such card."""
    with factory.session(number) as state:
        entry = entry_of(state, state.card(number))
    return _with_diffstat(factory, entry)


def _up_to(most: int | None, events: Iterable[e.Event], state: State) -> tuple[list[e.Event], bool]:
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


def _turn_usages(events: Iterable[e.Event]) -> list[tuple[Key, Usage]]:
    """Return the step or errand, and the usage, of each turn that one of the events ends."""
    turns: list[tuple[Key, Usage]] = []
    for event in events:
        if isinstance(event, e.TurnEnded) and event.turn:
            turns.append((("step", event.step), event.turn.usage))
        elif isinstance(event, e.ErrandEnded) and event.turn:
            turns.append((("errand", event.errand), event.turn.usage))
    return turns


def _child_turn_usages(
    spawn: e.ChildSpawned, since: float, warn: Callable[[str], None], missed: list[str]
) -> Iterator[Usage]:
    """Yield the usage of each turn since `since` in a child factory and its descendants.

    It reads the child's own log, since the child works on while no daemon here takes its reports.
    For a child that cannot be read, a sentence is added to `missed`.
    """
    try:
        store = open_child(spawn, warn)
        with store.locked() as state:
            spent = _turn_usages(events_since(store.log, since))
            children = list(state.family.children.values())
    except (FactoryError, OSError) as error:
        missed.append(f"What {spawn.name} spent is not counted. {error}")
        return
    yield from (usage for _, usage in spent)
    for child in children:
        yield from _child_turn_usages(child.spawn, since, warn, missed)
