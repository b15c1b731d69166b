"""Notices, before a step, that a card's work is not what the log says, and puts that right."""

from bandit_py.core import events as e
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.results import Work
from bandit_py.steps import fault_diagnosis
from bandit_py.steps.branch import card_branch, card_commits, lock_files
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits

# Each would judge or land the work without a person's new commits. An actor takes them in itself.
_DECIDING_STEPS = ("gate", "stack", "land")


def revision_before_step(context: StepContext) -> e.StepEnded | None:
    """Return an event to end the step with if its work has changed, or None if it can go ahead."""
    return (
        _after_branch_change(context)
        or _after_earlier_cards_change(context)
        or _after_lock_file_conflict(context)
    )


def _after_lock_file_conflict(context: StepContext) -> e.StepEnded | None:
    """Return an event that spares the actor's turn, if tools can resolve what it came back for.

    The result is new work, so it is gated, graded and approved as such.
    """
    git = context.services.git
    card = context.card
    work = card.attempt.work
    last = card.dialogue.last_event
    if not (work and context.started.step == "work" and isinstance(last, e.CardReturned)):
        return None
    if work.built_on or not lock_files.are_lock_files(last.conflicts):
        return None
    tip = card_commits.starting_commit(context)
    resolution = lock_files.resolve(context, work.base, work.head, tip)
    if resolution is None:
        return None
    message = f"Catch up with {card.spec.onto}"
    head = commits.commit_tree(git, resolution.tree, [work.head, tip], message)
    revised = _revised(context, work.moved_to(head).with_base(tip), "commits")
    return revised.model_copy(update={"lock_files": resolution.paths})


def _after_earlier_cards_change(context: StepContext) -> e.StepEnded | None:
    """Return an event that moves the work onto earlier cards' new work, or says that it cannot."""
    started = context.started
    work = context.card.attempt.work
    try:
        if work and started.catches_up:
            work, is_in_conflict = card_commits.catch_up(context, work)
            revised = _revised(context, work, "conflict" if is_in_conflict else "commits")
            return revised.model_copy(update={"follows_earlier_work": True})
        if started.built_on and (work is None or started.step in (*WORK_STEPS, "vet")):
            card_commits.starting_commit(context)
    except card_commits.UnlandedConflictError as conflict:
        fault = conflict.fault.with_kind("stopped")  # Nothing failed: the card waits its turn.
        return context.event(e.StepFailed, fault=fault, conflicting_work=started.built_on)
    return None


def _after_branch_change(context: StepContext) -> e.StepEnded | None:
    """Return an event to end the step with if git lost the work or a person added commits."""
    git = context.services.git
    card = context.card
    if (
        card.attempt.work is None
        or card.delivery.merge
        or git.tip(card.branch) == card.attempt.work.head
    ):
        return None
    if fault := fault_diagnosis.lost_work(git, card):
        reported = {failed.fault.lost_commit for failed in card.history(e.StepFailed)}
        if fault.lost_commit not in reported:
            return context.event(e.StepFailed, fault=fault)
        return _revised(context, _what_is_left(context), "gone")
    if context.started.step not in _DECIDING_STEPS:
        return None
    work, is_in_conflict = card_branch.with_new_commits(git, card, card.attempt.work)
    if work.head == card.attempt.work.head:
        return None
    return _revised(context, work, "conflict" if is_in_conflict else "commits")


def _what_is_left(context: StepContext) -> Work:
    """Return what the card's branch still holds, or else a fresh start."""
    git = context.services.git
    fresh = card_commits.fresh_work(context)
    tip = git.tip(context.card.branch) or ""
    if tip and (fork := git.ask("merge-base", tip, fresh.base)):
        built_on = context.card.attempt.work.built_on if context.card.attempt.work else ()
        base = card_branch.past_unlanded_work(git, fork, tip)
        return Work(base=base, head=tip, built_on=built_on)
    return fresh.with_branch_tip(tip)


def _revised(context: StepContext, work: Work, reason: str) -> e.WorkRevised:
    """Keep `work` from `git gc`, and return the event that makes it the card's work."""
    card_commits.pin(context, work.head)
    return context.event(e.WorkRevised, revised=work, reason=reason)
