"""The forms that act on a card or on the daemon. `card_actions.html` draws them."""

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.steer import pause_stop
from bandit_py.actions.steer.answer import answer
from bandit_py.actions.steer.approve import ShownForApproval, approve, work_to_approve
from bandit_py.actions.steer.cancel import cancel
from bandit_py.actions.steer.choose import choose
from bandit_py.actions.steer.retry import retry
from bandit_py.actions.steer.revert import add_revert, describe_dependents
from bandit_py.actions.steer.strike import strike
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import list_some
from bandit_py.web.routing import ATTEMPT, CARD, NO_DAEMON, Outcome, Visit, action


def approve_card(visit: Visit) -> Outcome:
    """Approve the hold and the commit that the page showed, and nothing else."""
    card = _card_as_shown(visit)
    commit = visit.fields.get("commit", work_to_approve(card))
    shown = ShownForApproval(commit, _hold_number(card))
    return _waiting_for_daemon(visit, approve(visit.factory, card.id, shown))


def answer_card(visit: Visit) -> Outcome:
    """Answer the question that the page showed."""
    card = _card_as_shown(visit)
    answer(visit.factory, card.id, visit.fields.get("answer", ""), open_question(card))
    return _waiting_for_daemon(visit, f"Card {card.id} goes on with your answer.")


def retry_card(visit: Visit) -> Outcome:
    """Send the card back to the backlog, with the note if there is one."""
    card = _card_as_shown(visit)
    retry(visit.factory, card.id, visit.fields.get("note"), {})
    return _waiting_for_daemon(visit, f"Card {card.id} is back in the backlog.")


def strike_tests(visit: Visit) -> Outcome:
    """Remove the examiner's tests that were ticked."""
    card = _card_as_shown(visit)
    paths = [test.path for test in card.attempt.exam or ()]
    ticked = [path for index, path in enumerate(paths) if f"test-{index}" in visit.fields]
    if not ticked:
        raise FactoryError("No test is ticked. Tick those that the examiner got wrong.")
    struck = strike(visit.factory, card.id, ticked)
    return _waiting_for_daemon(visit, f"Struck {list_some(struck)}. The gate runs again.")


def revert_card(visit: Visit) -> Outcome:
    """Add a card that undoes this one, and warn of the cards that built on it."""
    number = visit.number
    card, dependents = add_revert(visit.factory, number, visit.fields.get("reason", ""))
    if dependents:
        visit.factory.store.warn(describe_dependents(number, dependents))
    return _waiting_for_daemon(visit, f"Card {card.id} reverts card {number}.")


def choose_attempt(visit: Visit) -> Outcome:
    """Have the card go on with the attempt in the address."""
    attempt = int(visit.fields["attempt"])
    return _waiting_for_daemon(visit, choose(visit.factory, visit.number, attempt))


def cancel_card(visit: Visit) -> Outcome:
    """Take the card off the board."""
    cancel(visit.factory, visit.number)
    return Outcome(f"Cancelled card {visit.number}. Retry, on its page, brings it back.")


def start(visit: Visit) -> Outcome:
    """Start a daemon in the background, and pass on its warnings."""
    pid, greeting = pause_stop.detach(visit.factory, ["start"])
    for line in greeting.splitlines():
        if line.startswith("Warning: "):
            visit.factory.store.warn(line.removeprefix("Warning: "))
    return Outcome(f"The daemon runs in the background (pid {pid}).")


def pause(visit: Visit) -> Outcome:
    """Pause the run."""
    pause_stop.pause(visit.factory)
    return Outcome("Paused. Running steps finish, and no new one starts.")


def resume(visit: Visit) -> Outcome:
    """End the run's pause."""
    pause_stop.resume(visit.factory)
    return Outcome("Resumed.")


def _card_as_shown(visit: Visit) -> Card:
    """Return the card, or raise if its hold is not the one that the form was drawn for."""
    card = read_card(visit.factory, visit.number)
    if visit.fields.get("hold") != str(_hold_number(card)):
        raise RefusedError(
            f"Nothing was done: card {card.id} has moved on. Reload the page, and read it again."
        )
    return card


def _hold_number(card: Card) -> int:
    """Return the `seq` of the card's hold, or 0 if it has none."""
    return card.hold.seq if card.hold else 0


def _waiting_for_daemon(visit: Visit, message: str) -> Outcome:
    """Return the outcome of an action that a daemon carries on, and say so if none runs."""
    if pause_stop.is_running(visit.factory):
        return Outcome(message)
    return Outcome(f"{message} {NO_DAEMON}")


ROUTES = (
    action(f"{CARD}/approve", approve_card),
    action(f"{CARD}/answer", answer_card),
    action(f"{CARD}/retry", retry_card),
    action(f"{CARD}/strike", strike_tests),
    action(f"{CARD}/revert", revert_card),
    action(f"{ATTEMPT}/choose", choose_attempt),
    action(f"{CARD}/cancel", cancel_card),
    action("/start", start),
    action("/pause", pause),
    action("/resume", resume),
)
