"""Makes a card of a follow-up, or dismisses it."""

from bandit_py.actions.steer.follow_ups import accept_follow_up, dismiss_follow_up
from bandit_py.core.text import one_line
from bandit_py.web.routing import CARD, Outcome, Visit, action

FOLLOW_UP = CARD + "/follow-ups/{follow_up:[0-9]{1,9}}"


def accept(visit: Visit) -> Outcome:
    """Make a card of the follow-up."""
    card = accept_follow_up(visit.factory, visit.number, int(visit.fields["follow_up"]))
    return Outcome(f"Added card {card.id}: {one_line(card.spec.title)}")


def dismiss(visit: Visit) -> Outcome:
    """Dismiss the follow-up."""
    follow_up = dismiss_follow_up(visit.factory, visit.number, int(visit.fields["follow_up"]))
    return Outcome(f"Dismissed follow-up {follow_up.name}: {one_line(follow_up.title)}")


ROUTES = (action(FOLLOW_UP, accept), action(FOLLOW_UP + "/dismiss", dismiss))
