"""Decides how a card gets from its ended attempts to the one that it goes on with."""

from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import is_just_approved
from bandit_py.core.attempts.describe import describe_dispute
from bandit_py.core.attempts.question import answer_to_dispute, read_choice
from bandit_py.core.attempts.ranking import in_dispute, ranking, why_best
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import MAX_ASKS
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.questions import hold_for_answer


def choosing_move(card: Card) -> Start | e.CardEvent | None:
    """Return the next move toward the choice of an attempt, or None while one is worked on."""
    attempts = card.attempts
    match attempts.stage:
        case "working" | "comparing" | "chosen" if attempts.ended and is_just_approved(card):
            reason = "A person approved it."
            return e.AttemptChosen(card=card.id, number=attempts.number, by="person", reason=reason)
        case "comparing":
            return _compare(card)
        case "chosen":
            return Start(card.id, "adopt")
        case "borrowing":
            return Start(card.id, "gate")
    return None


def _compare(card: Card) -> Start | e.CardEvent:
    """Return the step that runs the attempts' tests on each other, or the choice that follows."""
    attempts = card.attempts
    if len(attempts.candidates) > 1 and attempts.comparison is None:
        return Start(card.id, "compare")
    if disputed := in_dispute(attempts):
        return _after_answer(card, disputed) or _settle(card, disputed)
    ranks = ranking(attempts)
    return e.AttemptChosen(
        card=card.id, number=ranks[0].number, by="factory", reason=why_best(ranks)
    )


def _settle(card: Card, disputed: list[int]) -> Start | e.CardEvent:
    """Return the grader's turn on attempts that disagree, its choice, or the person's question."""
    replies = [turn.said for turn in card.dialogue.turns if turn.step == "settle"]
    reading = replies[-1].reading if replies else None
    if isinstance(reading, int) and reading in disputed:
        reason = "The attempts read the card differently, and the grader found its reading right."
        return e.AttemptChosen(card=card.id, number=reading, by="grader", reason=reason)
    if reading == "both":
        reason = "The grader found that the card asks for more than any attempt does, so the best "
        reason += "one got another round, with the tests that it fails."
        return e.AttemptChosen(
            card=card.id, number=disputed[0], by="grader", reason=reason, needs_round=True
        )
    if reading != "unsettled" and len(replies) < MAX_ASKS:
        return Start(card.id, "settle", "grader")
    question = describe_dispute(card.attempts, sorted(disputed), replies[-1].question)
    reason = f"The attempts read the card differently. {question}"
    return hold_for_answer(card.id, reason, question, is_choice=True)


def _after_answer(card: Card, disputed: list[int]) -> e.AttemptChosen | None:
    """Return the choice that a person's answer makes, or None if they have not been asked.

    Words beyond a number go to the actor, in one more round.
    """
    answer = answer_to_dispute(card)
    if answer is None:
        return None
    number, words = read_choice(answer.note or "")
    if number in card.attempts.ended:
        reason = "The attempts read the card differently, and a person chose its reading."
        return e.AttemptChosen(
            card=card.id, number=number, by="person", reason=reason, needs_round=bool(words)
        )
    reason = f"A person's answer named no attempt. {why_best(ranking(card.attempts))}"
    return e.AttemptChosen(
        card=card.id, number=disputed[0], by="factory", reason=reason, needs_round=bool(answer.note)
    )
