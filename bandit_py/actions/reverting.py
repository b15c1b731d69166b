"""Undoes a landed card, with a card of its own."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.family import refuse_handed_down
from bandit_py.core.card import Card
from bandit_py.core.errors import RefusedError
from bandit_py.core.events import CardRetried
from bandit_py.core.spec import Spec
from bandit_py.core.standing import undoer_of
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.daemon.intake import create_card
from bandit_py.system import commits
from bandit_py.system.git import Git


def add_revert(factory: Factory, number: int) -> tuple[Card, list[int]]:
    """The reverting card, and the cards that built on the first."""
    git = factory.git
    with factory.session(number) as state:
        card = state.card(number)
        refuse_handed_down(state, card, "revert")
        if card.column != "done" or card.commit is None:
            raise RefusedError(
                f"Card {number} has landed no commit, so there is nothing to revert."
            )
        if undoer := undoer_of(state, card):
            raise RefusedError(f"Card {number} was reverted already, by card {undoer}.")
        if not git.is_ancestor(card.commit, f"refs/heads/{card.spec.onto}"):
            if card.pull:
                raise RefusedError(f"Your {card.spec.onto} lacks that merge. First: git pull")
            raise RefusedError(
                f"Commit {card.commit[:8]} is not on {card.spec.onto}, so there is nothing to "
                "undo there. If it came in under another id, use `git revert` on that one."
            )
        builders = _builders(git, state, card)
        for earlier in state.open_cards():
            if earlier.spec.reverts == card.commit:
                if earlier.column == "review" and earlier.is_plain_revert:
                    factory.store.append(CardRetried(card=earlier.id))
                return earlier, builders
        spec = Spec(
            title=f"Revert card {number}: {one_line(card.spec.title)}",
            body=f"Undo commit {card.commit}, and keep what landed after it.",
            onto=card.spec.onto,
            reverts=card.commit,
            reverts_card=number,
        )
        return create_card(factory.store, git, spec), builders


def _builders(git: Git, state: State, card: Card) -> list[int]:
    """Those that were set to come after it, and later ones that changed the same files."""
    assert card.commit
    paths = [change.path for change in commits.changes(git, f"{card.commit}^", card.commit)]
    span = f"{card.commit}..refs/heads/{card.spec.onto}"
    later = set(git.run("--literal-pathspecs", "rev-list", span, "--", *paths[:1000]).split())
    others = (other for other in state.all_cards() if other.column != "cancelled")
    built = (other for other in others if card.id in other.spec.after or other.commit in later)
    return [b.id for b in built if not (b.spec.reverts or undoer_of(state, b))]
