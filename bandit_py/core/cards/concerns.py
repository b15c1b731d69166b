"""The rules on the gate's concerns: when the actor answers them, and how grading ruled."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.passed_grade import notes_before_return
from bandit_py.core.cards.replies import Ruling
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult
from bandit_py.core.events.strength import Concern
from bandit_py.core.text import one_line

MAX_NAMED_CHARACTERS = 600


@dataclass(frozen=True)
class RuledConcern:
    """One of the gate's concerns, with its number and what grading made of it."""

    number: int
    concern: Concern
    ruling: Ruling | None  # None: it has not been ruled on.


def wants_strengthening(card: Card, gate: GateResult, settings: Settings) -> bool:
    """Tell whether the actor now gets its one turn to answer the concerns of a green gate."""
    turn = card.attempt.work_turn
    if not (gate.concerns and turn and settings.concerns == "hold"):
        return False
    return not (card.counters.has_strengthened or turn.said.no_test)


def ruled_concerns(card: Card) -> list[RuledConcern]:
    """Return the concerns of the card's latest gate, each with its ruling.

    An approval runs the gate again. A concern that it finds again keeps its ruling.
    """
    gate = card.attempt.gate
    rulings = {}
    if grading := card.grading:
        for number, concern in enumerate(grading.gate.concerns, 1):
            rulings[concern] = ruling_on(number, grading.turns)
    concerns = enumerate(gate.concerns if gate else (), 1)
    return [RuledConcern(number, each, rulings.get(each)) for number, each in concerns]


def ruling_on(number: int, turns: Sequence[e.TurnFinished]) -> Ruling | None:
    """Return the ruling of grading turns on one concern, or None if they leave it open.

    It stands if any turn says so. It is cleared only if everyone who graded has cleared it.
    """
    given = {(each.turn.chair, (each.said.concerns or {}).get(number)) for each in turns}
    if any(ruling == "stands" for _, ruling in given):
        return "stands"
    if given and all((chair, "cleared") in given for chair, _ in given):
        return "cleared"
    return None


def grader_notes(card: Card) -> list[str]:
    """Return the `NOTE` lines from the grading of the card's work as it stands, each once.

    Those from before it came back from the landing queue come first.
    """
    turns = card.grading.turns if card.grading else ()
    notes = [note for each in turns for note in each.said.notes or ()]
    return list(dict.fromkeys(notes_before_return(card) + notes))


def concerns_to_clear(card: Card, settings: Settings) -> list[RuledConcern]:
    """Return the concerns that must be cleared before the card lands.

    There are none if the settings only report them, or if a person asked for this very change.
    """
    if settings.concerns == "note" or card.attempt.is_approved or card.is_plain_revert:
        return []
    return ruled_concerns(card)


def name_concerns(concerns: Sequence[RuledConcern]) -> str:
    """Return these concerns on one line, each with its number and its text."""
    named = (f"concern {each.number} ({each.concern.text.removesuffix('.')})" for each in concerns)
    return one_line(", ".join(named), MAX_NAMED_CHARACTERS)
