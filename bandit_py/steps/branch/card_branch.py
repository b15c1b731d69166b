"""A card's branch, which the factory shares with people.

The factory moves the branch only from the commit that it last saw there, and never while a person
has it checked out. The branch then lags, and a ref of the factory's own keeps the work.
"""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import Work
from bandit_py.system.git import branches, commits, conflicts
from bandit_py.system.git.repository import Git

ROUNDS_REFS = "refs/factory/rounds"  # `git branch` does not list them, and `git gc` spares them.
UNLANDED_SUBJECT = "Work of earlier cards that has not landed"


def head_of(git: Git, card: Card) -> str:
    """Return the commit to show and approve: the work, with what people committed on its branch."""
    return current_work(git, card).head


def current_work(git: Git, card: Card) -> Work:
    """Return the work with people's commits, unless those conflict with it and need the actor."""
    recorded = card.attempt.work
    if recorded is None:
        raise ValueError(f"Card {card.id} has no work yet.")
    work, is_in_conflict = with_new_commits(git, card, recorded)
    return recorded if is_in_conflict else work


def last_seen(card: Card) -> str:
    """Return the commit at which the factory last saw the branch, or "" for no branch."""
    if card.attempt.work:
        return card.attempt.work.seen_tip
    if card.attempts.stage != "settled" and card.attempts.branch_tip is not None:
        return card.attempts.branch_tip
    for event in reversed(card.events):
        if isinstance(event, e.CardLanded) and event.stays and event.commit:
            return event.commit
        if work := getattr(event, "work", None):
            return str(work.seen_tip)
    return ""


def with_new_commits(git: Git, card: Card, work: Work) -> tuple[Work, bool]:
    """Return `work` with what people did to the branch since, and whether the two conflict."""
    seen = work.seen_tip
    tip = git.tip(card.branch) or ""
    if tip == seen:
        return work, False
    if not tip or _contains(git, work, tip):
        return work.with_branch_tip(tip), False
    if seen == work.head or git.is_ancestor(work.head, tip):
        return with_true_base(git, card, work.moved_to(tip)).with_branch_tip(tip), False
    merged = _merge(git, card, work, tip)
    message = f"Take in the new commits on {card.branch}"
    head = commits.repeatable_commit(git, merged.tree, [work.head, tip], message)
    work = with_true_base(git, card, merged.as_work(work, head))
    return work.with_branch_tip(tip), bool(merged.conflicts)


def with_true_base(git: Git, card: Card, work: Work) -> Work:
    """Move the base to where the work forks from its target, after a person's rebase or reset."""
    base = git.ask("merge-base", work.base, work.head) or work.base
    fork = git.ask("merge-base", work.head, f"refs/heads/{card.spec.onto}")
    if fork and git.is_ancestor(base, fork):
        base = fork
    if work.built_on and not git.is_ancestor(work.base, work.head):
        base = past_unlanded_work(git, base, work.head)
    return work.with_base(base)


def past_unlanded_work(git: Git, base: str, head: str) -> str:
    """Return the commit after `base` that holds other cards' unlanded work, or else `base`.

    A rebase copies that commit too, and its change must not become the card's own.
    """
    search = (f"--grep=^{UNLANDED_SUBJECT}$", "--basic-regexp", "--max-count=1")
    return git.run("rev-list", *search, head, f"^{base}", "--") or base


def publish(git: Git, card: Card, work: Work) -> Work:
    """Keep the work safe from `git gc`, and move the branch to it if no person is in the way."""
    seen = last_seen(card) if work.branch_tip is None else work.branch_tip
    tip = git.tip(card.branch) or ""
    if tip == work.head:
        return work.with_branch_tip(tip)
    is_free = tip in (seen, "") and not branches.is_checked_out(git, card.branch)
    if is_free and _pin_and_move(git, card, work.head, tip):
        return work.with_branch_tip(work.head)
    pin(git, card, work.head)
    return work.with_branch_tip(seen)


def pin(git: Git, card: Card, commit: str) -> None:
    """Keep a commit from `git gc` until `factory clean` finds the card long done."""
    git.run("update-ref", _pin_ref(card, commit), commit)


def _pin_ref(card: Card, commit: str) -> str:
    """Return the name of the ref that keeps one of the card's commits."""
    return f"{ROUNDS_REFS}/{card.id}-{commit[:12]}"


def _pin_and_move(git: Git, card: Card, head: str, tip: str) -> bool:
    """Pin `head` and move the branch to it from `tip`, or do neither. Tell whether git agreed."""
    ref = f"refs/heads/{card.branch}"
    move = f"update {ref} {head} {tip}" if tip else f"create {ref} {head}"
    updates = f"update {_pin_ref(card, head)} {head}\n{move}\n"
    return not git.attempt("update-ref", "--stdin", stdin=updates.encode()).returncode


def _contains(git: Git, work: Work, tip: str) -> bool:
    """Tell whether the work has `tip` already, and no person reset the branch back to it."""
    is_reset = bool(work.seen_tip) and git.is_ancestor(tip, work.seen_tip)
    return tip == work.head or (git.is_ancestor(tip, work.head) and not is_reset)


def _merge(git: Git, card: Card, work: Work, tip: str) -> conflicts.MergeResult:
    """Apply the person's change to the work, be it a commit, an amendment or a rebase."""
    fork = work.seen_tip
    common_base = fork and git.ask("merge-base", fork, work.base)
    if not (common_base and git.is_ancestor(common_base, tip)):
        # The step from `fork` to `tip` would take back commits of the target.
        fork = git.ask("merge-base", work.head, tip) or work.base
    names = (f"the new commits on {card.branch}", "the card's work")
    return conflicts.merge(git, fork, tip, work.head, names)


def retire(git: Git, card: Card, head: str, seen: str, successor: str | None = None) -> bool:
    """Delete a landed card's branch or move it to `successor`, and tell whether git agreed.

    The branch must still be at `seen`, and is not deleted while it is checked out. `head` stays
    reachable under a ref that `git branch` does not list.
    """
    ref = f"refs/heads/{card.branch}"
    updates = f"update {_pin_ref(card, head)} {head}\n"
    # Naming the old value spares a branch that a person has added to since.
    if successor:
        updates += f"update {ref} {successor} {seen}\n"
    elif not branches.is_checked_out(git, card.branch):
        updates += f"delete {ref} {seen}\n"
    return not git.attempt("update-ref", "--stdin", stdin=updates.encode()).returncode
