"""Notices, before a step, that a card's work is not what the log says, and puts that right."""

from collections.abc import Callable

from bandit_py.core import events as e
from bandit_py.core.results import Work
from bandit_py.daemon import card_branch, diagnosis
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment

# Each would judge or land the work without a person's new commits. An actor takes them in itself.
_DECIDING_STEPS = ("gate", "stack", "land")


def run_unless_revised(
    run: Callable[[Assignment], e.StepEnded | None], job: Assignment
) -> e.StepEnded | None:
    return _revision(job) or run(job)


def _revision(job: Assignment) -> e.StepEnded | None:
    git, card = job.site.git, job.card
    if card.work is None or card.merge or git.tip(card.branch) == card.work.head:
        return None
    if fault := diagnosis.lost_work(git, card):
        told = {failed.fault.lost_commit for failed in card.history(e.StepFailed)}
        if fault.lost_commit not in told:
            return job.event(e.StepFailed, fault=fault)
        return _revised(job, _what_is_left(job), "gone")
    if job.started.step not in _DECIDING_STEPS:
        return None
    work, is_in_conflict = card_branch.with_new_commits(git, card, card.work)
    if work.head == card.work.head:
        return None
    return _revised(job, work, "conflict" if is_in_conflict else "commits")


def _what_is_left(job: Assignment) -> Work:
    """Return what the card's branch still holds, or else a fresh start."""
    git = job.site.git
    fresh = works.fresh_work(job)
    tip = git.tip(job.card.branch) or ""
    if tip and (fork := git.ask("merge-base", tip, fresh.base)):
        return Work(base=fork, head=tip)
    return fresh.seeing(tip)


def _revised(job: Assignment, work: Work, reason: str) -> e.WorkRevised:
    works.pin(job, work.head)
    return job.event(e.WorkRevised, revised=work, reason=reason)
