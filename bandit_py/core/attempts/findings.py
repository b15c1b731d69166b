"""Says in a few words that a card had several attempts, wherever the card is told of."""

from bandit_py.core import events as e
from bandit_py.core.attempts.ending import is_one_of_several
from bandit_py.core.attempts.views import attempt_numbers
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.findings import Finding, finding
from bandit_py.core.text import list_some


def attempt_findings(card: Card) -> list[Finding]:
    """Return which attempt the card's work is and why, and what the others' tests say of it."""
    attempts = card.attempts
    total = len(attempt_numbers(card))
    if not total or _is_further_work(card):
        return []
    choice = attempts.choice
    shown = f"The work shown is attempt {attempts.number} of {total}"
    if choice is None:
        return [finding("Attempts", f"{shown}. None is chosen yet.")]
    if choice.number != attempts.number:
        return [finding("Attempts", f"{shown}. Attempt {choice.number} is to take its place.")]
    found = [finding("Attempts", f"Attempt {choice.number} of {total} was chosen. {choice.reason}")]
    if failed := failed_tests_of_others(card):
        text = f"It fails tests of other attempts: {list_some(failed)}"
        found.append(finding("Fails", text, is_warning=True))
    if attempts.borrowed:
        text = f"It has tests of other attempts: {list_some(attempts.borrowed)}"
        found.append(finding("Borrowed", text))
    return found


def failed_tests_of_others(card: Card) -> list[str]:
    """Return the others' tests that the chosen attempt fails, unless it was reworked since."""
    attempts = card.attempts
    if not (attempts.choice and card.attempt.work_turn) or is_reworked(card):
        return []
    runs = (run for run in attempts.runs if run.code_of == attempts.number)
    return [f"{each.test} (attempt {run.tests_of})" for run in runs for each in run.failed]


def is_reworked(card: Card) -> bool:
    """Tell whether the card's present attempt has had a round since the attempts were compared."""
    comparison = card.attempts.comparison
    turn = card.attempt.work_turn
    return bool(comparison and turn and turn.seq > comparison.seq)


def running_attempt(card: Card, settings: Settings) -> str | None:
    """Return words such as `attempt 2` while one of several attempts is worked on."""
    return f"attempt {card.attempts.number}" if is_one_of_several(card, settings) else None


def _is_further_work(card: Card) -> bool:
    """Tell whether the chosen attempt has landed, and the card was then opened for more."""
    chosen_at = card.attempts.choice.seq if card.attempts.choice else 0
    landings = [each.seq for each in card.history(e.CardLanded) if each.seq > chosen_at]
    return bool(landings) and any(each.seq > landings[0] for each in card.history(e.CardRetried))
