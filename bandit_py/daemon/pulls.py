"""The steps of `land: pr`: build on the remote, push, open the pull request, fetch the merge."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bandit_py.core import events as e
from bandit_py.core import pulls
from bandit_py.core.faults import FaultError, FaultKind
from bandit_py.core.github import is_outage
from bandit_py.core.receipt import pull_body, subject
from bandit_py.core.results import Push, Stack, Work
from bandit_py.daemon.assignment import Assignment
from bandit_py.system import commits, conflicts
from bandit_py.system.branches import BranchMovedError
from bandit_py.system.gh import Gh
from bandit_py.system.remote import Remote, RemoteError


def remote_tip(job: Assignment) -> str | None:
    """Work can go on without the network: only the push needs it."""
    with suppress(RemoteError):
        return _remote(job).fetch(job.card.spec.onto)
    return _remote(job).last_fetched(job.card.spec.onto)


def their_tip(job: Assignment) -> str | None:
    with suppress(RemoteError):
        return job.tips.theirs if job.tips else _remote(job).fetch(pulls.remote_branch(job.card))
    return None


def with_their_commits(job: Assignment, work: Work) -> Work:
    """What others pushed to the pull request becomes part of the work."""
    git, card, theirs = job.site.git, job.card, their_tip(job)
    if not theirs or pulls.own_stack(card, theirs) or git.is_ancestor(theirs, work.head):
        return work
    base = card.pull.commit if card.pull else work.base
    names = ("what others pushed", "the card's work")
    merged = conflicts.merge(git, base, theirs, work.head, names)
    head = commits.commit_tree(git, merged.tree, [work.head, theirs], "Take in what others pushed")
    return merged.as_work(work, head)


def require_tip(job: Assignment) -> str:
    onto, remote = job.card.spec.onto, _remote(job)
    with _kept(job):
        if tip := remote.fetch(onto):
            return tip
        raise RemoteError(f"{remote.name} has no {onto}. Run `git push {remote.name} {onto}`.")


def fit_to_remote(job: Assignment, stack: Stack, message: str) -> Stack:
    """Our own commit is replaced, but once others have pushed, ours goes on top of theirs."""
    git, card, branch = job.site.git, job.card, pulls.remote_branch(job.card)
    assert card.work
    with _kept(job):
        there = _remote(job).fetch(branch)
    own, commit = pulls.own_stack(card, there), stack.commit
    is_shared = bool(own.push.is_shared if own and own.push else there)
    is_behind = bool(there and not own and not git.is_ancestor(there, card.work.head))
    (tree,) = commits.trees(git, commit)
    if own and own.parent == stack.parent and commits.trees(git, own.commit) == [tree]:
        commit = own.commit
    elif there and is_shared:
        parents = [there] if git.is_ancestor(stack.parent, there) else [there, stack.parent]
        commit = commits.commit_tree(git, tree, parents, message)
    push = Push(branch=branch, replaces=there, is_shared=is_shared, is_behind=is_behind)
    return stack.model_copy(update={"commit": commit, "push": push})


def offer(job: Assignment) -> e.StepEnded | str:
    """Safe to repeat, since GitHub is asked first what it has. A string is the merge's commit."""
    card, stack, gh = job.card, job.card.stack, Gh(_remote(job))
    assert card.work
    assert stack
    assert stack.push
    branch, redact = stack.push.branch, job.site.secrets.redact
    body = redact(pull_body(card, stack.commit))
    with _kept(job):
        known = gh.pulls_from(branch)
        if merged := next((pull.merged_as for pull in known if pull.merged_as), None):
            return merged
        url = next((pull.url for pull in known if pull.state == "OPEN"), None)
        if known and not url and not pulls.knows_closed(card, known[0].url):
            raise FaultError("card", pulls.tell_closed(card, known[0].url))
        if stack.commit == stack.parent:
            raise RemoteError("Nothing is left to change. Close its pull request, and cancel it.")
        try:
            gh.remote.push(stack.commit, branch, stack.push.replaces)
        except BranchMovedError:
            return job.event(e.LandingMissed)
        if url is None:
            url = gh.open(branch, card.spec.onto, redact(subject(card, job.settings)), body)
        elif card.pull and card.pull.commit != stack.commit:
            gh.comment(url, body)  # The description may hold people's edits by now.
    return job.event(e.PullPushed, url=url, branch=branch, commit=stack.commit, head=card.work.head)


def require_merge(job: Assignment, commit: str) -> None:
    """The cards that come after this one build on what is fetched here."""
    if not job.site.git.is_ancestor(commit, require_tip(job)):
        where = f"{job.card.spec.onto} of {job.settings.remote}"
        raise FaultError("card", f"It was merged as {commit[:8]}, which is not on {where} yet.")


def _remote(job: Assignment) -> Remote:
    return Remote(job.site.git, job.settings.remote, job.leash)


@contextmanager
def _kept(job: Assignment) -> Iterator[None]:
    try:
        yield
    except RemoteError as error:
        message = f"{error} The work stays on the branch {job.card.branch}."
        kind: FaultKind = "network" if is_outage(str(error)) else "card"
        raise FaultError(kind, job.site.secrets.redact(message)) from None
