"""Shows eval runs side by side, as JSON and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from bandit_py.actions.learn.evals.saved_runs import EvalRun
from bandit_py.core.describe.amounts import format_dollars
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
    """Return the score of each variant of these runs, against the first variant."""
    if len({run.plan.role for run in runs}) > 1:
        raise FactoryError("A run of the grader cannot be compared with one of the actor.")
    variants = []
    for run in runs:
        prefix = f"run {run.number}: " if len(runs) > 1 else ""
        for number, variant in enumerate(run.plan.variants):
            variants.append((prefix + variant.name, run.trials_of(number)))
    is_work = runs[0].plan.role == "actor"
    return scores.score(variants, scores.OF_WORK if is_work else scores.OF_GRADING)


def report_view(runs: Sequence[EvalRun]) -> dict[str, object]:
    """Return the report for `--json`. Its top keys are about the first run and variant."""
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
    """Return one run's summary for `--json`."""
    return {
        "run": run.number,
        "role": run.plan.role,
        "started": run.started,
        "finished": not run.waiting,
        "spent_usd": run.spent_usd,
        "budget_usd": run.budget_usd,
    }


def headline(run: EvalRun) -> str:
    """Return one line with a run's number, date, progress, cost and variants."""
    done = f"{len(run.trials)} of {count(len(run.plan.slots), 'trial')}"
    names = one_line(", ".join(variant.name for variant in run.plan.variants), 80)
    name = f"Run {run.number}, {run.started[:10]}"
    return f"{name}: {done}, {format_dollars(run.spent_usd)}; {run.plan.role}: {names}"


def report_lines(runs: Sequence[EvalRun]) -> Iterator[str]:
    """Yield the printed report: each variant's figures, then the trials that did not count."""
    yield from map(headline, runs)
    for score in score_runs(runs):
        yield f"\n{score.name}"
        width = max(len(LABELS.get(key, key)) for key in score.figures)
        for key, reading in score.figures.items():
            label = LABELS.get(key, key).ljust(width)
            figure = describe_reading(key, reading)
            yield f"  {label}  {figure:<34}  {describe_difference(key, reading)}".rstrip()
    yield "\nAmounts are for one trial. In brackets: 95% intervals."
    for trial in (trial for run in runs for trial in run.trials if trial.is_void):
        subject = "/".join(filter(None, (trial.slot.task, trial.slot.patch)))
        yield f"Not counted: {subject}: {one_line(trial.reason or '')}"


def describe_reading(key: str, reading: Reading) -> str:
    """Return a figure with its interval, as in "3 of 10, 30% (11% to 60%)"."""
    estimate = reading.estimate
    if not estimate:
        return "unknown"
    text = _format_figure(key, estimate.mean)
    if key in scores.SHARES:
        text = f"{reading.total:g} of {reading.trials}, {text}"
    if estimate.interval:
        low, high = estimate.interval
        text += f" ({_format_figure(key, low)} to {_format_figure(key, high)})"
    return text


def describe_difference(key: str, reading: Reading) -> str:
    """Return how a figure differs from the first variant's, or "" for that variant itself."""
    difference = reading.difference
    if not difference:
        return ""
    sign = "-" if difference.change < 0 else "+"
    side = "beyond" if difference.beyond_noise else "within"
    return f"{sign}{_format_figure(key, abs(difference.change))}, {side} the noise"


def _format_figure(key: str, value: float) -> str:
    """Return a figure's value with its unit."""
    if key in scores.SHARES:
        return f"{value:.0%}"
    if key == "cost_usd":
        return format_dollars(value)
    if key == "seconds":
        return f"{value:,.1f} s"
    return f"{value:.2f}"
