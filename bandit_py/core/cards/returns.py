"""The rules for a card that cannot land: when it goes back to the actor, and what that costs it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import hold_for_retry, hold_for_strike
from bandit_py.core.events.results import Stack
from bandit_py.core.state import State

MAX_RETURNS = 3


@dataclass(frozen=True)
class SendBack:
    """The landing queue has found that the card's stack cannot land, for this cause."""

    card: Card
    stack: Stack
    cause: str


def place_in_queue(card: Card) -> int:
    """Return the `seq` at which the card first became ready to land. It keeps that on a return."""
    came_back = card.counters.came_back
    return (came_back and came_back[0].place) or card.dialogue.last_event.seq


def conflicts_with_target(card: Card, queue: Sequence[Card]) -> bool:
    """Tell whether the card's conflict stays, whatever becomes of the cards ahead of it.

    If one of them changes the same files, the card waits for it. The actor then merges only with
    work that has landed, and needs no turn if that card fails.
    """
    has_conflicts = bool(card.landing.stack and card.landing.stack.conflicts)
    ahead = takewhile(lambda other: other is not card, queue)
    return has_conflicts and not card_in_conflict(card, ahead)


def card_in_conflict(card: Card, others: Iterable[Card]) -> Card | None:
    """Return the first of `others` that would change a file in which the card's stack conflicts."""
    if not (card.landing.stack and (files := card.landing.stack.conflicts)):
        return None
    return next((other for other in others if would_change(other, files)), None)


def would_change(card: Card, files: Collection[str]) -> bool:
    """Tell whether the card has a stack with no conflict, which may change any of these files."""
    stack = card.landing.stack
    if stack is None or stack.conflicts:
        return False
    return stack.files is None or not set(files).isdisjoint(stack.files)


def send_back(state: State, move: SendBack) -> e.CardEvent:
    """Return the event that sends a card that cannot land back to the actor, or to a person.

    A person gets it if it has come back too often, or if only the examiner's tests can be why.
    """
    card = move.card
    recheck = card.landing.recheck
    work = card.attempt.work
    is_on_its_base = work is not None and move.stack.parent == work.base
    has_red_check = recheck and not recheck.refused_by_hook
    if has_red_check and card.attempt.exam and is_on_its_base:
        reason = f"With the examiner's tests added, {move.cause}."
        return hold_for_strike(card, reason, code="examiner_tests")
    is_overtaken = not is_on_its_base and _was_overtaken(state, card)
    is_free = is_overtaken and _may_be_others_doing(state, card)
    if card.counters.returns >= MAX_RETURNS and not is_free:
        times = len(card.counters.came_back)
        reason = f"It went back to the actor {times} times, and {move.cause}."
        return hold_for_retry(card, reason, code="returned_too_often")
    return e.CardReturned(
        card=card.id,
        cause=move.cause,
        gate=recheck,
        conflicts=move.stack.conflicts,
        place=place_in_queue(card),
        is_free=is_free,
    )


def _was_overtaken(state: State, card: Card) -> bool:
    """Tell whether another card has landed on the target since the card's latest round began.

    So each free return takes a landing of its own, and their number is bounded.
    """
    steps = without_other_attempts(card).history(e.StepStarted)
    rounds = (each.seq for each in steps if each.step in ("work", "revert"))
    return state.landed_at.get(card.spec.onto, 0) > max(rounds, default=0)


def _may_be_others_doing(state: State, card: Card) -> bool:
    """Tell whether the card has a conflict, or fails a check that it has not failed by itself.

    Hooks, the examiner's tests and checks that run only at landing may fail on the card alone.
    """
    recheck = card.landing.recheck
    if recheck is None:
        return bool(card.landing.stack and card.landing.stack.conflicts)
    late_checks = {check.name for check in state.settings.checks if check.when == "landing"}
    fails_late_check = any(run.name in late_checks for run in recheck.red_runs)
    return not (recheck.refused_by_hook or recheck.exam_red or fails_late_check)
