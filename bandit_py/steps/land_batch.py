"""Ends the `land` steps of a batch's cards, which share a single move of their branch."""

from collections.abc import Sequence

from bandit_py.core import events as e
from bandit_py.core.events.faults import Fault
from bandit_py.steps import land
from bandit_py.steps.context import StepContext, fault_of
from bandit_py.steps.run import catching_errors, required
from bandit_py.system.git import branches

_HELD_UP = Fault(kind="stopped", message="another card of its batch cannot land as it was checked")


def land_batch(
    contexts: Sequence[StepContext], early_ends: Sequence[e.StepEnded | None]
) -> list[e.StepEnded]:
    """Move the branch to the batch's last stack, and return each card's end. It never raises.

    Nothing moves if a step has one of the `early_ends`, as after a new commit on its card's branch.
    """
    if any(early_ends):
        pairs = zip(contexts, early_ends, strict=True)
        return [end or context.event(e.StepFailed, fault=_HELD_UP) for context, end in pairs]
    try:
        misses = _move(contexts)
    except Exception as error:
        fault = fault_of(error, contexts[0])
        return [context.event(e.StepFailed, fault=fault) for context in contexts]
    return misses or [catching_errors(_finish, context) for context in contexts]


def _move(contexts: Sequence[StepContext]) -> list[e.StepEnded]:
    """Move the branch. If it cannot be moved, return the end of each card's step."""
    first = contexts[0]
    batch = required(first.started.batch)
    given = [file.path for context in contexts for file in context.card.spec.given]
    try:
        branches.advance(
            first.services.git, first.card.spec.onto, batch.parent, batch.commit, given
        )
    except branches.BranchMovedError:
        return [context.event(e.LandingMissed) for context in contexts]
    except branches.BranchBusyError as operation:
        return [land.deferred(context, operation) for context in contexts]
    except branches.LandingBlockedError as obstacle:
        return _blocked(contexts, str(obstacle), given)
    return []


def _blocked(contexts: Sequence[StepContext], obstacle: str, given: list[str]) -> list[e.StepEnded]:
    """Block the cards that meet the user's files, or else the first. The others will pass them."""
    ends = [land.blocked(c, required(c.card.landing.stack), obstacle, given) for c in contexts]
    blamed = [end for end in ends if set(end.files).difference(given)] or ends[:1]
    pairs = zip(contexts, ends, strict=True)
    return [end if end in blamed else context.event(e.LandingMissed) for context, end in pairs]


def _finish(context: StepContext) -> e.StepEnded:
    """Return the landing of one card, whose commit is now on the branch."""
    card = context.card
    work = required(card.attempt.work)
    stack = required(card.landing.stack)
    return land.finish_landing(context.services.git, card, context.started, work, stack)
