"""The `stack` step: makes a card's work into the one commit that would land."""

from functools import partial

from bandit_py.core import events as e
from bandit_py.core.describe.commit_message import commit_message
from bandit_py.core.events.results import Stack, Work
from bandit_py.gate.leaks.scanner import without_secrets
from bandit_py.steps.branch import added_tests, card_commits, lock_files
from bandit_py.steps.commit_hooks import commit_hooks
from bandit_py.steps.context import StepContext
from bandit_py.steps.examiner import with_exam
from bandit_py.system.git import commits, signing

MAX_NAMED_FILES = 200


def stack(context: StepContext, work: Work) -> e.StepEnded:
    """Squash the work into one commit, on the target or on the card ahead in the landing queue."""
    git = context.services.git
    settings = context.settings
    is_speculative = context.started.on is not None
    if context.card.spec.outputs:  # A document takes its place in the queue, and moves nothing.
        tip = _end_of_queue(context)
        unmoved = Stack(parent=tip, commit=tip, speculative=is_speculative, gated=True, files=())
        return context.event(e.CardStacked, stack=unmoved)
    parent = _parent(context, work)
    head = with_exam(context, work.head)
    replayed, conflicts = lock_files.replay(context, work.base, head, parent)
    if conflicts and (resolved := added_tests.resolve(git, work.base, head, parent)):
        replayed = resolved
        conflicts = ()
    tree, gated_tree, parent_tree = commits.trees(git, replayed, work.head, parent)
    redact = partial(without_secrets, secrets=context.services.secrets)
    message = commit_message(context.card, settings.commit_template, redact)
    commit = parent if tree == parent_tree else signing.public_commit(git, tree, [parent], message)
    has_more_checks = commit_hooks(context) or any(c.when == "landing" for c in settings.checks)
    changed = [commits.printable_path(each.path) for each in commits.changes(git, parent, commit)]
    result = Stack(
        parent=parent,
        commit=commit,
        speculative=is_speculative,
        gated=tree == gated_tree and not has_more_checks,
        conflicts=conflicts,
        files=tuple(changed) if len(changed) <= MAX_NAMED_FILES else None,
        stays=settings.land == "branch",
    )
    if settings.land == "pr":
        from bandit_py.steps.pull_requests import fit_to_remote

        result = fit_to_remote(context, work, result, message)
    return context.event(e.CardStacked, stack=result)


def _parent(context: StepContext, work: Work) -> str:
    """Return the commit to stack on, which depends on the config's `land`."""
    if context.settings.land == "pr":
        from bandit_py.steps.pull_requests import require_tip

        return require_tip(context)
    if context.settings.land == "branch":
        # The base of a card that was worked ahead holds work as it was before its approval.
        return card_commits.starting_commit(context) if work.built_on else work.base
    return _end_of_queue(context)


def _end_of_queue(context: StepContext) -> str:
    """Return the stacked commit of the card ahead in the landing queue, or the target's tip."""
    return context.started.on or card_commits.target_tip(context.services.git, context.card)
