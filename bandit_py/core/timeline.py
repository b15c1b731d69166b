"""Works out from the log when each step ran, and on which worker."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.events.base import WORK_STEPS, StepName

Kind = Literal["work", "checks", "grading", "landing", "other"]
Outcome = Literal["finished", "red", "failed", "stopped", "running"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(WORK_STEPS, "work"),
    **dict.fromkeys(("gate", "recheck", "vet", "compare"), "checks"),
    **dict.fromkeys(("grade", "triage", "settle"), "grading"),
    **dict.fromkeys(("adopt", "stack", "land", "fetch", "revert"), "landing"),
}
_LOCAL_WORKERS = ("Agent", "Checks", "Git")


@dataclass(frozen=True)
class StepRun:
    """One run of one step of a card."""

    card: int
    step: StepName
    start: float
    end: float
    outcome: Outcome = "running"
    remote_worker: str | None = None

    @property
    def kind(self) -> Kind:
        """Return what sort of step it is."""
        return kind_of(self.step)

    @property
    def worker(self) -> str:
        """Return its remote worker, or else what ran it here: an agent, the checks or git."""
        return self.remote_worker or {"checks": "Checks", "landing": "Git"}.get(self.kind, "Agent")


def kind_of(step: str) -> Kind:
    """Return what sort of step this is."""
    return _KINDS.get(step, "other")


def step_runs(events: Iterable[e.Event], since: float, alive_at: float | None) -> list[StepRun]:
    """Return the runs of steps in the events from the time `since` on, by their starts.

    `alive_at` is the present time, if a daemon runs. A step whose daemon died ends at the last
    sign of that daemon, and not hours later, when the next one records its end.
    """
    runs: dict[str, StepRun] = {}
    last_sign = since
    has_restarted = False
    for event in events:
        if isinstance(event, e.DaemonStarted):
            has_restarted = True
            runs |= _ended(runs, last_sign, "stopped", keep_remote=True)
        elif isinstance(event, e.StepStarted):
            last_sign = max(event.time, since)
            runs[event.token] = StepRun(event.card, event.step, last_sign, last_sign)
        elif isinstance(event, e.StepEvent):
            if event.token not in runs and not has_restarted:  # It began before the period.
                runs[event.token] = StepRun(event.card, event.step, since, since)
            if (run := runs.get(event.token)) and run.outcome == "running":
                last_sign = event.time
                runs[event.token] = _updated(run, event)
    runs |= _ended(runs, alive_at or last_sign, "running" if alive_at else "stopped")
    return sorted(runs.values(), key=lambda run: run.start)


def lanes(runs: Iterable[StepRun]) -> dict[str, list[StepRun]]:
    """Share the runs, given by their starts, among the fewest lanes in which none overlap.

    The log names only remote workers, so steps that ran at once are what tells the others apart.
    A card stays in its lane while that is free.
    """
    workers: dict[str, list[list[StepRun]]] = {name: [] for name in _LOCAL_WORKERS}
    for run in runs:
        rows = workers.setdefault(run.worker, [])
        free = [row for row in rows if row[-1].end <= run.start]
        if free:
            next((row for row in free if row[-1].card == run.card), free[0]).append(run)
        else:
            rows.append([run])
    return {
        f"{name} {number}" if len(rows) > 1 else name: row
        for name, rows in workers.items()
        for number, row in enumerate(rows, 1)
    }


def _updated(run: StepRun, event: e.StepEvent) -> StepRun:
    """Return the run with what a later event of its step says."""
    match event:
        case e.StepRelayed() if event.worker:
            return replace(run, start=event.time, remote_worker=event.worker)
        case e.StepFailed():
            outcome: Outcome = "stopped" if event.fault.kind == "stopped" else "failed"
        case e.GateFinished() if not event.result.green:
            outcome = "red"
        case e.StepEnded():
            outcome = "finished"
        case _:
            return run
    return replace(run, end=max(event.time, run.start), outcome=outcome)


def _ended(
    runs: dict[str, StepRun], time: float, outcome: Outcome, keep_remote: bool = False
) -> dict[str, StepRun]:
    """Return the runs that have no end yet, by their tokens, with this end and outcome."""
    return {
        token: replace(run, end=max(time, run.start), outcome=outcome)
        for token, run in runs.items()
        if run.outcome == "running" and not (keep_remote and run.remote_worker)
    }
