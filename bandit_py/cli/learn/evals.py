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
from bandit_py.actions.learn.evals.run import forecast, make_plan, require_budget, run_trials
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json, unfailing, warn
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count

Budget = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that the run may spend.")
]
Number = Annotated[int | None, typer.Argument(metavar="RUN", help="By default the latest.")]

eval_group = typer.Typer(help="Score agents, models and prompts on tasks from your own repository.")
_progress: Callable[[str], None] = unfailing(partial(say, err=True))


@eval_group.callback(invoke_without_command=True)
def run_eval(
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
    attempts: Annotated[
        list[str] | None,
        typer.Option(metavar="N|auto", help="A number of attempts to compare. Repeatable."),
    ] = None,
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
    """Run an eval, or go on with a stopped one, unless a subcommand was typed."""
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
        require_budget(budget)
    factory = open_current_factory()
    factory.require_human()
    role: saved_runs.Role = "grader" if grader else "actor"
    overlays = [(str(folder), variants.read_overlay(folder)) for folder in prompts or ()]
    choices = variants.Choices(agent or (), model or (), pool, overlays, attempts or ())
    with interruptible(), saved_runs.eval_lock(factory.project):
        chosen = variants.make_variants(factory, role, choices)
        if from_history:
            names = tasks_from_history.tasks_from_history(factory, from_history, _progress)
        else:
            names = tasks.choose_tasks(factory.project, task or ())
        plan = make_plan(factory, role, names, chosen, repeats)
        run = saved_runs.run_for(factory.project, plan, fresh)
        _say_forecast(factory, run)
        if not dry_run:
            _run_and_report(factory, run, require_budget(budget), as_json)
        elif as_json:
            say_json({"tasks": len(plan.bases), "names": list(plan.bases)})


@eval_group.command()
def resume(number: Number = None, budget: Budget = None, as_json: AsJson = False) -> None:
    """Go on with a run that stopped. --budget replaces its budget, and counts what it has spent."""
    factory = open_current_factory()
    factory.require_human()
    with saved_runs.eval_lock(factory.project):
        run = saved_runs.read_run(factory.project, number)
        _say_forecast(factory, run)
        _run_and_report(
            factory,
            run,
            require_budget(run.budget_usd if budget is None else budget),
            as_json,
        )


@eval_group.command()
def report(
    numbers: Annotated[
        list[int] | None, typer.Argument(metavar="RUN", help="By default the latest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run, or compare several with the first."""
    project = _open_with_saved_runs().project
    _say_report([saved_runs.read_run(project, number) for number in numbers or (None,)], as_json)


@eval_group.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """List the runs that are kept."""
    runs = saved_runs.all_runs(_open_with_saved_runs().project)
    if as_json:
        say_json(list(map(reports.run_view, runs)))
    else:
        say("\n".join(map(reports.headline, runs)) or "No eval has run yet.")


@eval_group.command()
def seed(number: Number = None) -> None:
    """Teach the governor what a run found out about the entries of `pool`."""
    factory = _open_with_saved_runs()
    for arm, tries in seed_governor.seed_governor(
        factory, saved_runs.read_run(factory.project, number)
    ).items():
        say(f"{arm}: {count(tries, 'result')}")
    say("See what the governor believes now: factory bandit")


def _open_with_saved_runs() -> Factory:
    """Open the factory and read its log, which restores the saved runs after a `git clean`."""
    factory = open_current_factory()
    with factory.session():
        return factory


def _say_forecast(factory: Factory, run: saved_runs.EvalRun) -> None:
    """Print to stderr how much an eval run has left to do, and what that may cost."""
    for line in forecast(factory, run):
        _progress(line)


def _run_and_report(
    factory: Factory, run: saved_runs.EvalRun, budget_usd: float, as_json: bool
) -> None:
    """Run an eval's trials within a budget and print the report. Exit with 1 if it stops early."""
    context = trial.EvalContext(factory, run, _progress)
    with calling_on_interrupt(lambda _: context.stop.set()):
        stopped = run_trials(context, budget_usd)
    _say_report([run], as_json)
    if stopped:
        more = " --budget USD" if run.spent_usd >= budget_usd else ""
        warn(f"It is not finished. {stopped}\nGo on with: factory eval resume {run.number}{more}")
        raise typer.Exit(1)


def _say_report(runs: list[saved_runs.EvalRun], as_json: bool) -> None:
    """Print the report of one eval run, or the comparison of several."""
    if as_json:
        say_json(reports.report_view(runs))
    else:
        say("\n".join(reports.report_lines(runs)))
