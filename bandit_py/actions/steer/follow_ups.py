"""Makes a card of a follow-up that an actor proposed, or dismisses it."""

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.follow_ups import FollowUp, follow_up_without_card
from bandit_py.core.events import FollowUpDecided


def accept_follow_up(factory: Factory, card: int, number: int) -> Card:
    """Make a card of a follow-up, even a dismissed one, and return it. Raise if it has a card."""
    return add_card(factory, {}, follow_up=(card, number)).card


def dismiss_follow_up(factory: Factory, card: int, number: int) -> FollowUp:
    """Take a follow-up off the list of open ones, and return it. Raise if it has a card."""
    with factory.transaction(card) as transaction:
        follow_up = follow_up_without_card(transaction.state.card(card), number)
        if not follow_up.decision:
            transaction.append(FollowUpDecided(card=card, number=number))
        return follow_up
