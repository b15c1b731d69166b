"""Holds each verdict against what followed it."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card


@dataclass(frozen=True)
class Judgement:
    model: str
    card: int
    round: int
    verdict: str
    confidence: float | None
    sequel: str
    was_right: bool | None  # None: nothing has tested it.


def judgements(card: Card, is_reverted: bool = False) -> Iterator[Judgement]:
    for index, event in enumerate(card.events):
        if not isinstance(event, e.TurnFinished):
            continue
        verdict, turn = event.said.sound_verdict, event.turn
        if event.step == "grade":
            ending = _ending(card.events[index + 1 :], is_reverted)
        elif event.step == "triage" and verdict == "pass":  # To fail red work takes no judgement.
            ending = "the gate was red", False
        else:
            continue
        sequel, was_good = ending
        is_tested = verdict in ("pass", "fail") and was_good is not None
        yield Judgement(
            model=turn.model or turn.seat.label,
            card=card.id,
            round=turn.round,
            verdict=verdict or "unreadable",
            confidence=event.said.confidence,
            sequel=sequel,
            was_right=(verdict == "pass") == was_good if is_tested else None,
        )


def _ending(later: list[e.CardEvent], is_reverted: bool) -> tuple[str, bool | None]:
    """What became of the judged work, and whether that shows it to be good."""
    has_landed = False
    for event in later:
        if isinstance(event, e.CardRetried) and (has_landed or event.note):
            return "a person reopened it" if has_landed else "a person sent it back", False
        if isinstance(event, e.TurnFinished) and event.step == "work":
            return "it was worked on again", None
        has_landed |= isinstance(event, e.CardLanded)
    if not has_landed:
        return "nothing yet", None
    return ("it was reverted", False) if is_reverted else ("it landed", True)
