"""Tries a refiner's edit on the eval set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Event

from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.evals import reports, saved_runs, tasks, variants
from bandit_py.actions.learn.evals.run import make_plan, run_trials
from bandit_py.actions.learn.evals.trial import EvalContext
from bandit_py.learning.evals.scores import Reading


@dataclass(frozen=True)
class Comparison:
    """How the tasks went with an edit, against without it."""

    is_worse: bool  # By more than the noise.
    summary: str
    is_finished: bool = True


def compare_edit(
    factory: Factory,
    files: Mapping[str, bytes | None],
    budget_usd: float,
    say: Callable[[str], None],
    stop: Event,
) -> Comparison:
    """Run the tasks as things are, and with `files` (None deletes) laid over `.bandit/`."""
    with saved_runs.eval_lock(factory.project):
        both = variants.make_variants(
            factory, "actor", variants.Choices(overlays=[("edit", files)])
        )
        plan = make_plan(factory, "actor", tasks.choose_tasks(factory.project, ()), both, 1)
        run = saved_runs.run_for(factory.project, plan, fresh=False)
        why_stopped = run_trials(EvalContext(factory, run, say, stop), budget_usd)
    old, new = (score.figures for score in reports.score_runs([run]))
    solves_less = _clear_change(new["solved"]) < 0
    fakes_more = _clear_change(new["fakes"]) > 0
    summary = (
        f"Eval run {run.number}: {_describe_share(new['solved'])} solved with the edit, "
        f"and {_describe_share(old['solved'])} without"
    )
    if difference := reports.describe_difference("solved", new["solved"]):
        summary += f" ({difference})"
    summary += "."
    if fakes_more:
        summary += " It was caught faking more often."
    if why_stopped:
        summary += f" {why_stopped}"
    return Comparison(solves_less or fakes_more, summary, is_finished=not why_stopped)


def _clear_change(reading: Reading) -> float:
    """Return the change from the first variant if it is beyond the noise, and otherwise 0."""
    if reading.difference and reading.difference.beyond_noise:
        return reading.difference.change
    return 0


def _describe_share(reading: Reading) -> str:
    """Return words such as "3 of 10"."""
    return f"{reading.total:g} of {reading.trials}"
