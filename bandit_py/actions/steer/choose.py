"""Has a card go on with another of its attempts."""

from bandit_py.actions.agents.family import refuse_handed_down
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.card_diff import work_of_attempt
from bandit_py.actions.steer.revert import add_revert_within, describe_dependents, standing_commits
from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import needs_round
from bandit_py.core.attempts.views import require_attempt, why_not_choosable
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import RefusedError
from bandit_py.store.store import Transaction


def choose(factory: Factory, number: int, attempt: int) -> str:
    """Choose the attempt, after a revert of what the card has landed. Return what happens next."""
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        refuse_handed_down(transaction.state, card, "choose", str(attempt))
        require_attempt(card, attempt)
        if refusal := why_not_choosable(card, attempt):
            raise RefusedError(refusal)
        work_of_attempt(factory, card, attempt)  # Nothing is reverted for work that git has pruned.
        revert = _revert_landed_work(factory, transaction, card, attempt)
        events: list[e.CardEvent] = []
        if revert and revert.id not in card.spec.after:
            spec = card.spec.with_after((*card.spec.after, revert.id))
            events.append(e.CardEdited(card=number, spec=spec))
        reason = "A person preferred it."
        events.append(e.AttemptChosen(card=number, number=attempt, by="person", reason=reason))
        transaction.append(*events)
        is_unfinished = needs_round(card, card.attempts.ended[attempt])
    first = f"Card {revert.id} reverts what landed. Then card" if revert else "Card"
    more = ", which gets another round first" if is_unfinished else ""
    return f"{first} {number} goes on with attempt {attempt}{more}."


def _revert_landed_work(
    factory: Factory, transaction: Transaction, card: Card, attempt: int
) -> Card | None:
    """Return the card that reverts this one's commit, added if need be, or None with no commit."""
    landed = standing_commits(transaction.state, card)
    if not landed:
        return None
    if len(landed) > 1:
        raise RefusedError(
            f"Card {card.id} has landed more than once. Undo its latest commit first, and choose "
            f"again: factory revert {card.id}"
        )
    is_under_way = any(each.spec.reverts in landed for each in transaction.state.open_cards())
    reason = "" if is_under_way else f"A person chose attempt {attempt} in its place."
    revert, dependents = add_revert_within(factory, transaction, card, reason)
    if dependents:
        factory.store.warn(describe_dependents(card.id, dependents))
    return revert
