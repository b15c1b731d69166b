"""A card's work as commits: where a step starts from, and how edits reach the card's branch."""

from collections.abc import Callable

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Work
from bandit_py.core.record import Record
from bandit_py.core.text import list_some
from bandit_py.steps.branch import card_branch
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import read_file, write_file
from bandit_py.system.git import commits, conflicts, signing
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.pruning import LEASE_FILE
from bandit_py.system.workspace.workspace import Workspace

MAX_LEFT_OUT = 20


class UnlandedConflictError(FaultError):
    """The unlanded work of earlier cards conflicts, with the target or with each other."""


class Lease(Record):
    """A file beside an actor's workspace, by which its edits are kept even if the daemon dies."""

    token: str
    branch: str
    message: str
    work: Work
    tree: str
    repository: str | None = None  # The project's git folder, to tell a rename from a copy.
    # How the turn ended, so that it need not be paid for again if it cannot be stored at once.
    ending: e.TurnFinished | e.SkillCalled | e.StepFailed | None = None
    kept: Work | None = None  # Under a ref, but perhaps not in the log yet.

    def with_token(self, token: str) -> "Lease":
        """Return a copy that belongs to the step which `token` names."""
        return self.model_copy(update={"token": token})

    def with_work(self, work: Work) -> "Lease":
        """Return a copy with this work in place of its own."""
        return self.model_copy(update={"work": work})

    def with_ending(self, ending: e.TurnEnded | None) -> "Lease":
        """Return a copy that says how the turn ended, or with None does not."""
        return self.model_copy(update={"ending": ending})

    def with_kept(self, kept: Work) -> "Lease":
        """Return a copy that names the work which is safe under a ref."""
        return self.model_copy(update={"kept": kept})


def target_tip(git: Git, card: Card) -> str:
    """Return the tip of the card's local target branch, or raise a card fault if it is gone."""
    if tip := git.tip(card.spec.onto):
        return tip
    raise FaultError(
        "card",
        f"Its target branch {card.spec.onto} is gone. Bring it back, or change `onto` in card.md.",
    )


def newest_tip(context: StepContext) -> str:
    """Return the tip of the card's target. For a pull request that is the remote's tip."""
    if context.tips:
        return context.tips.target
    if context.settings.land == "pr":
        from bandit_py.steps.pull_requests import remote_tip

        if tip := remote_tip(context):
            return tip
    return target_tip(context.services.git, context.card)


def base_with_given_files(git: Git, blobs: Blobs, card: Card, base: str) -> str:
    """Return a commit of `base` plus the files that came with the card, to compare work with."""
    entries = {}
    for file in card.spec.given:
        if (content := blobs.get(file.blob)) is None:
            raise FaultError("card", f"The stored copy of {file.path} is gone. Add the card again.")
        entries[file.path] = commits.store_file(git, file.path, content, file.executable)
    return commits.overlay(git, base, entries)


def starting_commit(context: StepContext) -> str:
    """Return the target's tip, with the work of the prerequisite cards that have not reached it."""
    if base := _base_of_earlier_attempts(context):
        return base
    start = _with_finished_cards(context)
    commit = start
    git = context.services.git
    for earlier in context.started.built_on:
        tree, paths = commits.replay(git, earlier.base, earlier.head, commit)
        if paths:
            raise UnlandedConflictError(
                "card", f"the work of card {earlier.card} has a conflict in {list_some(paths)}"
            )
        # However many cards there are, the history gains one commit, whose id repeats.
        commit = commits.repeatable_commit(git, tree, [start], card_branch.UNLANDED_SUBJECT)
    return commit


def _base_of_earlier_attempts(context: StepContext) -> str | None:
    """Return the commit that the card's earlier attempts were made on, if this one shares it.

    It does not once the project needed a repair, or the unlanded work under the card has changed.
    """
    card = context.card
    if card.attempts.stage != "working" or card.backoff:
        return None
    works = (each.attempt.work for each in card.attempts.ended.values() if not each.is_outdated)
    first = next(filter(None, works), None)
    if first is None or first.built_on != context.started.built_on:
        return None
    has_left_it = card.attempt.work and card.attempt.work.base != first.base
    return None if has_left_it else first.base


def _with_finished_cards(context: StepContext) -> str:
    """Return the target's tip, merged with the prerequisites that stayed on their branches."""
    git = context.services.git
    start = newest_tip(context)
    if context.settings.land != "branch":
        return start
    for commit in context.prerequisites:
        if git.is_ancestor(start, commit):
            start = commit
        elif not git.is_ancestor(commit, start):
            fork = git.run("merge-base", start, commit)
            tree, paths = commits.replay(git, fork, commit, start)
            if paths:
                raise FaultError("card", f"The work before it conflicts in {list_some(paths)}.")
            start = signing.public_commit(git, tree, [start, commit], "Merge earlier cards")
    return start


def up_to_date(context: StepContext) -> Work:
    """Return the card's work merged with its target and people's commits, conflicts marked."""
    git = context.services.git
    card = context.card
    work, _ = card_branch.with_new_commits(git, card, card.attempt.work or fresh_work(context))
    if card.attempt.work:
        work = caught_up(context, work)
    if context.settings.land == "pr" and card.attempt.work:
        from bandit_py.steps.pull_requests import with_their_commits

        work = with_their_commits(context, work)
    return work.with_conflicts(work.conflicts, conflicts.unresolved(git, work))


def fresh_work(context: StepContext) -> Work:
    """Return the work of a card that starts from nothing."""
    git = context.services.git
    card = context.card
    base = starting_commit(context)
    seen = card_branch.last_seen(card)
    tip = git.tip(card.branch)
    # A branch of this name may hold the rounds of another board's card, which are not to land here.
    rounds = ("--grep=^Card [0-9]*, round ", "--basic-regexp", "--max-count=1")
    if tip and not seen and git.run("rev-list", *rounds, tip, f"^{base}", "--"):
        seen = tip
    if tip and tip == seen:
        pin(context, tip)  # The branch is about to leave it.
    head = base_with_given_files(git, context.services.blobs, card, base)
    return Work(base=base, head=head, built_on=context.started.built_on).with_branch_tip(seen)


def caught_up(context: StepContext, work: Work) -> Work:
    """Return `work` merged with its target as that stands now."""
    return catch_up(context, work)[0]


def catch_up(context: StepContext, work: Work) -> tuple[Work, bool]:
    """Return `work` moved onto the card's starting commit, and whether the two conflict."""
    git = context.services.git
    onto = context.card.spec.onto
    tip = starting_commit(context)
    # The history of work that was done ahead holds other cards' work, and is left behind.
    parents = [tip] if work.built_on or context.started.built_on else [work.head, tip]
    work = work.with_built_on(context.started.built_on)
    if work.base == tip:
        return work, False
    merged = conflicts.merge(git, work.base, tip, work.head, (onto, "the card's work"))
    head = commits.commit_tree(git, merged.tree, parents, f"Catch up with {onto}")
    return merged.as_work(work, head).with_base(tip), bool(merged.conflicts)


def publish(context: StepContext, work: Work) -> Work:
    """Put the work on the card's branch. A remote worker leaves that to the daemon."""
    if context.is_on_worker:
        return work
    return card_branch.publish(context.services.git, context.card, work)


def pin(context: StepContext, commit: str) -> None:
    """Keep a commit from `git gc`, which never runs in a remote worker's clone."""
    if not context.is_on_worker:
        card_branch.pin(context.services.git, context.card, commit)


def take_lease(workspace: Workspace, lease: Lease) -> None:
    """Write the lease file, which keeps the workspace from being lent again."""
    write_file(workspace.folder / LEASE_FILE, lease.model_dump_json().encode())


def read_lease(workspace: Workspace) -> Lease | None:
    """Return the workspace's lease, or None if the file is missing or empty."""
    content = read_file(workspace.folder / LEASE_FILE)
    return Lease.model_validate_json(content) if content else None


def keep_edits(workspace: Workspace, lease: Lease, put_under_ref: Callable[[Work], Work]) -> Work:
    """Commit the workspace's files on top of the work that it began with. It is safe to repeat.

    `put_under_ref` puts the commit under a ref. Only after that may the workspace be released.
    """
    work = lease.work
    tree = workspace.read_tree()
    if tree != lease.tree:
        work = work.moved_to(
            commits.commit_tree(workspace.project, tree, [work.head], lease.message)
        )
    left_out = tuple(dict.fromkeys((*work.left_out, *workspace.left_out())))
    kept = put_under_ref(work.with_left_out(left_out[-MAX_LEFT_OUT:]))
    take_lease(workspace, lease.with_kept(kept))
    return kept


def release_kept(pool: WorkspacePool, token: str | None = None) -> None:
    """Free the workspace of the step with `token`, or all, if their edits are committed.

    Call it once the log has those commits.
    """
    for workspace in pool.existing():
        if (lease := read_lease(workspace)) and lease.kept and token in (None, lease.token):
            (workspace.folder / LEASE_FILE).unlink()
