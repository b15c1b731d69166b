"""Makes a card of a follow-up that an actor proposed, or dismisses it."""

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.follow_ups import FollowUp, follow_ups
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError
from bandit_py.daemon.file_edits import create_card


def accept_follow_up(factory: Factory, card: int, number: int) -> Card:
    """Make a card of a follow-up, even a dismissed one, and return it. Raise if it has a card."""
    with factory.transaction(card) as transaction:
        proposer = transaction.state.card(card)
        follow_up = _without_card(proposer, number)
        added = create_card(transaction, factory.git, _spec_of(follow_up, proposer))
        transaction.append(e.FollowUpDecided(card=card, number=number, new_card=added.id))
        return added


def dismiss_follow_up(factory: Factory, card: int, number: int) -> FollowUp:
    """Take a follow-up off the list of open ones, and return it. Raise if it has a card."""
    with factory.transaction(card) as transaction:
        follow_up = _without_card(transaction.state.card(card), number)
        if not follow_up.decision:
            transaction.append(e.FollowUpDecided(card=card, number=number))
        return follow_up


def _without_card(proposer: Card, number: int) -> FollowUp:
    """Return the card's follow-up of this number. Raise if there is none, or it is a card."""
    proposed = follow_ups(proposer)
    if not 1 <= number <= len(proposed):
        raise FactoryError(
            f"Card {proposer.id} has no follow-up {number}. See `factory card {proposer.id}`."
        )
    follow_up = proposed[number - 1]
    if follow_up.decision and (added := follow_up.decision.new_card):
        raise FactoryError(
            f"Follow-up {follow_up.name} is already card {added}. See `factory card {added}`."
        )
    return follow_up


def _spec_of(follow_up: FollowUp, proposer: Card) -> Spec:
    """Return a card for the proposer's target, which waits for the proposer if that is open."""
    fields = {
        "title": follow_up.title,
        "body": f"Proposed by the actor of card {proposer.id}: {proposer.spec.marked_title}",
        "onto": proposer.spec.onto,
        "after": () if proposer.column in ("done", "cancelled") else (proposer.id,),
    }
    return Spec.read(fields, f"Follow-up {follow_up.name}")
