"""Counts the steps that run, and lets through those that the limits and backoffs allow."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start
from bandit_py.core.events import StepName
from bandit_py.core.schedule.backoff import PROJECT, Backoff, source_of
from bandit_py.core.schedule.prerequisites import is_in_run
from bandit_py.core.schedule.seats import seat_for
from bandit_py.core.schedule.work_ahead import may_work
from bandit_py.core.state import State

# Each group of steps has its own limit, so that a slow suite leaves no actor idle.
_GROUPS = {
    "work": "actors",
    "strengthen": "actors",
    "gate": "gates",
    "recheck": "gates",
    "vet": "gates",
    "compare": "gates",
    "adopt": "git",
    "stack": "git",
    "land": "git",
    "fetch": "git",
    "revert": "git",
}


class _Wait(NamedTuple):
    """A backoff that applies to a step."""

    source: str  # What failed: a seat's label, the project or the remote.
    backoff: Backoff
    may_probe: bool  # This step may be the one that tries first when the backoff ends.


class StepLimiter:
    """Decides, within one pass of the scheduler, which steps may start beside those that run."""

    def __init__(self, state: State, cards: list[Card], now: float) -> None:
        """Count the running steps of `cards`, and find the backoffs that are in force."""
        self._state = state
        self._now = now
        self._running = Counter(_group(card.step.step) for card in cards if card.step)
        self._begun = set(state.run_cards)
        self._probed = set(_probed_seats(state, cards))  # The sources that a step is trying.
        of_project = []
        for card in cards:
            if not (card.backoff and is_in_run(state, card) and may_work(state, card)):
                continue
            if source_of(card.backoff) == PROJECT:
                of_project.append(card.backoff)
            if card.step:
                self._probed.add(source_of(card.backoff))
        self._project_backoff = max(of_project, key=lambda backoff: backoff.at, default=None)

    def blocker(self, start: Start) -> tuple[str, Backoff] | None:
        """Return what has failed and its backoff if the step must wait for that, else None.

        When a backoff ends, one step goes ahead as a probe, and the rest wait for how it ends.
        """
        for source, backoff, may_probe in self._waits(start):
            is_due = self._now >= backoff.resume_at or self._may_try_early(backoff)
            is_probed = source in self._probed and backoff.fault.kind != "limit"
            if is_probed or not (may_probe and is_due):
                return source, backoff
        return None

    def admit(self, start: Start) -> bool:
        """Count a step as running and return True, unless the workers or `--max-cards` are full."""
        group = _group(start.step)
        if self._is_full(group):
            return False
        if max_cards := self._state.run.max_cards:
            if start.card not in self._begun and len(self._begun) >= max_cards:
                return False
            self._begun.add(start.card)
        self._running[group] += 1
        self._probed.update(wait.source for wait in self._waits(start))
        return True

    def _is_full(self, group: str) -> bool:
        """Tell whether a group runs as many steps as it may. Git's steps have no limit."""
        if group == "git":
            return False
        limit = self._state.workers
        if group == "gates" and self._state.settings.gate_workers:
            limit = self._state.settings.gate_workers
        return self._running[group] >= limit

    def _waits(self, start: Start) -> Iterator[_Wait]:
        """Yield the backoffs that apply to a step: its card's or the project's, and its agent's."""
        state = self._state
        card = state.cards[start.card]
        needs_project = _group(start.step) != "git" and not card.spec.may_mend_project
        if card.backoff:
            yield _Wait(source_of(card.backoff), card.backoff, may_probe=True)
        elif self._project_backoff and needs_project:
            # The card that failed may wait behind this one in the landing queue, and cannot try.
            yield _Wait(PROJECT, self._project_backoff, may_probe=start.step == "recheck")
        if not (start.role and state.backoffs):
            return
        if state.is_drawn(start.step, start.role):
            labels = [seat.label for seat in state.pool().values()]
        else:
            labels = [seat_for(state, start, start.role).label]
        # A pool waits only when all of its arms do, and then for the first to come back.
        if all(label in state.backoffs for label in labels):
            first = min(labels, key=lambda label: state.backoffs[label].resume_at)
            yield _Wait(first, state.backoffs[first], may_probe=True)

    def _may_try_early(self, backoff: Backoff) -> bool:
        """Tell whether a person has started or resumed the daemon during a long backoff.

        They have often just mended the cause. A reset time that a provider stated still holds.
        A project is also tried once a card for its red target has landed.
        """
        if backoff.fault.kind == "project" and self._state.mended_at > backoff.at:
            return True
        is_long = backoff.stopped or backoff.fault.kind == "limit"
        return is_long and not backoff.fault.resets_at and self._state.resumed_at > backoff.at


def _probed_seats(state: State, cards: list[Card]) -> Iterator[str]:
    """Yield the label of each backed-off seat that a step begun since its failure is trying."""
    for card in cards:
        step = card.step
        if step and step.seat:
            backoff = state.backoffs.get(step.seat.label)
            if backoff and step.time >= backoff.at:
                yield step.seat.label


def _group(step: StepName) -> str:
    """Return the group whose limit a step counts against: actors, gates, git or advisers."""
    return _GROUPS.get(step, "advisers")
