"""Tells a provider's outage from a card's crash, when the error's words are unknown."""

from bandit_py.core import events as e
from bandit_py.core.state import State

ALIKE_SECONDS = 3600
# After so many a card's crashes count again, since a few cards may all provoke the same error.
MAX_EXCUSED_CRASHES = 12


def blame_provider(state: State, event: e.Event, now: float) -> e.Event:
    """Return the event, with a crash made a `server` fault if another card has just failed alike.

    It is applied before the event is logged, since a card is folded from its own events alone.
    """
    if not (isinstance(event, e.StepFailed) and event.fault.kind == "crash"):
        return event
    earlier = [failure.fault for failure in state.cards[event.card].counters.failures]
    excused = [fault for fault in earlier if fault.kind == "server" and fault.fingerprint]
    if len(excused) >= MAX_EXCUSED_CRASHES:
        return event
    for card in state.open_cards():
        latest = card.counters.failures[-1] if card.counters.failures else None
        if latest and now - latest.time <= ALIKE_SECONDS and _are_alike(event, latest):
            message = f"Card {card.id} failed alike, so the provider is the likely cause: "
            fault = event.fault.with_kind("server").with_message(message + event.fault.message)
            return event.with_fault(fault)
    return event


def _are_alike(one: e.StepFailed, other: e.StepFailed) -> bool:
    """Tell whether the turns of two cards failed on the same seat with the same unknown words."""
    if one.card == other.card or not (one.turn and other.turn and one.fault.fingerprint):
        return False
    return one.turn.seat == other.turn.seat and one.fault.fingerprint == other.fault.fingerprint
