"""Finds what a person told a card, which the refiner learns from as it does from failures."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.record import Record

# All feedback has this one signature. Only a model can tell that two wordings mean the same.
FEEDBACK = "feedback"


class Feedback(Record):
    """A person's note, answer, revert or request for changes."""

    seq: int  # The event that holds it.
    card: int  # The card that has this event.
    about: int  # The card that it is about. Only for a revert is this another.


def feedback_of(card: Card, event: e.CardEvent) -> Feedback | None:
    """Return the feedback that the card's event holds, if any.

    A card that a child factory does has none here, since the child's crew learns from it.
    """
    if card.spec.to:
        return None
    match event:
        case e.CardCreated(spec=spec) if spec.reverts_card:
            about = spec.reverts_card
        case e.CardRetried(note=str(note)) if note.strip():
            about = card.id
        case e.PullRequestReturned(requested=str()):
            about = card.id
        case _:
            return None
    return Feedback(seq=event.seq, card=card.id, about=about)
