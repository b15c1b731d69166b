"""Finds the version of a card's work that passed its grading before the card came back."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import GateResult

# After each of these, the card may ask for something that the grader has not judged.
_NEW_DEMANDS = (e.CardEdited, e.CardRetried, e.MessageSent, e.PullRequestReturned, e.CardLanded)


def passed_before_return(card: Card) -> GateResult | None:
    """Return the gate's result for the work that every grader passed, if that pass still holds."""
    passed = None
    gate = None
    verdicts: dict[int, str | None] = {}  # On `gate`, by the grader's chair.
    for event in card.events:
        match event:
            case e.GateFinished(step="gate"):
                if set(verdicts.values()) - {"pass"}:
                    passed = None
                gate = event.result
                verdicts = {}
            case e.TurnFinished(step="grade") if event.turn.occasion is None:
                is_wanted = event.seq not in card.discarded_results
                verdicts[event.turn.chair] = event.said.sound_verdict if is_wanted else None
            case e.CardReturned() if set(verdicts.values()) == {"pass"}:
                passed = gate
            case _ if isinstance(event, _NEW_DEMANDS):
                passed = None
                gate = None
    return passed
