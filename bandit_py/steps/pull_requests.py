"""What steps do under `land: pr`: build on the remote, push, and open the pull request."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.describe.commit_message import commit_subject
from bandit_py.core.describe.receipt import pull_request_body
from bandit_py.core.events.faults import FaultError, FaultKind
from bandit_py.core.events.results import Push, Stack, Work
from bandit_py.core.pull_requests import rules
from bandit_py.core.pull_requests.github_records import is_outage, is_rate_limit
from bandit_py.gate.leaks.scanner import without_secrets
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits, conflicts, signing
from bandit_py.system.git.branches import BranchMovedError
from bandit_py.system.git.github_cli import GitHubCli
from bandit_py.system.git.remote import RemoteError, Remotes

# GitHub asks for a pause of a minute or more, and may ban a client that keeps trying.
RATE_LIMIT_SECONDS = 120


def remote_tip(context: StepContext) -> str | None:
    """Return the tip of the target on the remote, or the last one fetched if that fails.

    Work can go on without the network: only the push needs it.
    """
    with suppress(RemoteError):
        return _remotes(context).upstream.fetch(context.card.spec.onto)
    return _remotes(context).upstream.last_fetched(context.card.spec.onto)


def their_tip(context: StepContext) -> str | None:
    """Return the tip of the pull request's remote branch, or None if it cannot be fetched."""
    if context.tips:
        return context.tips.theirs
    with suppress(RemoteError):
        return _remotes(context).own.fetch(rules.remote_branch(context.card))
    return None


def with_their_commits(context: StepContext, work: Work) -> Work:
    """Return the work merged with what others have pushed to the card's pull request."""
    git = context.services.git
    card = context.card
    theirs = their_tip(context)
    if not theirs or rules.own_stack(card, theirs) or git.is_ancestor(theirs, work.head):
        return work
    base = card.delivery.pull_request.commit if card.delivery.pull_request else work.base
    names = ("what others pushed", "the card's work")
    merged = conflicts.merge(git, base, theirs, work.head, names)
    head = commits.commit_tree(git, merged.tree, [work.head, theirs], "Take in what others pushed")
    return merged.as_work(work, head)


def require_tip(context: StepContext) -> str:
    """Fetch the tip of the card's target from the remote, or raise a fault."""
    onto = context.card.spec.onto
    remote = _remotes(context).upstream
    with _remote_errors_as_faults(context):
        if tip := remote.fetch(onto):
            return tip
        raise RemoteError(f"{remote.name} has no {onto}. Run `git push {remote.name} {onto}`.")


def fit_to_remote(context: StepContext, work: Work, stack: Stack, message: str) -> Stack:
    """Return the stack with a plan for its push, and with a commit that suits the remote branch.

    The factory's own commit is replaced, but once others have pushed, the new one goes on top of
    theirs.
    """
    git = context.services.git
    card = context.card
    branch = rules.remote_branch(card)
    with _remote_errors_as_faults(context):
        pushed_tip = _remotes(context).own.fetch(branch)
    own = rules.own_stack(card, pushed_tip)
    commit = stack.commit
    is_shared = bool(own.push.is_shared if own and own.push else pushed_tip)
    is_behind = bool(pushed_tip and not own and not git.is_ancestor(pushed_tip, work.head))
    (tree,) = commits.trees(git, commit)
    if own and own.parent == stack.parent and commits.trees(git, own.commit) == [tree]:
        commit = own.commit
    elif pushed_tip and is_shared:
        parents = (
            [pushed_tip]
            if git.is_ancestor(stack.parent, pushed_tip)
            else [pushed_tip, stack.parent]
        )
        commit = signing.public_commit(git, tree, parents, message)
    push = Push(branch=branch, replaces=pushed_tip, is_shared=is_shared, is_behind=is_behind)
    return stack.for_pull_request(commit, push)


def push_for_review(
    context: StepContext, work: Work, stack: Stack, push: Push
) -> e.StepEnded | str:
    """Push the stacked commit, and open its pull request or comment on the open one.

    Return the step's last event, or the merge's commit if the pull request is merged already. It is
    safe to repeat, since GitHub is asked first what it has.
    """
    card = context.card
    gh = GitHubCli(_remotes(context))
    branch = push.branch
    redact = partial(without_secrets, secrets=context.services.secrets)
    body = redact(pull_request_body(card, stack.commit))
    with _remote_errors_as_faults(context):
        known = gh.pull_requests_from(branch)
        if merged := next((each.merged_as for each in known if each.merged_as), None):
            return merged
        url = next((each.url for each in known if each.state == "OPEN"), None)
        if known and not url and not rules.knows_closed(card, known[0].url):
            raise rules.closed_fault(card, known[0].url)
        if stack.commit == stack.parent:
            raise RemoteError("Nothing is left to change. Close its pull request, and cancel it.")
        try:
            gh.remotes.own.push(stack.commit, branch, push.replaces)
        except BranchMovedError:
            return context.event(e.LandingMissed)
        if url is None:
            url = gh.open(
                branch, card.spec.onto, commit_subject(card, context.settings, redact), body
            )
        elif card.delivery.pull_request and card.delivery.pull_request.commit != stack.commit:
            gh.comment(url, body)  # The description may hold people's edits by now.
    return context.event(
        e.PullRequestPushed,
        url=url,
        branch=branch,
        commit=stack.commit,
        head=work.head,
    )


def require_merge(context: StepContext, commit: str) -> None:
    """Fetch the target, and raise a card fault if it lacks `commit`.

    The cards that come after this one build on what is fetched here.
    """
    if not context.services.git.is_ancestor(commit, require_tip(context)):
        where = f"{context.card.spec.onto} of {_remotes(context).upstream.name}"
        raise FaultError("card", f"It was merged as {commit[:8]}, which is not on {where} yet.")


def _remotes(context: StepContext) -> Remotes:
    """Return the git remotes that the config names."""
    return Remotes.of(context.services.git, context.settings, context.cancel_token)


@contextmanager
def _remote_errors_as_faults(context: StepContext) -> Iterator[None]:
    """Turn a remote's error into a network fault if it is an outage, or else a card fault."""
    try:
        yield
    except RemoteError as error:
        message = f"{error} The work stays on the branch {context.card.branch}."
        kind: FaultKind = "network" if is_outage(str(error)) else "card"
        resets_at = time.time() + RATE_LIMIT_SECONDS if is_rate_limit(str(error)) else None
        raise FaultError(kind, context.services.secrets.redact(message), resets_at) from None
