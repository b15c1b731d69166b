"""Decides when an attempt has ended, and whether another one is worth its cost."""

from bandit_py.core import events as e
from bandit_py.core.attempts.state import GREEN_OUTCOMES
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Land, Move, Start
from bandit_py.core.config.settings import Settings
from bandit_py.core.schedule.budgets import card_overrun

AUTO_ATTEMPTS = 2
SURE_CONFIDENCE = 0.7
_OUTCOME_OF_HOLD: dict[e.HoldCode | None, e.AttemptOutcome] = {
    "landing_approval": "passed",
    "guarded_files": "held",
    "lasting_checks": "held",
    "own_files": "held",
    "unclear_verdict": "held",
    "unproven": "held",
    "actor_blocked": "failed",
    "agent_crashed": "failed",
    "examiner_tests": "failed",
    "no_change": "failed",
    "rounds_spent": "failed",
}


def end_of_attempt(card: Card, settings: Settings, move: Move) -> e.CardEvent | None:
    """Return the event that ends the attempt in place of its next `move`, or None to make it.

    An attempt ends where a card with no other would land, wait for approval or give up.
    """
    if not is_one_of_several(card, settings):
        return None
    attempts = card.attempts
    outcome = _outcome(card, settings, move)
    if outcome is None:
        return None
    is_proven = outcome in GREEN_OUTCOMES and card.evidence == "proven"
    if is_proven and attempts.ended:
        reason = "Your own check proves it, so no other attempt was needed."
        return e.AttemptChosen(card=card.id, number=attempts.number, by="factory", reason=reason)
    goes_on = not is_proven and _wants_another(card, settings, outcome)
    has_choice = attempts.candidates or (attempts.ended and outcome in GREEN_OUTCOMES)
    if not (goes_on or has_choice):
        return None
    return e.AttemptEnded(
        card=card.id,
        number=attempts.number,
        outcome=outcome,
        reason=_why_not_passed(card, move, outcome),
        next=max([attempts.number, *attempts.ended]) + 1 if goes_on else None,
    )


def is_one_of_several(card: Card, settings: Settings) -> bool:
    """Tell whether an attempt is under way that has had others before it, or may get some."""
    attempts = card.attempts
    if attempts.stage != "working":
        return False
    return bool(attempts.ended) or attempt_limit(card, settings) > 1


def attempt_limit(card: Card, settings: Settings) -> int:
    """Return the most attempts that the card may get. Tests cannot rank documents or reverts."""
    if card.spec.outputs or card.spec.reverts:
        return 1
    wanted = card.spec.attempts or settings.attempts
    return AUTO_ATTEMPTS if wanted == "auto" else wanted


def _outcome(card: Card, settings: Settings, move: Move) -> e.AttemptOutcome | None:
    """Return how the attempt has ended if `move` is what comes next, or None if it goes on."""
    match move:
        case Land():
            return "passed"
        case e.CardHeld():
            return _OUTCOME_OF_HOLD.get(move.code)
        case Start(step="route") | Start(step="consult", occasion="last"):
            return "failed"
        case Start(role=str()) if card_overrun(card, settings):
            return "stopped"
    return None


def _wants_another(card: Card, settings: Settings, outcome: e.AttemptOutcome) -> bool:
    """Tell whether the card gets a further attempt. Its likely cost must fit the budget."""
    ended = card.attempts.ended.values()
    if 1 + sum(not each.is_outdated for each in ended) >= attempt_limit(card, settings):
        return False
    if (card.spec.attempts or settings.attempts) == "auto" and not _is_in_doubt(card, outcome):
        return False
    # One more attempt is expected to cost the average of those so far.
    growth = 1 + 1 / (1 + len(ended))
    expected = (
        ((card.charged.cost_usd or 0) * growth, settings.card_budget_usd),
        (card.charged.tokens * growth, settings.card_budget_tokens),
    )
    return all(budget is None or spent <= budget for spent, budget in expected)


def _is_in_doubt(card: Card, outcome: e.AttemptOutcome) -> bool:
    """Tell whether a green attempt ended with weak evidence, a concern or an unsure grader."""
    gate = card.attempt.gate
    if gate is None or outcome not in GREEN_OUTCOMES:
        return False
    replies = [turn.said for turn in card.grading.turns] if card.grading else []
    verdicts = [said for said in replies if said.sound_verdict]
    is_sure = verdicts and all(
        said.verdict == "pass" and (said.confidence is None or said.confidence >= SURE_CONFIDENCE)
        for said in verdicts
    )
    return gate.evidence in ("held", "none") or bool(gate.concerns) or not is_sure


def _why_not_passed(card: Card, move: Move, outcome: e.AttemptOutcome) -> str | None:
    """Return a sentence on why the attempt could not land by itself, or None if it could."""
    if outcome == "passed":
        return None
    if isinstance(move, e.CardHeld):
        return move.reason
    if outcome == "stopped":
        return "The card's budget was spent."
    gate = card.attempt.gate
    return f"Its gate was red: {gate.cause}." if gate and gate.cause else "It failed its grading."
