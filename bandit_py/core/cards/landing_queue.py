"""The landing queue of one target: stack, gate the stack, move the branch."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start, Stop, hold_for_repair, hold_for_retry, hold_for_strike
from bandit_py.core.events.results import Stack
from bandit_py.core.pull_requests.rules import hold_for_merge
from bandit_py.core.state import State
from bandit_py.core.text import list_some

MAX_RETURNS = 3
MAX_MISSES = 20
DRAIN_PATIENCE_SECONDS = 10  # How long `--drain` stays for the user's git operation to end.


def next_landing(queue: list[Card], tip: str | None) -> Iterator[Start | Stop | e.CardEvent]:
    """Each card is gated on top of those ahead of it, on the bet that they will land.

    A card that fails on such a bet only steps aside: it is judged once the ones ahead are settled.
    `tip` is the latest commit that the factory landed on this target.
    """
    ahead: str | None = None
    for card in queue:
        stack = (
            card.landing.stack
            if card.landing.stack and _stands_on(card.landing.stack, ahead, tip)
            else None
        )
        if card.step and card.step.step != "recheck" and stack is None:
            return
        if stack is None:
            yield Stop(card.step.token) if card.step else _restack(card, ahead)
            return
        if stack.is_pushed:
            yield hold_for_merge(card)
            return
        if cause := _misfit(card, stack):
            if ahead is None:
                yield _send_back(card, cause)
                return
            continue
        if card.step is None and not (stack.gated or card.landing.recheck):
            yield Start(card.id, "recheck")
        elif card.step is None and ahead is None:
            yield Start(card.id, "land")
        ahead = stack.commit


def deferred_cards(state: State) -> list[Card]:
    return [card for card in state.open_cards() if card.landing.deferral]


def is_wait_recent(cards: list[Card], now: float) -> bool:
    began = (card.landing.deferral.time for card in cards if card.landing.deferral)
    return any(moment <= now < moment + DRAIN_PATIENCE_SECONDS for moment in began)


def _stands_on(stack: Stack, ahead: str | None, tip: str | None) -> bool:
    return stack.parent == ahead if ahead else not stack.speculative or stack.parent == tip


def _restack(card: Card, ahead: str | None) -> Start | e.CardHeld:
    if card.landing.obstacle:
        return hold_for_repair(card, card.landing.obstacle)
    if card.counters.misses >= MAX_MISSES:
        return hold_for_repair(
            card, f"{card.spec.onto} moved {card.counters.misses} times while it landed."
        )
    return Start(card.id, "stack", on=ahead)


def _misfit(card: Card, stack: Stack) -> str | None:
    if stack.conflicts:
        return (
            f"it conflicts with newer commits on {card.spec.onto} in {list_some(stack.conflicts)}"
        )
    if stack.push and stack.push.is_behind:
        return "somebody else has pushed to its pull request"
    if card.landing.recheck and card.landing.recheck.cause:
        return f"on top of {card.spec.onto} as it is now, {card.landing.recheck.cause}"
    return None


def _send_back(card: Card, cause: str) -> e.CardEvent:
    is_red = card.landing.recheck is not None
    if (
        is_red
        and card.attempt.exam
        and card.attempt.work
        and card.landing.stack
        and card.landing.stack.parent == card.attempt.work.base
    ):
        return hold_for_strike(card, f"With the examiner's tests added, {cause}.")
    if card.counters.returns >= MAX_RETURNS:
        return hold_for_retry(
            card, f"It went back to the actor {card.counters.returns} times, and {cause}."
        )
    return e.CardReturned(card=card.id, cause=cause, gate=card.landing.recheck)
