"""Finds the cards before and after one card, in the order in which the inbox lists them."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.report import report


def review_neighbours(factory: Factory, number: int) -> tuple[int | None, int | None]:
    """Return the previous and the next card to review. After any other card comes the first."""
    story = report(factory)
    order = [entry.id for entry in (*story.needs_you, *story.landed)]
    place = order.index(number) if number in order else -1
    previous = order[place - 1] if place > 0 else None
    return previous, next(iter(order[place + 1 :]), None)
