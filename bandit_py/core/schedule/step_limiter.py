"""Counts the steps that run, and lets through those that the limits and pauses allow."""

from collections import Counter
from collections.abc import Iterator

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start
from bandit_py.core.events import StepName
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready
from bandit_py.core.state import State

PROJECT, REMOTE = "the project", "the remote"
# Each lane has its own limit, so that a slow suite leaves no actor idle.
_LANES = {"work": "actors", "gate": "gates", "recheck": "gates", "vet": "gates"} | dict.fromkeys(
    ("stack", "land", "fetch", "revert"), "git"
)


class StepLimiter:
    def __init__(self, state: State, cards: list[Card], now: float) -> None:
        self._state, self._now = state, now
        running = [card.step for card in cards if card.step]
        self._lanes = Counter(_lane(step.step) for step in running)
        self._begun = set(state.run_cards)
        troubled = [c for c in cards if c.backoff and is_in_run(state, c) and is_ready(state, c)]
        backoffs = (c.backoff for c in troubled if c.backoff and source_of(c.backoff) == PROJECT)
        self._project_trouble = max(backoffs, key=lambda trouble: trouble.at, default=None)
        self._probing = {source_of(c.backoff) for c in troubled if c.backoff and c.step} | {
            step.seat.label
            for step in running
            if step.seat
            and (trouble := state.backoffs.get(step.seat.label))
            and step.time >= trouble.at
        }

    def blocker(self, start: Start) -> tuple[str, Backoff] | None:
        """After a pause one step goes ahead as a probe, and the rest wait for how it ends."""
        for name, trouble, may_probe in self._troubles(start):
            is_due = self._now >= trouble.resume_at or self._is_worth_a_fresh_try(trouble)
            is_crowded = name in self._probing and trouble.fault.kind != "limit"
            if is_crowded or not (may_probe and is_due):
                return name, trouble
        return None

    def admit(self, start: Start) -> bool:
        lane, workers, most = _lane(start.step), self._state.workers, self._state.run.max_cards
        limit = (self._state.settings.gate_workers or workers) if lane == "gates" else workers
        if lane != "git" and self._lanes[lane] >= limit:
            return False
        if most:
            if start.card not in self._begun and len(self._begun) >= most:
                return False
            self._begun.add(start.card)
        self._lanes[lane] += 1
        self._probing.update(name for name, _, _ in self._troubles(start))
        return True

    def _troubles(self, start: Start) -> Iterator[tuple[str, Backoff, bool]]:
        card = self._state.cards[start.card]
        # A revert may be the very thing that mends the project.
        is_exposed = _lane(start.step) != "git" and not card.spec.reverts
        if card.backoff:
            yield source_of(card.backoff), card.backoff, True
        elif self._project_trouble and is_exposed:
            yield PROJECT, self._project_trouble, False
        if start.role and self._state.backoffs:
            state = self._state
            is_drawn = state.is_drawn(start.step, start.role)
            seats = state.pool().values() if is_drawn else [state.seat(start.role, start.chair)]
            # A pool waits only when all of its arms do, and then for the first to come back.
            if all(seat.label in state.backoffs for seat in seats):
                label = min((s.label for s in seats), key=lambda n: state.backoffs[n].resume_at)
                yield label, state.backoffs[label], True

    def _is_worth_a_fresh_try(self, trouble: Backoff) -> bool:
        """Whoever starts or resumes the daemon has often just mended the cause."""
        is_long = trouble.stopped or trouble.fault.kind == "limit"
        return is_long and not trouble.fault.resets_at and self._state.nudged_at > trouble.at


def source_of(trouble: Backoff) -> str:
    """Of a card's trouble. Other cards can be worked on without the remote."""
    return REMOTE if trouble.fault.kind == "network" else PROJECT


def _lane(step: StepName) -> str:
    return _LANES.get(step, "advisers")
