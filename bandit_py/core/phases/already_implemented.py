"""The stricter rules for a phase that is implemented already, and so has no change to judge."""

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import Reply
from bandit_py.core.config.settings import Settings


def is_found_done(card: Card) -> bool:
    """Tell whether the card came from a phase and its gate found that nothing was changed."""
    return bool(card.spec.origin and card.attempt.gate and card.attempt.gate.empty)


def covers_each_task(card: Card, said: Reply) -> bool:
    """Tell whether a grading reply says enough to count.

    Any reply does, except a pass of an unchanged phase that does not call every criterion met.
    """
    if said.verdict != "pass" or not is_found_done(card):
        return True
    return all(map((said.criteria or {}).get, range(1, len(card.spec.accept) + 1)))


def red_checks(card: Card, settings: Settings) -> list[str]:
    """Return the names of the required checks that are red on a phase that changed nothing.

    The gate excuses what is red on the base too, and with no change that is everything.
    """
    gate = card.attempt.gate
    if not (gate and is_found_done(card)):
        return []
    green = {run.name: run.green for run in gate.runs if run.side == "candidate"}
    required = [check.name for check in settings.checks if check.required]
    return [name for name in required if not green.get(name, True)]
