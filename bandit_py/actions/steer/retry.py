"""Sends a card back to the backlog for another attempt."""

import re
from collections.abc import Mapping

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import amended, describe_column, unless_landing
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import MAX_CARD_CHARACTERS
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import storable


def retry(factory: Factory, number: int, note: str | None, changes: Mapping[str, object]) -> Card:
    """Send the card back to the backlog, with `changes` to its fields and a note for the actor."""
    note = storable(note or "") or None
    if note and len(note) > MAX_CARD_CHARACTERS:
        raise FactoryError(f"The note is over {MAX_CARD_CHARACTERS:,} characters. Shorten it.")
    with factory.transaction(number) as transaction:
        card = unless_landing(transaction.state.card(number))
        if card.is_active and not (note or changes):
            raise RefusedError(
                f"Card {number} is {describe_column(card)} already, and needs no retry."
            )
        spec = amended(card, changes)
        edits = [e.CardEdited(card=number, spec=spec)] if spec != card.spec else []
        transaction.append(*edits, e.CardRetried(card=number, note=note))
        return card


def named_cards(factory: Factory, words: str) -> list[int]:
    """Return the cards that `words` name, if they hold nothing but the numbers of cards."""
    parts = words.replace(",", " ").split()
    with factory.session() as state:
        known = range(1, state.card_count + 1)
    numbers = [int(part) for part in parts if re.fullmatch("[0-9]{1,9}", part)]
    is_all_cards = len(numbers) == len(parts) and all(number in known for number in numbers)
    return numbers if is_all_cards else []
