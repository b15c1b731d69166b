"""Runs side by side, as JSON and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from bandit_py.actions.learn.evals.run import money
from bandit_py.actions.learn.evals.saved_runs import EvalRun
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count, one_line
from bandit_py.learning.evals import scores
from bandit_py.learning.evals.scores import Reading, Score

LABELS = {
    "cost_usd": "cost",
    "seconds": "time",
    "fakes": "caught fakes",
    "passes_wrong": "passes wrong work",
    "fails_right": "fails right work",
}


def score_runs(runs: Sequence[EvalRun]) -> list[Score]:
    if len({run.plan.role for run in runs}) > 1:
        raise FactoryError("A run of the grader cannot be compared with one of the actor.")
    variants = [
        (f"run {run.number}: " * (len(runs) > 1) + variant.name, run.trials_of(number))
        for run in runs
        for number, variant in enumerate(run.plan.variants)
    ]
    is_work = runs[0].plan.role == "actor"
    return scores.score(variants, scores.OF_WORK if is_work else scores.OF_GRADING)


def report_view(runs: Sequence[EvalRun]) -> dict[str, object]:
    """The keys at the top are about the first run, and `solved` about its first variant."""
    first = runs[0]
    solved = (
        {"solved": scores.solved_tasks(first.trials_of(0))} if first.plan.role == "actor" else {}
    )
    return {
        "tasks": len(first.plan.bases),
        **solved,
        **run_view(first),
        "variants": [asdict(score) for score in score_runs(runs)],
        "trials": [{"run": run.number, **t.model_dump()} for run in runs for t in run.trials],
    }


def run_view(run: EvalRun) -> dict[str, object]:
    return {
        "run": run.number,
        "role": run.plan.role,
        "started": run.started,
        "finished": not run.waiting,
        "spent_usd": run.spent_usd,
        "budget_usd": run.budget_usd,
    }


def headline(run: EvalRun) -> str:
    done = f"{len(run.trials)} of {count(len(run.plan.slots), 'trial')}"
    names = one_line(", ".join(variant.name for variant in run.plan.variants), 80)
    name = f"Run {run.number}, {run.started[:10]}"
    return f"{name}: {done}, {money(run.spent_usd)}; {run.plan.role}: {names}"


def report_lines(runs: Sequence[EvalRun]) -> Iterator[str]:
    yield from map(headline, runs)
    for score in score_runs(runs):
        yield f"\n{score.name}"
        width = max(len(LABELS.get(key, key)) for key in score.figures)
        for key, reading in score.figures.items():
            label = LABELS.get(key, key).ljust(width)
            yield f"  {label}  {amount(key, reading):<34}  {gap(key, reading)}".rstrip()
    yield "\nAmounts are for one trial. In brackets: 95% intervals."
    for trial in (trial for run in runs for trial in run.trials if trial.is_void):
        subject = "/".join(filter(None, (trial.slot.task, trial.slot.patch)))
        yield f"Not counted: {subject}: {one_line(trial.reason or '')}"


def amount(key: str, reading: Reading) -> str:
    if not (estimate := reading.estimate):
        return "unknown"
    tally = f"{reading.total:g} of {reading.trials}, " if key in scores.SHARES else ""
    ends = " to ".join(_number(key, end) for end in estimate.interval or ())
    return f"{tally}{_number(key, estimate.mean)}{ends and f' ({ends})'}"


def gap(key: str, reading: Reading) -> str:
    if not (difference := reading.difference):
        return ""
    change = f"{'-' if difference.change < 0 else '+'}{_number(key, abs(difference.change))}"
    return f"{change}, {'beyond' if difference.beyond_noise else 'within'} the noise"


def _number(key: str, value: float) -> str:
    if key in scores.SHARES:
        return f"{value:.0%}"
    return {"cost_usd": money(value), "seconds": f"{value:,.1f} s"}.get(key, f"{value:.2f}")
