"""Changes what a card says, and its place in the queue."""

from collections.abc import Mapping

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.checks_in_criteria import adopt_checks
from bandit_py.core.cards.form_fields import form_changes
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import RefusedError
from bandit_py.core.schedule.prerequisites import require_no_cycle
from bandit_py.store.store import Transaction


def edit_card(factory: Factory, number: int, changes: Mapping[str, object]) -> bool:
    """Apply `changes` to the card's fields, and tell whether anything changed."""
    with factory.transaction(number) as transaction:
        return _edit(transaction, transaction.state.card(number), changes)


def edit_from_form(
    factory: Factory, number: int, before: Mapping[str, str], typed: Mapping[str, str]
) -> bool:
    """Apply what was typed into a form that started as `before`, and tell if anything changed."""
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        return _edit(transaction, card, form_changes(card.spec, before, typed))


def reprioritise(factory: Factory, number: int, by: int) -> int:
    """Add `by` to the card's priority, and return the new priority."""
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        _edit(transaction, card, {"priority": card.spec.priority + by})
        return card.spec.priority


def amended(card: Card, changes: Mapping[str, object]) -> Spec:
    """Return the card's spec with `changes`, and with the checks that its new criteria hold."""
    spec = card.spec.amended(**changes)
    require_commands(check for check in spec.checks if check not in card.spec.checks)
    return adopt_checks(spec, [text for text in spec.accept if text not in card.spec.accept])


def describe_column(card: Card) -> str:
    """Return the words that follow "The card is" for its column, such as "in progress"."""
    phrases = {"backlog": "in the backlog", "in-progress": "in progress", "review": "in review"}
    return phrases.get(card.column, card.column)


def unless_landing(card: Card) -> Card:
    """Return the card, or raise if it is landing at this moment and so must not be changed."""
    if card.is_landing:
        raise RefusedError(f"Card {card.id} is landing at this moment. See: factory card {card.id}")
    return card


def _edit(transaction: Transaction, card: Card, changes: Mapping[str, object]) -> bool:
    """Record the changes to a card, and tell whether there were any.

    Of a card that has landed, only `once` can be changed.
    """
    if unless_landing(card).column == "done" and changes.keys() != {"once"}:
        raise RefusedError(f"Card {card.id} has landed. To reopen it: factory retry {card.id}")
    spec = amended(card, changes)
    require_no_cycle(transaction.state, card.id, spec)
    if spec == card.spec:
        return False
    if spec.attempts != card.spec.attempts and card.attempts.stage != "working":
        transaction.store.warn(f"Card {card.id} has finished its attempts, and gets no more.")
    transaction.append(e.CardEdited(card=card.id, spec=spec))
    return True
