"""Applies the limits to what the dialogue and the landing queues ask for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.dialogue import next_step
from bandit_py.core.landing import next_landing
from bandit_py.core.orders import Land, Start, Stop
from bandit_py.core.state import State
from bandit_py.core.trouble import Trouble

PROJECT = "the project"
# Each lane has its own limit, so that a slow suite leaves no actor idle.
_LANES = {"work": "actors", "gate": "gates", "recheck": "gates", "stack": "git", "land": "git"}


@dataclass
class Agenda:
    events: list[e.Event] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    waits: dict[str, Trouble] = field(default_factory=dict)  # What holds up steps that are due.


def schedule(state: State, now: float) -> Agenda:
    agenda = Agenda()
    cards = state.open_cards()
    traffic = _Traffic(state, cards, now)
    for order in _wishes(state, cards):
        if isinstance(order, Stop):
            agenda.stops.append(order)
        elif isinstance(order, e.Event):
            agenda.events.append(order)
        elif blocker := traffic.blocker(order):
            agenda.waits[blocker[0]] = blocker[1]
        elif traffic.admit(order):
            agenda.starts.append(order)
    return agenda


def _wishes(state: State, cards: list[Card]) -> Iterator[Start | Stop | e.CardEvent]:
    """Landings first, then cards under way, then new ones: finishing beats starting."""
    queues: dict[str, list[Card]] = defaultdict(list)
    steps: list[Start] = []
    for card in sorted(cards, key=_urgency):
        if card.step and not card.step_wanted:
            yield Stop(card.step.token)
        elif card.is_active:
            move = next_step(card, state.settings)
            if isinstance(move, Land):
                queues[card.spec.onto].append(card)
            elif card.step is None and isinstance(move, Start):
                steps.append(move)
            elif card.step is None and isinstance(move, e.CardEvent):
                yield move
    for target, queue in queues.items():
        yield from next_landing(sorted(queue, key=lambda c: c.last.seq), state.tips.get(target))
    yield from steps


def _urgency(card: Card) -> tuple[int, ...]:
    # A card that keeps failing goes last, so that it cannot pose as a broken agent.
    return max(len(card.failures) - 1, 0), card.column == "backlog", card.id


class _Traffic:
    """Counts what runs, and lets through what the limits allow."""

    def __init__(self, state: State, cards: list[Card], now: float) -> None:
        self._state, self._now = state, now
        running = [card.step for card in cards if card.step]
        self._lanes = Counter(_lane(step.step) for step in running)
        self._troubled = [card for card in cards if card.trouble and card.is_active]
        self._probing = {PROJECT for card in self._troubled if card.step} | {
            step.seat.label
            for step in running
            if step.seat
            and (trouble := state.troubles.get(step.seat.label))
            and step.time >= trouble.at
        }

    def blocker(self, start: Start) -> tuple[str, Trouble] | None:
        """After a pause one step goes ahead as a probe, and the rest wait for how it ends."""
        for name, trouble, may_probe in self._troubles(start):
            is_due = self._now >= trouble.resume_at or self._is_worth_a_fresh_try(trouble)
            crowded = name in self._probing and trouble.fault.kind != "limit"
            if not (may_probe and is_due) or crowded:
                return name, trouble
        return None

    def admit(self, start: Start) -> bool:
        lane, workers = _lane(start.step), self._state.workers
        limit = self._state.settings.gate_workers or workers if lane == "gates" else workers
        if lane != "git" and self._lanes[lane] >= limit:
            return False
        self._lanes[lane] += 1
        self._probing.update(name for name, _, _ in self._troubles(start))
        return True

    def _troubles(self, start: Start) -> Iterator[tuple[str, Trouble, bool]]:
        own = self._state.cards[start.card].trouble
        if self._troubled and (own or _lane(start.step) != "git"):
            latest = max((c.trouble for c in self._troubled if c.trouble), key=lambda t: t.at)
            yield PROJECT, own or latest, own is not None
        if start.role:
            label = self._state.seat(start.role).label
            if trouble := self._state.troubles.get(label):
                yield label, trouble, True

    def _is_worth_a_fresh_try(self, trouble: Trouble) -> bool:
        """Whoever starts the daemon again has often just mended the cause."""
        restarted = self._state.daemon is not None and self._state.daemon.time > trouble.at
        return (
            restarted
            and not trouble.fault.resets_at
            and (trouble.stopped or trouble.fault.kind == "limit")
        )


def _lane(step: e.StepName) -> str:
    return _LANES.get(step, "advisers")
