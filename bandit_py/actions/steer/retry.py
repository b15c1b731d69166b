"""Sends a card back to the backlog for another attempt."""

import re
from collections.abc import Mapping, Sequence

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import amended, describe_column, unless_landing
from bandit_py.core import events as e
from bandit_py.core.attempts.question import read_choice
from bandit_py.core.attempts.ranking import in_dispute
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.cards.spec import MAX_CARD_CHARACTERS
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import storable


def retry(factory: Factory, number: int, note: str | None, changes: Mapping[str, object]) -> Card:
    """Send the card back to the backlog, with `changes` to its fields and a note for the actor."""
    return retry_all(factory, [number], note, changes)[0]


def retry_all(
    factory: Factory, numbers: Sequence[int], note: str | None, changes: Mapping[str, object]
) -> list[Card]:
    """Send each of the cards back to the backlog, or none if one of them is refused."""
    note = checked_note(note)
    for number in numbers:
        require_offered_reading(factory, number, note)
    with factory.transaction(*numbers) as transaction:
        cards = [unless_landing(transaction.state.card(n)) for n in dict.fromkeys(numbers)]
        events = [event for card in cards for event in _retry_events(card, note, changes)]
        transaction.append(*events)
        return cards


def checked_note(text: str | None) -> str | None:
    """Return a person's text for the actor as the log keeps it. Raise if it is too long."""
    note = storable(text or "") or None
    if note and len(note) > MAX_CARD_CHARACTERS:
        raise FactoryError(f"The note is over {MAX_CARD_CHARACTERS:,} characters. Shorten it.")
    return note


def require_offered_reading(factory: Factory, number: int, answer: str | None) -> None:
    """Raise if the card asks which attempt is meant, and the answer's number is not an option."""
    chosen, _ = read_choice(answer or "")
    if chosen is None:
        return
    with factory.session(number) as state:
        card = state.card(number).snapshot()
    if card.spec.to:
        from bandit_py.actions.agents.family import card_in_child

        _, card = card_in_child(factory, card) or (factory, card)
    if card.attempts.stage != "comparing" or not open_question(card):
        return
    offered = sorted(in_dispute(card.attempts))
    if chosen not in offered:
        raise RefusedError(
            f"Card {number} offers no reading {chosen}, and still waits. "
            f"Answer {' or '.join(map(str, offered))}, as in: factory answer {number} {offered[0]}"
        )


def _retry_events(card: Card, note: str | None, changes: Mapping[str, object]) -> list[e.CardEvent]:
    """Return the events of one card's retry. A note answers its open question."""
    if card.is_active and not (note or changes):
        raise RefusedError(
            f"Card {card.id} is {describe_column(card)} already, and needs no retry."
        )
    spec = amended(card, changes)
    edits = [e.CardEdited(card=card.id, spec=spec)] if spec != card.spec else []
    question = open_question(card) if note else None
    return [*edits, e.CardRetried(card=card.id, note=note, question=question)]


def named_cards(factory: Factory, words: str) -> list[int]:
    """Return the cards that `words` name, if they hold nothing but the numbers of cards."""
    parts = words.replace(",", " ").split()
    with factory.session() as state:
        known = range(1, state.card_count + 1)
    numbers = [int(part) for part in parts if re.fullmatch("[0-9]{1,9}", part)]
    is_all_cards = len(numbers) == len(parts) and all(number in known for number in numbers)
    return numbers if is_all_cards else []
