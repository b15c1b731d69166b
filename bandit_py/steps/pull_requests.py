"""The steps of `land: pr`: build on the remote, push, open the pull request, fetch the merge."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bandit_py.core import events as e
from bandit_py.core.describe.receipt import pull_request_body, subject
from bandit_py.core.events.faults import FaultError, FaultKind
from bandit_py.core.events.results import Push, Stack, Work
from bandit_py.core.pull_requests import rules
from bandit_py.core.pull_requests.github_records import is_outage
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits, conflicts
from bandit_py.system.git.branches import BranchMovedError
from bandit_py.system.git.github_cli import Gh
from bandit_py.system.git.remote import Remote, RemoteError


def remote_tip(context: StepContext) -> str | None:
    """Work can go on without the network: only the push needs it."""
    with suppress(RemoteError):
        return _remote(context).fetch(context.card.spec.onto)
    return _remote(context).last_fetched(context.card.spec.onto)


def their_tip(context: StepContext) -> str | None:
    with suppress(RemoteError):
        return (
            context.tips.theirs
            if context.tips
            else _remote(context).fetch(rules.remote_branch(context.card))
        )
    return None


def with_their_commits(context: StepContext, work: Work) -> Work:
    """What others pushed to the pull request becomes part of the work."""
    git, card, theirs = context.services.git, context.card, their_tip(context)
    if not theirs or rules.own_stack(card, theirs) or git.is_ancestor(theirs, work.head):
        return work
    base = card.delivery.pull_request.commit if card.delivery.pull_request else work.base
    names = ("what others pushed", "the card's work")
    merged = conflicts.merge(git, base, theirs, work.head, names)
    head = commits.commit_tree(git, merged.tree, [work.head, theirs], "Take in what others pushed")
    return merged.as_work(work, head)


def require_tip(context: StepContext) -> str:
    onto, remote = context.card.spec.onto, _remote(context)
    with _kept(context):
        if tip := remote.fetch(onto):
            return tip
        raise RemoteError(f"{remote.name} has no {onto}. Run `git push {remote.name} {onto}`.")


def fit_to_remote(context: StepContext, stack: Stack, message: str) -> Stack:
    """Our own commit is replaced, but once others have pushed, ours goes on top of theirs."""
    git, card, branch = context.services.git, context.card, rules.remote_branch(context.card)
    assert card.attempt.work
    with _kept(context):
        there = _remote(context).fetch(branch)
    own, commit = rules.own_stack(card, there), stack.commit
    is_shared = bool(own.push.is_shared if own and own.push else there)
    is_behind = bool(there and not own and not git.is_ancestor(there, card.attempt.work.head))
    (tree,) = commits.trees(git, commit)
    if own and own.parent == stack.parent and commits.trees(git, own.commit) == [tree]:
        commit = own.commit
    elif there and is_shared:
        parents = [there] if git.is_ancestor(stack.parent, there) else [there, stack.parent]
        commit = commits.commit_tree(git, tree, parents, message)
    push = Push(branch=branch, replaces=there, is_shared=is_shared, is_behind=is_behind)
    return stack.model_copy(update={"commit": commit, "push": push})


def offer(context: StepContext) -> e.StepEnded | str:
    """Safe to repeat, since GitHub is asked first what it has. A string is the merge's commit."""
    card, stack, gh = context.card, context.card.landing.stack, Gh(_remote(context))
    assert card.attempt.work
    assert stack
    assert stack.push
    branch, redact = stack.push.branch, context.services.secrets.redact
    body = redact(pull_request_body(card, stack.commit))
    with _kept(context):
        known = gh.pulls_from(branch)
        if merged := next((pull.merged_as for pull in known if pull.merged_as), None):
            return merged
        url = next((pull.url for pull in known if pull.state == "OPEN"), None)
        if known and not url and not rules.knows_closed(card, known[0].url):
            raise FaultError("card", rules.describe_closed(card, known[0].url))
        if stack.commit == stack.parent:
            raise RemoteError("Nothing is left to change. Close its pull request, and cancel it.")
        try:
            gh.remote.push(stack.commit, branch, stack.push.replaces)
        except BranchMovedError:
            return context.event(e.LandingMissed)
        if url is None:
            url = gh.open(branch, card.spec.onto, redact(subject(card, context.settings)), body)
        elif card.delivery.pull_request and card.delivery.pull_request.commit != stack.commit:
            gh.comment(url, body)  # The description may hold people's edits by now.
    return context.event(
        e.PullRequestPushed,
        url=url,
        branch=branch,
        commit=stack.commit,
        head=card.attempt.work.head,
    )


def require_merge(context: StepContext, commit: str) -> None:
    """The cards that come after this one build on what is fetched here."""
    if not context.services.git.is_ancestor(commit, require_tip(context)):
        where = f"{context.card.spec.onto} of {context.settings.remote}"
        raise FaultError("card", f"It was merged as {commit[:8]}, which is not on {where} yet.")


def _remote(context: StepContext) -> Remote:
    return Remote(context.services.git, context.settings.remote, context.cancel_token)


@contextmanager
def _kept(context: StepContext) -> Iterator[None]:
    try:
        yield
    except RemoteError as error:
        message = f"{error} The work stays on the branch {context.card.branch}."
        kind: FaultKind = "network" if is_outage(str(error)) else "card"
        raise FaultError(kind, context.services.secrets.redact(message)) from None
