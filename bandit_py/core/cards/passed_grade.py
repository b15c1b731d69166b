"""Finds the version of a card's work that passed its grading before the card came back."""

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.events.base import WORK_STEPS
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


def notes_before_return(card: Card) -> list[str]:
    """Return grading's notes on work that came back, unless it has since been done afresh.

    A later grading sees only what changed, or is skipped, so it does not repeat them.
    """
    kept: list[str] = []
    latest: list[str] = []  # On the work of the latest turn.
    is_outdated = False  # The next turn does more than fit the work to its target.
    for event in without_other_attempts(card).events:
        match event:
            case e.TurnFinished() if event.seq in card.discarded_results:
                continue
            case e.TurnFinished(step="grade") if event.turn.occasion is None:
                latest += event.said.notes or ()
                is_outdated = is_outdated or event.said.sound_verdict == "fail"
            case e.TurnFinished() if event.step in WORK_STEPS:
                kept = [] if is_outdated else kept
                latest = []
                is_outdated = False
            case e.CardReturned():
                kept += latest
                is_outdated = False
            case _ if isinstance(event, _NEW_DEMANDS):
                is_outdated = True
    return kept
