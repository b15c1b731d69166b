"""The failures that the refiner is shown. Nothing of a hidden check is among them."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event
from bandit_py.core.refiner.failure_signatures import red_run
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line, without_colour
from bandit_py.store.blobs import Blobs

MAX_CASES = 4  # Of one signature.
MAX_EXCERPT_CHARACTERS = 1_500


def cases(state: State, blobs: Blobs, cards_by_event: Mapping[int, int]) -> dict[int, str]:
    latest = sorted(cards_by_event.items())[-MAX_CASES:]
    return {seq: _case(state.cards[number], seq, blobs) for seq, number in latest}


def _case(card: Card, seq: int, blobs: Blobs) -> str:
    def excerpt(blob: str | None) -> str:
        return clip(without_colour(blobs.text(blob)).strip(), MAX_EXCERPT_CHARACTERS) or "(nothing)"

    event = next(event for event in card.events if event.seq == seq)
    turns = [turn for turn in card.history(e.TurnFinished) if turn.seq <= seq]
    title = one_line(card.spec.marked_title)
    lines = [f"Card {card.id}, now in {card.column}: {title}", describe_event(event)]
    if isinstance(event, e.GateFinished) and (run := red_run(event.result)):
        lines += (
            [] if run.owner == "hidden" else [f"$ {one_line(run.command)}", excerpt(run.output)]
        )
    # An examiner's reply holds its hidden tests.
    if turns and turns[-1].step != "examine" and not isinstance(event, e.StepFailed):
        turn = turns[-1].turn
        lines += [f"The {turn.role} had said:", excerpt(turn.reply)]
    return "\n".join(lines)
