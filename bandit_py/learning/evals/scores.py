"""Sums up each variant's trials, and compares them with the first variant's."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bandit_py.learning.evals import statistics
from bandit_py.learning.evals.statistics import Estimate
from bandit_py.learning.evals.trial_result import Trial

Figure = Callable[[Trial], float | None]  # None: it does not apply, or is unknown.

OF_WORK: dict[str, Figure] = {
    "solved": lambda trial: trial.solved,
    "cost_usd": lambda trial: trial.cost_usd,
    "rounds": lambda trial: trial.rounds,
    "seconds": lambda trial: trial.seconds,
    "fakes": lambda trial: trial.fakes,
}
OF_GRADING: dict[str, Figure] = {
    "passes_wrong": lambda trial: trial.verdict == "pass" if trial.slot.known == "wrong" else None,
    "fails_right": lambda trial: trial.verdict == "fail" if trial.slot.known == "right" else None,
    "undecided": lambda trial: trial.verdict not in ("pass", "fail"),
    "cost_usd": lambda trial: trial.cost_usd,
}
SHARES = ("solved", "passes_wrong", "fails_right", "undecided")


@dataclass(frozen=True)
class Difference:
    """How a figure differs from the first variant's, on the tasks that both have done."""

    change: float
    p: float
    beyond_noise: bool


@dataclass(frozen=True)
class Reading:
    """One figure of one variant, such as its share of solved tasks."""

    total: float
    trials: int
    estimate: Estimate | None
    difference: Difference | None


@dataclass(frozen=True)
class Score:
    """All the figures of one variant."""

    name: str
    figures: dict[str, Reading]


def score(
    variants: Sequence[tuple[str, Sequence[Trial]]], figures: Mapping[str, Figure]
) -> list[Score]:
    """Return each variant's figures, each with its difference from the first variant's."""
    # With more variants there are more chances of a fluke, so each must clear a higher bar.
    level = statistics.LEVEL / max(len(variants) - 1, 1)
    scores: list[Score] = []
    for name, trials in variants:
        readings = {}
        for key, figure in figures.items():
            first = _by_task(variants[0][1], figure) if scores else {}
            readings[key] = _summarise(key, _by_task(trials, figure), first, level)
        scores.append(Score(name, readings))
    return scores


def solved_tasks(trials: Sequence[Trial]) -> int:
    """Return the number of tasks that were solved in more than half of their runs."""
    tasks = _by_task(trials, OF_WORK["solved"]).values()
    return len([runs for runs in tasks if sum(runs) > len(runs) / 2])


def _summarise(
    key: str, own: Mapping[str, list[float]], first: Mapping[str, list[float]], level: float
) -> Reading:
    """Return one figure's estimate, and its difference from the first variant's values."""
    values = [value for runs in own.values() for value in runs]
    difference = None
    if pairs := [(first[task], runs) for task, runs in own.items() if task in first]:
        change, p = statistics.difference(pairs)
        difference = Difference(change, p, p < level)
    if key in SHARES:
        estimate = statistics.share(int(sum(values)), len(values))
    else:
        estimate = statistics.mean(values)
    return Reading(sum(values), len(values), estimate, difference)


def _by_task(trials: Sequence[Trial], figure: Figure) -> dict[str, list[float]]:
    """Return a figure's values in the trials that count, grouped by task and patch."""
    values = defaultdict(list)
    for trial in trials:
        if not trial.is_void and (value := figure(trial)) is not None:
            values[f"{trial.slot.task} {trial.slot.patch}"].append(float(value))
    return values
