"""Notices when a landed commit leaves its target, and when it is back."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.state import State
from bandit_py.store.store import Store
from bandit_py.system.git.repository import Git, GitError

if TYPE_CHECKING:
    from bandit_py.system.git.rewritten_history import HistoryRewrite

# A commit that left its branch is kept here, so that it can still be shown, picked and reverted.
DROPPED_REFS = "refs/factory/dropped"


def moved_targets(state: State, git: Git) -> dict[str, str]:
    """Return the tips of those targets that have moved since they were last checked."""
    landing = {card.spec.onto for card in state.open_cards() if card.is_landing}
    moved = {}
    for branch in sorted(state.targets.keys() - landing):
        tip = git.tip(branch)
        if tip and state.targets[branch].heads != (tip,):
            moved[branch] = tip
    return moved


def check_targets(store: Store, git: Git, tips: dict[str, str]) -> None:
    """Record what became of the landed commits. Call it without the log's lock."""
    for branch, tip in tips.items():
        before = store.state.targets[branch]
        try:
            events = list(_findings(store.state, git, branch, tip))
            with store.transaction() as transaction:
                # Another process may have been quicker.
                if transaction.state.targets[branch] == before:
                    transaction.append(*events)
        except (GitError, OSError) as error:
            store.warn(f"Could not check that the landed commits are still on {branch}: {error}")


def _findings(state: State, git: Git, branch: str, tip: str) -> Iterator[e.Event]:
    """Yield an event for each landed commit that is lost or found, then one for the check.

    Commits that left the branch are kept under `DROPPED_REFS`.
    """
    from bandit_py.system.git.rewritten_history import HistoryRewrite

    target = state.targets[branch]
    rewrite = HistoryRewrite(git, branch, target.heads, tip)
    unnamed = {name: cards for name, cards in target.unnamed.items() if name not in rewrite.dropped}
    to_keep = []
    for card, commit in _commits_in_doubt(state, git, branch, tip, rewrite):
        holder = rewrite.find_new_commit(card.id, commit, card.holders[commit] or commit)
        if commit in rewrite.dropped:
            to_keep.append(f"update {DROPPED_REFS}/{card.id}-{commit[:12]} {commit}\n")
        if holder:
            yield e.CommitFound(card=card.id, commit=commit, holder=holder.id)
            if card.id not in holder.cards:
                unnamed[holder.id] = (*unnamed.get(holder.id, ()), card.id)
        elif card.holders[commit]:
            yield e.CommitLost(card=card.id, commit=commit)
    if to_keep:
        git.run("update-ref", "--stdin", stdin="".join(to_keep).encode())
    changed = unnamed if unnamed != target.unnamed else None
    yield e.TargetChecked(branch=branch, tip=tip, unnamed=changed)


def _commits_in_doubt(
    state: State, git: Git, branch: str, tip: str, rewrite: "HistoryRewrite"
) -> Iterator[tuple[Card, str]]:
    """Yield the landed commits that were lost before, and those whose holder was just dropped."""
    target = state.targets[branch]
    numbers = set(state.lost_ids)
    for dropped in rewrite.dropped.values():
        numbers.update(dropped.cards, target.unnamed.get(dropped.id, ()))
    is_pruned = rewrite.is_pruned  # Then any card may be affected.
    known = range(1, state.card_count + 1)
    if is_pruned:
        numbers = set(known)
    for number in sorted(n for n in numbers if n in known):
        card = state.cards[number]
        if card.spec.onto != branch:
            continue
        for commit, holder in card.holders.items():
            is_dropped = holder is None or holder in rewrite.dropped
            if is_dropped or (is_pruned and holder and not git.is_ancestor(holder, tip)):
                yield card, commit
