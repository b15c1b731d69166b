"""Combines the verdicts of the grader, or of two reviewers, and notices repeated failures."""

from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import RuledConcern, concerns_to_clear, name_concerns, ruling_on
from bandit_py.core.cards.consult import MAX_ASKS
from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.cards.moves import Start, hold_for_approval
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.test_changes import review_test_change
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import CheckRun
from bandit_py.core.phases.already_implemented import covers_each_task

OVERRULING_CONFIDENCE = 0.5


def weigh_verdicts(card: Card, settings: Settings) -> Literal["pass", "fail"] | Start | e.CardHeld:
    """Combine the grading replies into "pass" or "fail", or return the turn or hold that is due.

    A concern that stands fails the work, and a pass counts only if every concern is cleared.
    After an unreadable reply the grader is asked again, and once more after a pass that is silent
    on a concern. That never costs the actor a round. Reviewers rule on a test change first.
    """
    if review := review_test_change(card, settings):
        return review
    role = grading_role(card, settings)
    has_reviewers = role == "reviewer"
    gradings = [t for t in card.dialogue.turns if t.step == "grade" and t.turn.occasion is None]
    concerns = concerns_to_clear(card, settings)
    answers = []
    for chair in range(2 if has_reviewers else 1):
        turns = [grading for grading in gradings if grading.turn.chair == chair]
        usable = _verdicts_that_count(card, turns)
        asks_again = _owes_ruling(card, turns, concerns) if usable else len(turns) < MAX_ASKS
        if asks_again:
            return Start(card.id, "grade", role, chair=chair)
        answers.append(usable[-1] if usable else None)
    if any(each.ruling == "stands" for each in concerns):
        return "fail"
    outcome = _weigh_reviewers(card, answers) if has_reviewers else _weigh_grader(card, answers[0])
    if outcome == "pass" and (left := [each for each in concerns if each.ruling is None]):
        reason = f"Grading gave no ruling on {name_concerns(left)}."
        return hold_for_approval(card, reason, code="unclear_verdict")
    return outcome


def _verdicts_that_count(card: Card, turns: list[e.TurnFinished]) -> list[Reply]:
    """Return those of one grader's replies that give a usable verdict, oldest first."""
    replies = (each.said for each in turns)
    return [said for said in replies if said.sound_verdict and covers_each_task(card, said)]


def _owes_ruling(card: Card, turns: list[e.TurnFinished], concerns: list[RuledConcern]) -> bool:
    """Tell whether one grader has just given its first verdict: a pass that leaves a concern open.

    If it lets another concern stand, the work has failed and nothing is owed.
    """
    if _verdicts_that_count(card, turns[:-1]) or turns[-1].said.sound_verdict != "pass":
        return False
    rulings = {ruling_on(each.number, turns) for each in concerns}
    return None in rulings and "stands" not in rulings


def grading_role(card: Card, settings: Settings) -> str:
    """Return "reviewer" if the settings or the card ask for two reviewers, else "grader"."""
    return "reviewer" if settings.reviewers or card.spec.reviewers else "grader"


def fails_alike(card: Card) -> bool:
    """Tell whether the card's last two rounds ended on the same failures."""
    failures = _failures_by_round(card)
    if card.counters.tries < 2 or len(failures) < 2:
        return False
    return failures[-1] is not None and failures[-1] == failures[-2]


def _failures_by_round(card: Card) -> list[object]:
    """Return for each round a value that is equal for rounds that failed alike, or None."""
    failures: list[object] = []
    for event in without_other_attempts(card).events:
        match event:
            case e.TurnFinished(step="work"):
                failures.append(None)
            case e.GateFinished(step="gate", result=gate) if failures:
                reds = set(map(_failure_key, gate.red_runs))
                failures[-1] = (gate.cause, reds) if gate.cause else None
            case e.TurnFinished(step="grade", said=said) if failures:
                unmet = [number for number, met in (said.criteria or {}).items() if not met]
                failures[-1] = unmet if unmet else event.turn.reply
    return failures


def _failure_key(run: CheckRun) -> object:
    """Return a value that is equal for two red runs of a check that failed in the same way."""
    if run.failures:
        return tuple((each.test, failure_fingerprint(each.message)) for each in run.failures)
    return run.gist or run.output


def _weigh_grader(card: Card, said: Reply | None) -> Literal["pass", "fail"] | e.CardHeld:
    """Return the result of a single grader's reply, or a hold if it settles nothing.

    Work that the checks prove passes unless the grader fails it with enough confidence.
    """
    verdict = said.sound_verdict if said else None
    is_proven = card.evidence == "proven"
    is_doubtful = said and said.confidence is not None and said.confidence < OVERRULING_CONFIDENCE
    if verdict == "fail" and not (is_proven and is_doubtful):
        return "fail"
    if verdict == "pass" or is_proven:
        return "pass"
    doubt = "is uncertain" if verdict else "gave no readable verdict"
    reason = f"The grader {doubt}, and the checks alone do not prove it."
    return hold_for_approval(card, reason, code="unclear_verdict")


def _weigh_reviewers(
    card: Card, answers: list[Reply | None]
) -> Literal["pass", "fail"] | e.CardHeld:
    """Return the verdict on which two reviewers agree, or else a hold.

    For work that the checks prove, a missing verdict counts as a pass.
    """
    verdicts = [said.sound_verdict if said else None for said in answers]
    if verdicts == ["fail", "fail"]:
        return "fail"
    if verdicts == ["pass", "pass"]:
        return "pass"
    if card.evidence == "proven" and set(verdicts) <= {"pass", None}:
        return "pass"
    given = " and ".join(verdict or "no verdict" for verdict in verdicts)
    reason = f"The reviewers do not both pass it: {given}."
    return hold_for_approval(card, reason, code="unclear_verdict")
