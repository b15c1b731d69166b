"""The rules of `work_ahead`: a card starts on top of earlier cards that only wait to land.

Such a card joins the landing queue only once they are done. The queue applies its own change to
the target as it then is, so nothing of an earlier card can land through it.
"""

from graphlib import TopologicalSorter

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.dialogue import next_step
from bandit_py.core.cards.moves import Land, Move, Start
from bandit_py.core.events.results import UnlandedWork
from bandit_py.core.schedule.prerequisites import (
    awaited,
    is_ready,
    prerequisites,
    stuck_prerequisite,
)
from bandit_py.core.state import State

MAX_UNLANDED_CARDS = 50  # Under one card. Each of its steps records them all.
# Holds of finished work that ask for something other than `factory approve`.
_WAITS_TO_LAND = ("pull_request_open", "landing_blocked")


def may_work(state: State, card: Card) -> bool:
    """Tell whether the cards that this one comes after let it take steps, other than to land."""
    if is_ready(state, card):
        return True
    return _can_build_on_earlier(state, card) and not conflict_ahead(state, card)


def _can_build_on_earlier(state: State, card: Card) -> bool:
    """Tell whether the card has unlanded prerequisites, and each of them only waits to land."""
    if not state.settings.work_ahead or card.spec.reverts or card.spec.to:
        return False
    if card.delivery.pull_request:
        return False
    earlier = [state.cards[number] for number in prerequisites(state, card.spec)]
    if not 0 < len(earlier) <= MAX_UNLANDED_CARDS:
        return False
    onto = card.spec.onto
    return all(each.spec.onto == onto and _only_waits_to_land(state, each) for each in earlier)


def unlanded_work(state: State, card: Card) -> tuple[UnlandedWork, ...]:
    """Return the work of the card's unlanded prerequisites, each after those that it needs."""
    needs = {n: awaited(state, state.cards[n].spec) for n in prerequisites(state, card.spec)}
    works = ((n, state.cards[n].attempt.work) for n in TopologicalSorter(needs).static_order())
    return tuple(UnlandedWork(card=n, base=work.base, head=work.head) for n, work in works if work)


def next_move(state: State, card: Card) -> Move | None:
    """Return what the card needs next, or None if that is to land and earlier cards have not.

    This is the only way into the landing queue. Whatever the dialogue says, work that has no green
    gate of its own commit is gated first.
    """
    move = next_step(card, state.settings, state.crew)
    if isinstance(move, Land) and not _has_green_gate(card):
        return Start(card.id, "gate")
    is_judged = isinstance(move, Land) or (isinstance(move, Start) and move.step == "grade")
    if is_judged and is_outdated(state, card):
        return Start(card.id, "gate")
    if isinstance(move, Land) and not is_ready(state, card):
        return None
    return move


def _has_green_gate(card: Card) -> bool:
    """Tell whether the card's latest gate is green, and ran on the commit that holds its work."""
    work = card.attempt.work
    gate = card.attempt.gate
    return bool(work and gate and gate.green and gate.commit == work.head)


def is_outdated(state: State, card: Card) -> bool:
    """Tell whether the card's work must be moved, since the unlanded work under it has changed.

    That would void an approval, so approved work is left to the landing queue's own check.
    """
    work = card.attempt.work
    if work is None or card.attempt.is_approved:
        return False
    held = {each.card: each.head for each in work.built_on if state.is_unfinished(each.card)}
    return held != _heads(state, prerequisites(state, card.spec))


def conflict_ahead(state: State, card: Card) -> str | None:
    """Return why the unlanded work before the card cannot be combined, if a step found that."""
    last = next((each for each in reversed(card.events) if isinstance(each, e.StepEnded)), None)
    if not (isinstance(last, e.StepFailed) and last.conflicting_work):
        return None
    return last.fault.message if last.conflicting_work == unlanded_work(state, card) else None


def is_stuck(state: State, card: Card) -> bool:
    """Tell whether the card can get no further until a person acts on an earlier one."""
    if not stuck_prerequisite(state, card):
        return False
    chain = [card, *(state.cards[number] for number in prerequisites(state, card.spec))]
    return not any(is_moving_ahead(state, each) for each in chain)


def is_moving_ahead(state: State, card: Card) -> bool:
    """Tell whether the card is being worked ahead, and has steps left before it waits to land."""
    if not (state.settings.work_ahead and card.is_active) or is_ready(state, card):
        return False
    return next_move(state, card) is not None and may_work(state, card)


def cards_behind(state: State, card: Card) -> list[Card]:
    """Return the open cards that come after this one, directly or through others."""
    return [each for each in state.open_cards() if card.id in prerequisites(state, each.spec)]


def _heads(state: State, numbers: list[int]) -> dict[int, str]:
    """Return the latest commit of each of these cards that has any work."""
    works = ((number, state.cards[number].attempt.work) for number in numbers)
    return {number: work.head for number, work in works if work}


def _only_waits_to_land(state: State, card: Card) -> bool:
    """Tell whether the card's work is green and judged, and fit for a later card to start on."""
    work = card.attempt.work
    gate = card.attempt.gate
    if not (work and gate and gate.green) or card.spec.outputs or card.spec.to:
        return False
    if gate.own_files:
        return False  # Later cards are to run under the config that it changes.
    if card.hold:
        is_graded = card.grading is not None and not card.dialogue.skill_call
        return (card.hold.awaits_approval and is_graded) or card.hold.code in _WAITS_TO_LAND
    # Any other card that is about to land has waited for nobody, and is done in a moment.
    has_waited = bool(work.built_on) or card.attempt.is_approved
    if not (card.is_active and has_waited):
        return False
    held = {each.card: each.head for each in work.built_on}
    is_current = _heads(state, awaited(state, card.spec)).items() <= held.items()
    is_finished = isinstance(next_step(card, state.settings, state.crew), Land)
    return is_finished and (is_current or card.attempt.is_approved)
