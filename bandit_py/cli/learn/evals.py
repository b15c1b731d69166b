"""`factory eval`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.interrupts import calling_on_interrupt, interruptible
from bandit_py.actions.learn.evals import (
    reports,
    saved_runs,
    seed_governor,
    tasks,
    tasks_from_history,
    trial,
    variants,
)
from bandit_py.actions.learn.evals import run as running
from bandit_py.cli.options import AsJson, here
from bandit_py.cli.output import say, say_json, unfailing, warn
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count

Budget = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that the run may spend.")
]
Number = Annotated[int | None, typer.Argument(metavar="RUN", help="By default the latest.")]

evals = typer.Typer(help="Score agents, models and prompts on tasks from your own repository.")
_progress: Callable[[str], None] = unfailing(partial(say, err=True))


@evals.callback(invoke_without_command=True)
def _run(
    context: typer.Context,
    from_history: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, help="Make N tasks from past commits."),
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this task. Repeatable.")
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An agent to compare. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="PROVIDER/ID", help="A model to compare. Repeatable."),
    ] = None,
    prompts: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Compare with its files laid over .bandit/. Repeatable."),
    ] = None,
    pool: Annotated[bool, typer.Option("--pool", help="Compare the entries of `pool`.")] = False,
    grader: Annotated[
        bool, typer.Option("--grader", help="Test the grader, on work known as right or wrong.")
    ] = False,
    repeats: Annotated[
        int, typer.Option("--runs", metavar="N", min=1, max=100, help="Do each task N times.")
    ] = 1,
    budget: Budget = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Make the tasks and show the cost. Run no agent.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Do not go on with a stopped run.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    if command := context.invoked_subcommand:
        if any(
            context.params[flag.name or ""] not in (flag.default, ())
            for flag in context.command.params
        ):
            raise FactoryError(f"Flags go after the command. See: factory eval {command} --help")
        return
    if from_history and task:
        raise FactoryError("--from-history and --task each choose the tasks. Give one of them.")
    if budget is not None:
        running.require_budget(budget)
    factory = here()
    factory.require_human()
    role: saved_runs.Role = "grader" if grader else "actor"
    overlays = [(str(folder), variants.read_overlay(folder)) for folder in prompts or ()]
    choices = variants.Choices(agent or (), model or (), pool, overlays)
    with interruptible(), saved_runs.eval_lock(factory.project):
        chosen = variants.make_variants(factory, role, choices)
        if from_history:
            names = tasks_from_history.tasks_from_history(factory, from_history, _progress)
        else:
            names = tasks.choose_tasks(factory.project, task or ())
        plan = running.make_plan(factory, role, names, chosen, repeats)
        run = saved_runs.run_for(factory.project, plan, fresh)
        _forecast(factory, run)
        if not dry_run:
            _sit(factory, run, running.require_budget(budget), as_json)
        elif as_json:
            say_json({"tasks": len(plan.bases), "names": list(plan.bases)})


@evals.command()
def resume(number: Number = None, budget: Budget = None, as_json: AsJson = False) -> None:
    """Go on with a run that stopped. --budget replaces its budget, and counts what it has spent."""
    factory = here()
    factory.require_human()
    with saved_runs.eval_lock(factory.project):
        run = saved_runs.read_run(factory.project, number)
        _forecast(factory, run)
        _sit(
            factory,
            run,
            running.require_budget(run.budget_usd if budget is None else budget),
            as_json,
        )


@evals.command()
def report(
    numbers: Annotated[
        list[int] | None, typer.Argument(metavar="RUN", help="By default the latest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run, or compare several with the first."""
    project = _restored().project
    _report([saved_runs.read_run(project, number) for number in numbers or (None,)], as_json)


@evals.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """List the runs that are kept."""
    kept = saved_runs.all_runs(_restored().project)
    if as_json:
        say_json(list(map(reports.run_view, kept)))
    else:
        say("\n".join(map(reports.headline, kept)) or "No eval has run yet.")


@evals.command()
def seed(number: Number = None) -> None:
    """Teach the governor what a run found out about the entries of `pool`."""
    factory = _restored()
    for arm, tries in seed_governor.seed_governor(
        factory, saved_runs.read_run(factory.project, number)
    ).items():
        say(f"{arm}: {count(tries, 'result')}")
    say("See what the governor believes now: factory bandit")


def _restored() -> Factory:
    """The runs come back with the log, after a `git clean`."""
    with (factory := here()).session():
        return factory


def _forecast(factory: Factory, run: saved_runs.EvalRun) -> None:
    for line in running.forecast(factory, run):
        _progress(line)


def _sit(factory: Factory, run: saved_runs.EvalRun, budget_usd: float, as_json: bool) -> None:
    sitting = trial.EvalContext(factory, run, _progress)
    with calling_on_interrupt(lambda _: sitting.stop.set()):
        stopped = running.run_trials(sitting, budget_usd)
    _report([run], as_json)
    if stopped:
        more = " --budget USD" if run.spent_usd >= budget_usd else ""
        warn(f"It is not finished. {stopped}\nGo on with: factory eval resume {run.number}{more}")
        raise typer.Exit(1)


def _report(kept: list[saved_runs.EvalRun], as_json: bool) -> None:
    if as_json:
        say_json(reports.report_view(kept))
    else:
        say("\n".join(reports.report_lines(kept)))
