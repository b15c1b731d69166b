"""The rules for an actor's `QUESTION`: when it is put to a person, and what they answered."""

from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start, hold_for_retry

MAX_QUESTIONS = 3


@dataclass(frozen=True)
class AskedQuestion:
    """A question that was put to a person."""

    text: str
    answer: str | None  # None: they have not answered, or sent the card back without an answer.


def open_question(card: Card) -> str | None:
    """Return the question whose answer the card waits for, if any."""
    if card.hold and card.hold.code == "question":
        return card.hold.subject
    return None


def asked_questions(card: Card) -> list[AskedQuestion]:
    """Return the card's questions with their answers, oldest first."""
    answers = {retry.question: retry.note for retry in card.history(e.CardRetried)}
    holds = (hold for hold in card.history(e.CardHeld) if hold.code == "question")
    return [
        AskedQuestion(hold.subject, answers.get(hold.subject)) for hold in holds if hold.subject
    ]


def may_ask(card: Card) -> bool:
    """Tell whether the card has a question left. A retry that is no answer gives it fresh ones."""
    retries = (retry.seq for retry in card.history(e.CardRetried) if not retry.question)
    since = max(retries, default=0)
    holds = [hold for hold in card.history(e.CardHeld) if hold.seq > since]
    return sum(hold.code == "question" for hold in holds) < MAX_QUESTIONS


def after_question(card: Card, question: str) -> Start | e.CardHeld:
    """Return the hold that puts the question to a person, unless it is a repeat or one too many.

    Then the actor gets one more turn to decide by itself, and has failed if it asks again.
    """
    is_repeat = any(_wording(each.text) == _wording(question) for each in asked_questions(card))
    if not is_repeat and may_ask(card):
        return hold_for_answer(card.id, f"The actor asks: {question}", question)
    if sum(bool(turn.said.question) for turn in card.dialogue.turns) < 2:
        return Start(card.id, "work", card.actor)
    reason = f"The actor was told to decide by itself, and still asks: {question}"
    return hold_for_retry(card, reason, code="actor_blocked")


def hold_for_answer(number: int, reason: str, question: str, is_choice: bool = False) -> e.CardHeld:
    """Return a hold that `factory answer` ends. After a plain retry the actor decides by itself."""
    answer = "NUMBER" if is_choice else '"TEXT"'
    return e.CardHeld(
        card=number,
        reason=reason,
        command=f"factory answer {number} {answer}",
        code="question",
        subject=question,
        resumable=True,
    )


def _wording(question: str) -> list[str]:
    """Return a question's words, without the case and the spacing that a repeat may change."""
    return question.casefold().split()
