"""Plans a run, says what it may cost, and takes it through its trials."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.evals import tasks
from bandit_py.actions.learn.evals.saved_runs import EvalRun, Plan, Role, all_runs, save_run
from bandit_py.actions.learn.evals.task_from_commit import apply_patch
from bandit_py.actions.learn.evals.trial import EvalContext, StoppedError, run_trial
from bandit_py.actions.learn.evals.variants import Variant, budget_warnings
from bandit_py.core.describe.amounts import format_dollars
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State
from bandit_py.core.text import count, one_line
from bandit_py.learning.evals.trial_result import Trial
from bandit_py.store.files import read_file
from bandit_py.system.sandbox.bubblewrap import choose_sandbox

MAX_TRIALS = 10_000


def make_plan(
    factory: Factory, role: Role, names: Sequence[str], variants: list[Variant], runs: int
) -> Plan:
    """Return the plan of a run. Every task is read now, so a mistake in one costs no money."""
    project = factory.project
    patches: dict[str, list[str]] = {}
    bases = {name: tasks.base_of(factory, name) for name in names}
    for name in names:
        tasks.hidden_files(project, name)
        task = tasks.read_task(project, name)
        if role == "grader":
            patches[name] = list(_patches(factory, name, bases[name]))
            is_usable = bool(patches[name])
        else:
            is_usable = bool(task.checks or task.holdouts or task.expect)
        if not is_usable:
            del bases[name]
    if not bases:
        need = "a patch in right/ or wrong/" if role == "grader" else "checks, holdouts or expect"
        raise FactoryError(f"No task in {tasks.tasks_folder(project)} has {need}. Add one.")
    size = len(bases) * len(variants) * runs
    if size > MAX_TRIALS:
        raise FactoryError(f"That makes {size:,} trials, over {MAX_TRIALS:,}. Ask for fewer.")
    return Plan(role=role, bases=bases, patches=patches, variants=variants, runs=runs)


def _patches(factory: Factory, name: str, base: str) -> Iterator[str]:
    """Yield the names of a task's right and wrong patches, or raise if one does not apply."""
    for patch in tasks.known_patches(factory.project, name):
        path = tasks.tasks_folder(factory.project) / name / patch
        if not apply_patch(factory.git, base, read_file(path, tasks.MAX_FILE_BYTES) or b""):
            raise FactoryError(
                f"{path} does not apply to the task's base. Make it with `git diff`."
            )
        yield patch


def forecast(factory: Factory, run: EvalRun) -> Iterator[str]:
    """Yield lines that say how many trials are left, what they may cost, and any warnings."""
    plan = run.plan
    waiting = run.waiting
    warnings = dict.fromkeys(
        d for each in plan.variants for d in budget_warnings(factory, plan.role, each)
    )
    sizes = (len(plan.bases), "task"), (len(plan.variants), "variant"), (plan.runs, "run")
    shape = ", ".join(count(*size) for size in sizes)
    yield f"Run {run.number} ({shape}) has {count(len(waiting), 'trial')} to go."
    with factory.session() as state:
        earlier = all_runs(factory.project)
    prices = [_expected_cost(state, earlier, plan.role, variant) for variant in plan.variants]
    if known := [price for price in prices if price]:
        usual = fmean(usd for usd, _ in known)
        total = sum((prices[slot.variant] or (usual,))[0] for slot in waiting)
        sources = " and ".join(sorted({source for _, source in known}))
        yield f"Expected cost: about {format_dollars(total)}, going by {sources}."
    else:
        yield "Expected cost: unknown until a trial or a card has reported one."
    yield from (f"Warning: {warning}" for warning in warnings)
    sandbox = choose_sandbox(factory.git, state.settings)
    if not sandbox.active:
        yield f"Warning: no sandbox ({sandbox.why_not}), so an agent could look up the answers."


def _expected_cost(
    state: State, earlier: Sequence[EvalRun], role: Role, variant: Variant
) -> tuple[float, str] | None:
    """Return what one trial of the variant may cost, and what that guess goes by."""
    trials = [
        (run.plan.variants[trial.slot.variant], trial.cost_usd)
        for run in earlier
        for trial in run.trials
        if run.plan.role == role and trial.cost_usd is not None and not trial.is_void
    ]
    if own := [cost for other, cost in trials if _costs_alike(other, variant)]:
        return fmean(own), "earlier trials"
    finished = state.card_count - len(state.open_ids)
    if role == "actor" and finished and state.spent.cost_usd:
        return state.spent.cost_usd / finished, "the cards on your board"
    if trials:
        return fmean(cost for _, cost in trials), "other agents' trials"
    return None


def _costs_alike(one: Variant, other: Variant) -> bool:
    """Tell whether two variants have the same seat and the same number of attempts."""
    is_as_many = one.config.get("attempts", 1) == other.config.get("attempts", 1)
    return one.seat == other.seat and is_as_many


def require_budget(budget_usd: float | None) -> float:
    """Return the budget, or raise if it is missing or is no positive amount."""
    if budget_usd is None:
        raise FactoryError("An eval needs a budget before it starts. Add --budget USD.")
    if not 0 < budget_usd < math.inf:
        raise FactoryError(f"--budget {budget_usd:g} is no amount. Give dollars above 0.")
    return budget_usd


def run_trials(context: EvalContext, budget_usd: float) -> str | None:
    """Run the waiting trials, within the whole run's budget. Return why, if it stopped early."""
    run = context.run
    total = len(run.plan.slots)
    run.budget_usd = budget_usd
    save_run(context.factory.project, run)
    for slot in run.waiting:
        if context.stop.is_set():
            return "It was stopped."
        if run.settled_usd >= budget_usd:
            return "The budget is spent."
        parts = (slot.task, slot.patch, run.plan.variants[slot.variant].name)
        context.say(f"[{len(run.trials) + 1}/{total}] {' · '.join(filter(None, parts))}")
        try:
            trial = run_trial(context, slot)
        except StoppedError as error:
            return str(error)
        spent = f"{format_dollars(run.spent_usd)} of {format_dollars(budget_usd)} spent"
        context.say(f"    {_describe_outcome(trial)} ({spent})")
    return None


def _describe_outcome(trial: Trial) -> str:
    """Return how a trial ended, in a few words."""
    if trial.is_void:
        return f"not counted: {one_line(trial.reason or '')}"
    if trial.slot.patch:
        return f"verdict: {trial.verdict or 'none'}"
    return "solved" if trial.solved else f"not solved: {one_line(trial.reason or '')}"
