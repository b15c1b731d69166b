"""A phase may be implemented already. With no change to judge, it takes more to call it done."""

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import Reply
from bandit_py.core.config.settings import Settings


def is_found_done(card: Card) -> bool:
    return bool(card.spec.origin and card.attempt.gate and card.attempt.gate.empty)


def covers_each_task(card: Card, said: Reply) -> bool:
    if said.verdict != "pass" or not is_found_done(card):
        return True
    return all(map((said.criteria or {}).get, range(1, len(card.spec.accept) + 1)))


def red_checks(card: Card, settings: Settings) -> list[str]:
    """The gate excuses what is red on the base too, and here that is everything."""
    runs = card.attempt.gate.runs if card.attempt.gate and is_found_done(card) else ()
    green = {run.name: run.green for run in runs if run.side == "candidate"}
    return [c.name for c in settings.checks if c.required and not green.get(c.name, True)]
