"""Undoes a landed card, with a card of its own."""

from bandit_py.actions.agents.family import refuse_handed_down
from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.describe.waiting_reasons import card_that_reverted, own_reason, reverting_card
from bandit_py.core.errors import RefusedError
from bandit_py.core.events import CardLanded, CardRetried, CommitLost
from bandit_py.core.state import State
from bandit_py.core.text import list_some, one_line, storable
from bandit_py.daemon.file_edits import create_card
from bandit_py.store.store import Transaction
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git


def add_revert(factory: Factory, number: int, reason: str) -> tuple[Card, list[int]]:
    """Add a card that undoes card `number`. Return it, and the cards that depend on the first."""
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        return add_revert_within(factory, transaction, card, storable(reason))


def add_revert_within(
    factory: Factory, transaction: Transaction, card: Card, reason: str
) -> tuple[Card, list[int]]:
    """Do what `add_revert` does, for a caller that holds the lock."""
    git = factory.git
    state = transaction.state
    number = card.id
    refuse_handed_down(state, card, "revert")
    *older, commit = _revertible_commits(state, card)
    holder = card.holders.get(commit) or commit
    _require_on_target(git, card, holder)
    if older:
        factory.store.warn(
            f"Card {number} landed more than once, and this undoes its latest commit. "
            f"For the one before, run `factory revert {number}` again."
        )
    dependents = _dependent_cards(git, state, card, commit, holder)
    for earlier in state.open_cards():
        if earlier.spec.reverts == commit:
            if earlier.column == "review" and earlier.is_plain_revert:
                transaction.append(CardRetried(card=earlier.id))
            if reason:
                factory.store.warn(
                    f"Card {earlier.id} reverts it already, so the reason was not added. "
                    f"To add it: factory edit {earlier.id} --body TEXT"
                )
            return earlier, dependents
    spec = Spec(
        title=f"Revert card {number}: {one_line(card.spec.title)}",
        body=f"Undo commit {commit}, and keep what landed after it.",
        onto=card.spec.onto,
        reverts=commit,
        reverts_card=number,
    )
    if reason:
        spec = spec.changed("--reason", body=f"{spec.body}\n\nThe reason: {reason}")
    return create_card(transaction, git, spec), dependents


def describe_dependents(number: int, dependents: list[int]) -> str:
    """Return the warning that these cards built on card `number`, which is being reverted."""
    return f"These cards built on card {number}: {list_some([str(n) for n in dependents], 50)}"


def standing_commits(state: State, card: Card) -> list[str]:
    """Return what the card has landed that is neither lost nor reverted, oldest first."""
    return [commit for commit in _present_commits(card) if not card_that_reverted(state, commit)]


def _present_commits(card: Card) -> list[str]:
    """Return what the card has landed, before a retry too, and that was not lost since."""
    lost = {loss.commit for loss in card.history(CommitLost) if not card.holders.get(loss.commit)}
    landed = (landing.commit for landing in card.history(CardLanded))
    return [commit for commit in landed if commit and commit not in lost]


def _revertible_commits(state: State, card: Card) -> list[str]:
    """Return what the card has landed, before a retry too, oldest first. Refuse if none is left."""
    if not any(landing.commit for landing in card.history(CardLanded)):
        raise RefusedError(f"Card {card.id} has landed no commit, so there is nothing to revert.")
    present = _present_commits(card)
    if not present:
        advice = (
            own_reason(card) if card.is_lost else f"Its commit is no longer on {card.spec.onto}."
        )
        raise RefusedError(f"There is nothing of card {card.id} to undo. {advice}")
    if left := standing_commits(state, card):
        return left
    undoer = card_that_reverted(state, present[-1])
    raise RefusedError(f"Card {card.id} was reverted already, by card {undoer}.")


def _require_on_target(git: Git, card: Card, commit: str) -> None:
    """Raise unless `commit` is on the card's target branch in this repository."""
    if git.is_ancestor(commit, f"refs/heads/{card.spec.onto}"):
        return
    if card.delivery.pull_request:
        raise RefusedError(f"Your {card.spec.onto} lacks that merge. First: git pull")
    raise RefusedError(
        f"Commit {commit[:8]} is not on {card.spec.onto}, so there is nothing to "
        "undo there. If it came in under another id, use `git revert` on that one."
    )


def _dependent_cards(git: Git, state: State, card: Card, commit: str, holder: str) -> list[int]:
    """Return the cards that are set to come after `card`, or later changed the same files.

    `holder` is the commit on the target branch that holds `commit`, as after a squash.
    """
    if not git.has_commits([commit]):
        raise RefusedError(
            f"Git has pruned commit {commit[:8]}. Undo it yourself: git revert {holder[:12]}"
        )
    paths = [change.path for change in commits.changes(git, f"{commit}^", commit)]
    span = f"{holder}..refs/heads/{card.spec.onto}"
    later = set(git.run("--literal-pathspecs", "rev-list", span, "--", *paths[:1000]).split())
    dependents = []
    for other in state.all_cards():
        is_later = not later.isdisjoint([other.delivery.commit, *other.holders.values()])
        is_gone = other.column == "cancelled" or reverting_card(state, other)
        if (is_later or card.id in other.spec.after) and not (is_gone or other.spec.reverts):
            dependents.append(other.id)
    return dependents
