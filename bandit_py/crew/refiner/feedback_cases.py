"""Describes a person's feedback for the refiner, with no text that a stranger may have written."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line
from bandit_py.crew.refiner.failure_cases import MAX_EXCERPT_CHARACTERS
from bandit_py.store.blobs import Blobs

MAX_QUESTION_CHARACTERS = 800


def describe_feedback(
    state: State, blobs: Blobs, cards_by_event: Mapping[int, int]
) -> dict[int, str]:
    """Return descriptions of these feedback events, by event number.

    `cards_by_event` maps each event's number to its card's.
    """
    described = {}
    for seq, number in sorted(cards_by_event.items()):
        card = state.cards[number]
        event = next(event for event in card.events if event.seq == seq)
        about = state.cards[card.spec.reverts_card or number]
        title = "(from an issue)" if about.spec.issue else one_line(about.spec.title)
        words = clip(_words(card, event, blobs).strip(), MAX_EXCERPT_CHARACTERS)
        described[seq] = f"Card {about.id}: {title}\n{words}"
    return described


def _words(card: Card, event: e.CardEvent, blobs: Blobs) -> str:
    """Return what the person did and said in the card's event."""
    match event:
        case e.CardRetried(question=str(question)):
            # The actor may have copied its question from the issue.
            asked = "(left out)" if card.spec.issue else one_line(question, MAX_QUESTION_CHARACTERS)
            return f"An agent asked: {asked}\nThe person answered:\n{event.note}"
        case e.CardRetried():
            return f"The person sent it back with this note:\n{event.note}"
        case e.PullRequestReturned():
            # A reviewer's reply may quote anybody's comment.
            lines = blobs.text(event.requested).splitlines()
            return "\n".join(line for line in lines if not line.lstrip().startswith(">"))
    return f"The person reverted it:\n{card.spec.body}"
