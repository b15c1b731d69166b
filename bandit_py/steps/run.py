"""The table of steps, and the function that runs one, in the daemon or on a worker."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.faults import FaultError
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.steps.activity_reports import with_activity_reports
from bandit_py.steps.advise import advise
from bandit_py.steps.attempts.adopt import adopt
from bandit_py.steps.attempts.compare import compare
from bandit_py.steps.attempts.settle import settle
from bandit_py.steps.context import Assignee, StepContext, fault_of
from bandit_py.steps.fetch import fetch
from bandit_py.steps.gate import gate
from bandit_py.steps.grade import grade
from bandit_py.steps.land import land
from bandit_py.steps.lasting.enforce import enforce_lasting_checks
from bandit_py.steps.recheck import recheck
from bandit_py.steps.revert import revert
from bandit_py.steps.stack import stack
from bandit_py.steps.vet import vet
from bandit_py.steps.work import work

T = TypeVar("T")
Ending = TypeVar("Ending", bound=e.StepEnded | None)


def run_step(context: StepContext) -> e.StepEnded:
    """Run the step on this machine, and return the event that ends it. It never raises."""
    run = partial(catching_errors, lambda raw: _dispatch(_with_keys(raw)))
    return with_activity_reports(run, context)


def catching_errors(
    run: Callable[[StepContext], Ending], context: StepContext
) -> Ending | e.StepFailed:
    """Return what `run` returns, or a `StepFailed` event for whatever it raises."""
    try:
        return run(context)
    except Exception as error:
        return context.event(e.StepFailed, fault=fault_of(error, context))


def _dispatch(context: StepContext) -> e.StepEnded:
    """Call the function of the step, with the inputs that it needs from the card."""
    card = without_other_attempts(context.card)
    context = replace(context, card=card)
    match context.started.step:
        case "examine" | "plan" | "consult" | "triage" | "route":
            return advise(context, _assignee(context.started))
        case "vet":
            return vet(context)
        case "work" | "strengthen":
            return work(context, _assignee(context.started))
        case "gate":
            return enforce_lasting_checks(context, gate(context, required(card.attempt.work)))
        case "grade":
            return grade(context, _assignee(context.started))
        case "compare":
            return compare(context)
        case "settle":
            return settle(context, _assignee(context.started))
        case "adopt":
            return adopt(context, required(card.attempts.choice).number)
        case "stack":
            return stack(context, required(card.attempt.work))
        case "recheck":
            return enforce_lasting_checks(context, recheck(context, required(card.landing.stack)))
        case "land":
            return land(context, required(card.attempt.work), required(card.landing.stack))
        case "fetch":
            return fetch(context, required(card.delivery.merge).commit)
        case "revert":
            return revert(context, required(card.spec.reverts))


def _assignee(started: e.StepStarted) -> Assignee:
    """Return who takes the turn of a step that has one."""
    return Assignee(required(started.role), required(started.seat))


def required(value: T | None) -> T:
    """Return a step's input. The schedule starts no step without it, so None is a bug."""
    if value is None:
        raise ValueError("A step was started before its card had the step's input.")
    return value


def _with_keys(context: StepContext) -> StepContext:
    """Return the context with the keys that the log leaves out restored in what the step runs."""
    secrets = context.services.secrets
    try:
        if context.started.step in (*WORK_STEPS, "gate", "compare", "recheck"):
            for_use(context.card.spec, secrets)  # So that no turn is paid for that cannot be gated.
    except MissingKeyError as error:
        raise FaultError("card", str(error)) from None
    settings = for_use(context.settings.without_hooks_and_temporal(), secrets)
    settings = settings.with_hooks_and_temporal_of(context.settings)
    if context.started.role:
        # A turn runs no check, and its prompt names them all.
        settings = settings.with_checks(context.settings.checks)
    context = replace(context, settings=settings)
    if context.started.step in ("gate", "recheck"):
        return replace(context, measures=for_use(context.measures, secrets))
    return context
