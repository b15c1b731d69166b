"""Describes the failures that the refiner is shown, with nothing of any hidden check."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.attempts.history import events_of_attempt_at
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event
from bandit_py.core.refiner.failure_signatures import red_run
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line, without_colour
from bandit_py.store.blobs import Blobs

MAX_CASES = 4  # Of one signature.
MAX_EXCERPT_CHARACTERS = 1_500


def describe_failures(
    state: State, blobs: Blobs, cards_by_event: Mapping[int, int]
) -> dict[int, str]:
    """Return descriptions of the latest few of these failure events, by event number.

    `cards_by_event` maps each event's number to its card's.
    """
    latest = sorted(cards_by_event.items())[-MAX_CASES:]
    return {seq: _describe_failure(state.cards[number], seq, blobs) for seq, number in latest}


def _describe_failure(card: Card, seq: int, blobs: Blobs) -> str:
    """Describe the card's event `seq`, with the red check's output and the last reply before it."""

    def excerpt(blob: str | None) -> str:
        """Return a stored text without colour codes, cut short."""
        return clip(without_colour(blobs.text(blob)).strip(), MAX_EXCERPT_CHARACTERS) or "(nothing)"

    event = next(event for event in card.events if event.seq == seq)
    before = (each for each in events_of_attempt_at(card, seq) if each.seq <= seq)
    turns = [each for each in before if isinstance(each, e.TurnFinished)]
    title = one_line(card.spec.marked_title)
    lines = [f"Card {card.id}, now in {card.column}: {title}", describe_event(event)]
    if isinstance(event, e.GateFinished):
        run = red_run(event.result)
        if run and run.owner != "hidden":
            lines += [f"$ {one_line(run.command)}", excerpt(run.output)]
    # An examiner's reply holds its hidden tests.
    if turns and turns[-1].step != "examine" and not isinstance(event, e.StepFailed):
        turn = turns[-1].turn
        lines += [f"The {turn.role} had said:", excerpt(turn.reply)]
    return "\n".join(lines)
