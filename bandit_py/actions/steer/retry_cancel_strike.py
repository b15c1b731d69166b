"""A person's decisions about a card."""

import re
from collections.abc import Mapping, Sequence

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import amended, unless_landing
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import MAX_CARD_CHARACTERS
from bandit_py.core.errors import FactoryError, RefusedError, suggest
from bandit_py.core.text import storable


def retry(factory: Factory, number: int, note: str | None, changes: Mapping[str, object]) -> Card:
    note = storable(note or "") or None
    if note and len(note) > MAX_CARD_CHARACTERS:
        raise FactoryError(f"The note is over {MAX_CARD_CHARACTERS:,} characters. Shorten it.")
    with factory.session(number) as state:
        card = unless_landing(state.card(number))
        if card.is_active and not (note or changes):
            raise RefusedError(f"Card {number} is in {card.column} already, and needs no retry.")
        spec = amended(card, changes)
        edits = [e.CardEdited(card=number, spec=spec)] if spec != card.spec else []
        factory.store.append(*edits, e.CardRetried(card=number, note=note))
        return card


def cancel(factory: Factory, number: int) -> Card:
    with factory.session(number) as state:
        card = unless_landing(state.card(number))
        if card.column == "done" and not card.is_lost:
            raise RefusedError(f"Card {number} has landed, so it cannot be cancelled.")
        if card.column != "cancelled":
            factory.store.append(e.CardCancelled(card=number))
        return card


def strike(factory: Factory, number: int, paths: Sequence[str]) -> tuple[str, ...]:
    """With no paths, all of the examiner's tests go."""
    with factory.session(number) as state:
        card = state.card(number)
        known = [test.path for test in card.attempt.exam or ()]
        if card.column != "review" or not (known and card.attempt.work_turn):
            raise RefusedError(f"Card {number} is not in review with tests of the examiner's.")
        if unknown := next((path for path in paths if path not in known), None):
            raise FactoryError(f"The examiner wrote no '{unknown}'. {suggest(unknown, known)}")
        factory.store.append(e.ExamStruck(card=number, paths=(struck := tuple(paths or known))))
        return struck


def named_cards(factory: Factory, words: str) -> list[int]:
    """Return the cards that `words` name, if they hold nothing but the numbers of cards."""
    parts = words.replace(",", " ").split()
    with factory.session() as state:
        known = range(1, state.card_count + 1)
    numbers = [int(part) for part in parts if re.fullmatch("[0-9]{1,9}", part)]
    is_all_cards = len(numbers) == len(parts) and all(number in known for number in numbers)
    return numbers if is_all_cards else []
