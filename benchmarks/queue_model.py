"""A simulation: the real `fold` and `schedule` on a made-up clock, with workers that never fail."""

import heapq
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult, Stack, Work
from bandit_py.core.fold import fold
from bandit_py.core.schedule.agenda import schedule
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.daemon.step_runner import step_started_event
from bandit_py.steps.context import step_event

WORKERS = (4, 16, 64, 128, 256)
COUNTED_CARDS = 256
OPEN_CARDS_PER_WORKER = 3


def table(seconds: Mapping[str, float], append_seconds: float) -> str:
    costs = ", ".join(f"{step} {1000 * took:,.0f} ms" for step, took in seconds.items())
    lines = [
        f"**Simulated**, from these measured costs: {costs}, "
        f"an append to the log {1000 * append_seconds:.1f} ms.\n",
        "| Workers | Cards/min | Of the ideal | Stacking | Appending | Scheduling |",
        "|--:|--:|--:|--:|--:|--:|",
    ]
    for workers in WORKERS:
        rate, shares = _Run(workers, seconds, append_seconds).finish()
        parts = " | ".join(f"{part:.0%}" for part in (rate * seconds["work"] / workers, *shares))
        lines.append(f"| {workers} | {60 * rate:,.0f} | {parts} |")
    return "\n".join(lines)


class _Run:
    def __init__(self, workers: int, seconds: Mapping[str, float], append_seconds: float) -> None:
        self._state = State(settings=Settings(agent="a", workers=workers, consult="never"))
        self._seconds, self._append_seconds = seconds, append_seconds
        self._now, self._landed = 0.0, 0
        self._busy = dict.fromkeys(("stack", "append", "schedule"), 0.0)
        self._due: list[tuple[float, int]] = []  # When each card's running step ends.

    def finish(self) -> tuple[float, list[float]]:
        """Cards a second, and the share of the time that each single resource was busy."""
        self._run_until(self._state.workers)
        began, landed, self._busy = self._now, self._landed, dict.fromkeys(self._busy, 0.0)
        self._run_until(landed + COUNTED_CARDS)
        took = self._now - began
        return (self._landed - landed) / took, [busy / took for busy in self._busy.values()]

    def _run_until(self, landed: int) -> None:
        state = self._state
        while self._landed < landed:
            for _ in range(OPEN_CARDS_PER_WORKER * state.workers - len(state.open_ids)):
                number, spec = state.card_count + 1, Spec(title="A", checks=("a",), onto="main")
                self._append([e.CardCreated(card=number, spec=spec, branch=f"factory/{number}")])
            began = time.process_time()
            agenda = schedule(state, self._now)
            self._spend("schedule", time.process_time() - began)
            assert not agenda.events, agenda.events
            self._append([step_started_event(state, start, self._now) for start in agenda.starts])
            for start in agenda.starts:
                heapq.heappush(self._due, (self._now + self._seconds[start.step], start.card))
                self._busy["stack"] += self._seconds["stack"] * (start.step == "stack")
            self._now, ended = max(self._now, self._due[0][0]), []
            while self._due and self._due[0][0] <= self._now:
                ended.append(self._end(state.cards[heapq.heappop(self._due)[1]]))
            self._append(ended)

    def _append(self, events: list[e.Event]) -> None:
        self._spend("append", self._append_seconds * len(events))
        ts = datetime.fromtimestamp(self._now, UTC).isoformat()
        for event in events:
            fold(self._state, event.model_copy(update={"seq": self._state.seq + 1, "ts": ts}))

    def _spend(self, resource: str, seconds: float) -> None:
        self._now += seconds
        self._busy[resource] += seconds

    def _end(self, card: Card) -> e.StepEnded:
        step, tip = card.step, self._state.tips.get("main", "first")
        if step.role:
            turn = e.Turn(role=step.role, seat=step.seat, round=1, usage=Usage())
            work = Work(base=tip, head=step.token) if step.step == "work" else None
            said = Reply(verdict="pass", confidence=0.9)
            return step_event(e.TurnFinished, step, turn=turn, said=said, work=work)
        if step.step == "stack":
            on, commit = step.on, step.token
            stack = Stack(parent=on or tip, commit=commit, speculative=bool(on), gated=False)
            return step_event(e.CardStacked, step, stack=stack)
        if step.step == "land":
            self._landed += 1
            return step_event(e.CardLanded, step, commit=card.landing.stack.commit)
        result = GateResult(
            base=card.attempt.work.base, commit=card.attempt.work.head, evidence="proven"
        )
        return step_event(e.GateFinished, step, result=result, batch=step.batch)
