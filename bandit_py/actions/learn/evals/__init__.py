"""Evals: tasks that go through the real loop, in throwaway clones. It loads as it is used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Event

from bandit_py.actions.factory import Factory


@dataclass(frozen=True)
class Comparison:
    is_worse: bool  # Beyond the noise.
    summary: str
    is_finished: bool = True


def has_tasks(factory: Factory) -> bool:
    return any((factory.project.home / "evals" / "tasks").glob("[!.]*/task.json"))


def compare_edit(
    factory: Factory,
    files: Mapping[str, bytes | None],
    budget_usd: float,
    say: Callable[[str], None],
    stop: Event,
) -> Comparison:
    """Runs the tasks as things are, and with `files` (None deletes) laid over `.bandit/`."""
    from bandit_py.actions.learn.evals import reports, saved_runs, tasks, trial, variants
    from bandit_py.actions.learn.evals import run as running

    with saved_runs.eval_lock(factory.project):
        both = variants.make_variants(
            factory, "actor", variants.Choices(overlays=[("edit", files)])
        )
        plan = running.make_plan(factory, "actor", tasks.choose_tasks(factory.project, ()), both, 1)
        run = saved_runs.run_for(factory.project, plan, fresh=False)
        stopped = running.run_trials(trial.EvalContext(factory, run, say, stop), budget_usd)
    old, new = (score.figures for score in reports.score_runs([run]))
    solved, fakes = new["solved"].difference, new["fakes"].difference
    solves_less = bool(solved and solved.beyond_noise and solved.change < 0)
    fakes_more = bool(fakes and fakes.beyond_noise and fakes.change > 0)
    tallies = [f"{it['solved'].total:g} of {it['solved'].trials}" for it in (new, old)]
    summary = f"Eval run {run.number}: {tallies[0]} solved with the edit, and {tallies[1]} without"
    summary += f" ({reports.gap('solved', new['solved'])})." if solved else "."
    summary += " It was caught faking more often." * fakes_more
    return Comparison(solves_less or fakes_more, f"{summary} {stopped or ''}".strip(), not stopped)
