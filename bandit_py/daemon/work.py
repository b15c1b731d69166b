"""A card's work as commits: where a step starts from, and how edits reach the card's branch."""

from bandit_py.core.card import Card
from bandit_py.core.faults import FaultError
from bandit_py.core.record import Record
from bandit_py.core.results import Work
from bandit_py.core.text import some
from bandit_py.daemon.assignment import Assignment
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import read_file, write_file
from bandit_py.system import commits
from bandit_py.system.git import Git
from bandit_py.system.pool import LEASE_FILE, Pool
from bandit_py.system.workspace import Workspace


class Lease(Record):
    """Lies beside an actor's workspace, so that its edits are kept even if the daemon dies."""

    token: str
    branch: str
    message: str
    work: Work
    tree: str
    kept: Work | None = None  # On the branch, but perhaps not in the log yet.


def target_tip(git: Git, card: Card) -> str:
    if tip := git.tip(card.spec.onto):
        return tip
    raise FaultError(
        "card",
        f"Its target branch {card.spec.onto} is gone. Bring it back, or change `onto` in card.md.",
    )


def newest_tip(job: Assignment) -> str:
    """A pull request builds on the remote's target, whatever the user's own copy holds."""
    if job.tips:
        return job.tips.target
    if job.settings.land == "pr":
        from bandit_py.daemon.pulls import remote_tip

        if tip := remote_tip(job):
            return tip
    return target_tip(job.site.git, job.card)


def ground(git: Git, blobs: Blobs, card: Card, base: str) -> str:
    """`base` with the files that came with the card: what the work is compared with."""
    entries = {}
    for file in card.spec.given:
        if (content := blobs.get(file.blob)) is None:
            raise FaultError("card", f"The stored copy of {file.path} is gone. Add the card again.")
        entries[file.path] = commits.store_file(git, file.path, content, file.executable)
    return commits.overlay(git, base, entries)


def latest_work(git: Git, card: Card) -> Work:
    """A person may have committed on the card's branch, and that is part of the work."""
    assert card.work
    return card.work.model_copy(update={"head": git.tip(card.branch) or card.work.head})


def _footing(job: Assignment) -> str:
    """The target's tip, with the work of earlier cards that has not reached it."""
    git, footing = job.site.git, newest_tip(job)
    for commit in job.prerequisites if job.settings.land == "branch" else ():
        if git.is_ancestor(footing, commit):
            footing = commit
        elif not git.is_ancestor(commit, footing):
            fork = git.run("merge-base", footing, commit)
            tree, conflicts = commits.replay(git, fork, commit, footing)
            if conflicts:
                raise FaultError("card", f"The work before it conflicts in {some(conflicts)}.")
            footing = commits.commit_tree(git, tree, [footing, commit], "Merge earlier cards")
    return footing


def up_to_date(job: Assignment) -> Work:
    """The card's work on its target as that stands now, with conflict markers where need be."""
    work = _caught_up(job)
    if job.settings.land == "pr" and job.card.work:
        from bandit_py.daemon.pulls import with_their_commits

        return with_their_commits(job, work)
    return work


def _caught_up(job: Assignment) -> Work:
    site, card, git, tip = job.site, job.card, job.site.git, _footing(job)
    if card.work is None:
        return Work(base=tip, head=ground(git, site.blobs, card, tip))
    work = latest_work(git, card)
    if work.base == tip:
        return work
    tree, conflicts = commits.replay(git, work.base, work.head, tip)
    head = commits.commit_tree(git, tree, [work.head, tip], f"Catch up with {card.spec.onto}")
    return Work(base=tip, head=head, conflicts=tuple(dict.fromkeys(work.conflicts + conflicts)))


def take_lease(workspace: Workspace, lease: Lease) -> None:
    write_file(workspace.folder / LEASE_FILE, lease.model_dump_json().encode())


def read_lease(workspace: Workspace) -> Lease | None:
    content = read_file(workspace.folder / LEASE_FILE)
    return Lease.model_validate_json(content) if content else None


def keep_edits(workspace: Workspace, lease: Lease) -> Work:
    """Snapshot the workspace onto the card's branch. It is safe to repeat."""
    git, tree = workspace.project, workspace.read_tree()
    head = put_on_branch(
        git, lease.branch, lease.work.head, tree, lease.message, tree != lease.tree
    )
    kept = lease.work.model_copy(update={"head": head})
    take_lease(workspace, lease.model_copy(update={"kept": kept}))
    return kept


def put_on_branch(git: Git, branch: str, head: str, tree: str, message: str, is_new: bool) -> str:
    """Whatever else the branch holds by now stays in its history."""
    tip = git.tip(branch)
    strays = [tip] if tip and tip != head and not git.is_ancestor(tip, head) else []
    if is_new or strays:
        head = commits.commit_tree(git, tree, [head, *strays], message)
    git.run("update-ref", f"refs/heads/{branch}", head)
    return head


def release_kept(pool: Pool, token: str | None = None) -> None:
    """Free the workspace of that step, or all, once the log has their edits."""
    for workspace in pool.existing():
        if (lease := read_lease(workspace)) and lease.kept and token in (None, lease.token):
            (workspace.folder / LEASE_FILE).unlink()
