"""Splits the time of cards, and what their turns cost, into parts that add up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.events.activities import ActivityKind
from bandit_py.core.usage import Usage

Kind = Literal["step", "waiting", "errand", "child"] | ActivityKind
Key = tuple[Kind, str]

FOR_PERSON: Key = ("waiting", "waiting for a person")
IN_QUEUE: Key = ("waiting", "waiting in the landing queue")
FOR_EARLIER_CARDS: Key = ("waiting", "waiting for a worker or an earlier card")
FOR_WORKER: Key = ("waiting", "waiting for a worker")
IN_CHILD: Key = ("waiting", "waiting for a child factory")


@dataclass
class Part:
    """The time and the turns that went to one thing."""

    seconds: float = 0.0
    turns: list[Usage] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        """Return what its turns spent."""
        return sum(self.turns, Usage())


def split_into_parts(
    cards: Iterable[Card], turns: Iterable[tuple[Key, Usage]], since: float, now: float
) -> dict[Key, Part]:
    """Return the parts, the longest first. Each moment of an unfinished card is in exactly one."""
    parts: dict[Key, Part] = defaultdict(Part)
    for card in cards:
        for key, seconds in _card_time(card, since, now):
            if seconds > 0:
                parts[key].seconds += seconds
    for key, usage in turns:
        parts[key].turns.append(usage)
    return dict(sorted(parts.items(), key=lambda item: -item[1].seconds))


def _card_time(card: Card, since: float, now: float) -> Iterator[tuple[Key, float]]:
    """Fold the card's events again, and yield what the time between each two of them went to."""
    past = new_card(card.history(e.CardCreated)[0])
    moment = card.events[0].time
    in_step = 0.0
    for event in card.events[1:]:
        seconds = max(0.0, min(event.time, now) - max(moment, since))
        moment = max(moment, event.time)
        if past.step:
            in_step += seconds
        elif key := _wait(past, event):
            yield key, seconds
        if past.step and isinstance(event, e.StepEnded | e.StepStarted):
            yield from _step_time(past.step, event, in_step)
            in_step = 0.0
        fold_card(past, event)
    seconds = max(0.0, now - max(moment, since))
    if past.step:
        yield ("step", past.step.step), in_step + seconds
    elif key := _wait(past, None):
        yield key, seconds


def _step_time(
    started: e.StepStarted, ended: e.StepEvent, seconds: float
) -> Iterator[tuple[Key, float]]:
    """Share `seconds` of a step among its activities and itself, as its whole time was shared."""
    activities = (ended.time_spent or ()) if isinstance(ended, e.StepEnded) else ()
    whole = max(ended.time - started.time, sum(each.seconds for each in activities))
    rest = seconds
    for each in activities:
        share = seconds * each.seconds / whole
        rest -= share
        yield (each.kind, each.name), share
    yield ("step", started.step), rest


def _wait(card: Card, following: e.CardEvent | None) -> Key | None:
    """Return what a card with no running step waits for, or None if it is finished."""
    if card.column == "review" or card.landing.deferral:
        return FOR_PERSON
    if not card.is_active:
        return None
    if card.spec.to:
        return IN_CHILD
    is_stacked_next = isinstance(following, e.StepStarted) and following.step == "stack"
    if card.landing.stack or is_stacked_next:
        return IN_QUEUE
    if card.spec.after and card.column == "backlog":
        return FOR_EARLIER_CARDS
    return FOR_WORKER
