"""Sentences on a card's attempts."""

from bandit_py.core import events as e
from bandit_py.core.attempts.ranking import failures
from bandit_py.core.attempts.state import Attempts
from bandit_py.core.text import count, list_some, one_line

MAX_QUOTED_CHARACTERS = 300


def describe_attempt_event(event: e.CardEvent) -> str | None:
    """Return one line on an event about a card's attempts, or None for any other event."""
    match event:
        case e.AttemptEnded():
            follows = f"; attempt {event.next} starts" if event.next else ""
            return f"attempt {event.number} set aside, {event.outcome}{follows}"
        case e.AttemptsCompared():
            passed = sum(len(run.passed) for run in event.runs)
            failed = sum(len(run.failed) for run in event.runs)
            return f"on each other's code, {count(passed, 'test')} passed and {failed} failed"
        case e.AttemptChosen():
            return f"attempt {event.number} chosen: {event.reason}"
        case e.AttemptAdopted() if event.borrowed:
            tests = list_some(event.borrowed)
            return f"attempt {event.number} is tried with other attempts' tests: {tests}"
        case e.AttemptAdopted():
            return f"attempt {event.number} is now the card's work"
    return None


def describe_dispute(attempts: Attempts, disputed: list[int], difference: str | None) -> str:
    """Return the question of which reading is meant, with one option for each attempt.

    `difference` is the grader's wording of the question. The options state only what was run.
    """
    lines = [difference or "Which attempt does what you meant?"]
    for number in disputed:
        rival = next(other for other in disputed if failures(attempts, number, other))
        failure = failures(attempts, number, rival)[0]
        message = one_line(failure.message.strip().partition("\n")[0], MAX_QUOTED_CHARACTERS)
        outcome = f"fails on attempt {rival}" + (f" ({message})" if message else "")
        turn = attempts.ended[number].attempt.work_turn
        claim = turn and (turn.said.commit_message or turn.said.summary)
        says = f"{one_line(claim, MAX_QUOTED_CHARACTERS).removesuffix('.')}. " if claim else ""
        lines.append(f"{number}. {says}Its test {failure.test} {outcome}.")
    return "\n".join(lines)
