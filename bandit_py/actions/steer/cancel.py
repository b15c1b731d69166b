"""Cancels a card."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import unless_landing
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import RefusedError


def cancel(factory: Factory, number: int) -> Card:
    """Cancel the card and return it. Raise if it has landed, or is landing."""
    with factory.transaction(number) as transaction:
        card = unless_landing(transaction.state.card(number))
        if card.column == "done" and not card.is_lost:
            raise RefusedError(f"Card {number} has landed, so it cannot be cancelled.")
        if card.column != "cancelled":
            transaction.append(e.CardCancelled(card=number))
        return card
