"""Compares each grading verdict with what later became of the work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.attempts.history import events_of_attempt_at
from bandit_py.core.cards.card import Card

# What became of graded work. `--json` prints these values, so they are codes and stay as they are.
Sequel = Literal[
    "the gate was red",
    "a person reopened it",
    "a person sent it back",
    "it was worked on again",
    "its attempt was set aside",
    "nothing yet",
    "it was reverted",
    "it landed",
]


@dataclass(frozen=True)
class Judgement:
    """One model's verdict on one round, and whether later events proved it right."""

    model: str
    card: int
    round: int
    verdict: str
    confidence: float | None
    sequel: Sequel
    was_right: bool | None  # None: nothing has tested it.

    @property
    def gate_was_red(self) -> bool:
        """Tell whether this was a pass of work that the gate had found red."""
        return self.sequel == "the gate was red"


def judgements(card: Card, is_reverted: bool = False) -> Iterator[Judgement]:
    """Yield each verdict on a card, with whether what followed showed it to be right."""
    for event in card.events:
        if not isinstance(event, e.TurnFinished):
            continue
        verdict = event.said.sound_verdict
        turn = event.turn
        if event.step == "grade":
            later = [each for each in events_of_attempt_at(card, event.seq) if each.seq > event.seq]
            ending = _ending(later, is_reverted)
        elif event.step == "triage" and verdict == "pass":  # To fail red work takes no judgement.
            ending = "the gate was red", False
        else:
            continue
        sequel, was_good = ending
        was_right = None
        if verdict in ("pass", "fail") and was_good is not None:
            was_right = (verdict == "pass") == was_good
        yield Judgement(
            model=turn.model or turn.seat.label,
            card=card.id,
            round=turn.round,
            verdict=verdict or "unreadable",
            confidence=event.said.confidence,
            sequel=sequel,
            was_right=was_right,
        )


def _ending(later: list[e.CardEvent], is_reverted: bool) -> tuple[Sequel, bool | None]:
    """Return what became of graded work in the `later` events, and whether it proved good.

    None means that nothing has shown it either way.
    """
    has_landed = False
    is_set_aside = False
    for event in later:
        match event:
            case e.CardRetried() | e.AttemptChosen() if has_landed:
                return "a person reopened it", False
            case e.AttemptEnded() | e.AttemptChosen() | e.AttemptAdopted():
                is_set_aside = not isinstance(event, e.AttemptAdopted)
            case e.CardRetried() if is_set_aside:
                pass  # It is about all attempts, or answers the question of which one is right.
            case e.CardRetried() if event.note:
                return "a person sent it back", False
            case e.TurnFinished(step="work"):
                return "it was worked on again", None
            case e.CardLanded():
                has_landed = True
    if not has_landed:
        return "its attempt was set aside" if is_set_aside else "nothing yet", None
    if is_reverted:
        return "it was reverted", False
    return "it landed", True
