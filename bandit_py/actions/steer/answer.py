"""Answers the question that a card has asked."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import describe_column
from bandit_py.actions.steer.retry import checked_note, require_offered_reading
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.errors import FactoryError, RefusedError


def answer(factory: Factory, number: int, text: str, shown: str | None = None) -> Card:
    """Send the card back to its actor with the answer to its question.

    `shown` is the question that the person read, if the caller knows it.
    """
    note = checked_note(text)
    if not note:
        raise FactoryError(f'The answer is empty. Run: factory answer {number} "TEXT"')
    require_offered_reading(factory, number, note)
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        question = open_question(card)
        if not question:
            step = card.hold.command if card.hold else f"factory card {number}"
            raise RefusedError(
                f"Card {number} is {describe_column(card)}, and has no open question. Next: {step}"
            )
        if shown not in (None, question):
            raise RefusedError(f"Card {number} now asks another question. Read it again.")
        transaction.append(e.CardRetried(card=number, note=note, question=question))
        return card
