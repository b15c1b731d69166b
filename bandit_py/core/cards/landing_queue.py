"""The rules of one target's landing queue: stack a card, gate the stack, move the branch.

A card's stack is its change as one commit, on top of the target or of the card ahead of it.
"""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.batches import Sharing, Stacked, next_batches, own_recheck
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start, Stop, hold_for_repair
from bandit_py.core.cards.returns import SendBack, conflicts_with_target
from bandit_py.core.events.results import Stack
from bandit_py.core.pull_requests.rules import hold_for_merge
from bandit_py.core.state import State
from bandit_py.core.text import list_some

MAX_MISSES = 20
DRAIN_PATIENCE_SECONDS = 10  # How long `--drain` stays for the user's git operation to end.


def next_landing(
    queue: list[Card], tip: str | None, sharing: Sharing
) -> Iterator[Start | Stop | SendBack | e.CardEvent]:
    """Yield the next moves for the cards that wait to land on one target, in their order.

    Each card is stacked on those ahead of it, on the assumption that they will land. A card that
    fails there only steps aside: it is judged once the ones ahead are settled.
    `tip` is the latest commit that the factory landed on this target.
    """
    stacked: list[Stacked] = []
    is_stacking = False
    for card in queue:
        ahead = stacked[-1].stack.commit if stacked else None
        stack = card.landing.stack
        if stack is None or not _has_right_parent(stack, ahead, tip):
            is_stacking = not card.backoff
            if card.step is None:
                yield _restack(card, ahead)
            elif card.step.step == "recheck":
                yield Stop(card.step.token)
            break
        if stack.is_pushed:
            yield hold_for_merge(card)
            break
        cause = _why_it_cannot_land(card, stack)
        if cause is None:
            stacked.append(Stacked(card, stack))
        elif ahead is None or conflicts_with_target(card, queue):
            yield SendBack(card, stack, cause)
            break
    yield from next_batches(stacked, sharing, is_stacking)


def deferred_cards(state: State) -> list[Card]:
    """Return the cards whose landing waits for the user's git operation or uncommitted files."""
    return [card for card in state.open_cards() if card.landing.deferral or files_in_the_way(card)]


def files_in_the_way(card: Card) -> tuple[str, ...]:
    """Return the user's uncommitted files for which the card is held, if it lands without them."""
    if not (card.hold and card.hold.code == "landing_blocked" and card.attempt.gate):
        return ()
    misses = card.history(e.LandingMissed)
    return misses[-1].files if misses and card.counters.misses < MAX_MISSES else ()


def is_deferral_recent(cards: list[Card], now: float) -> bool:
    """Tell whether any card's landing was deferred so lately that `--drain` still waits."""
    began = (card.landing.deferral.time for card in cards if card.landing.deferral)
    return any(moment <= now < moment + DRAIN_PATIENCE_SECONDS for moment in began)


def _has_right_parent(stack: Stack, ahead: str | None, tip: str | None) -> bool:
    """Tell whether a stack is still on top of the stack `ahead`, or with none, of the target."""
    if ahead:
        return stack.parent == ahead
    return not stack.speculative or stack.parent == tip


def _restack(card: Card, ahead: str | None) -> Start | e.CardHeld:
    """Return the step that stacks the card on `ahead`, or a hold if its target cannot be moved."""
    if card.landing.obstacle:
        return hold_for_repair(card, card.landing.obstacle, code="landing_blocked")
    if card.counters.misses >= MAX_MISSES:
        reason = f"{card.spec.onto} moved {card.counters.misses} times while it landed."
        return hold_for_repair(card, reason, code="landing_blocked")
    return Start(card.id, "stack", on=ahead)


def _why_it_cannot_land(card: Card, stack: Stack) -> str | None:
    """Return what is wrong with a stack (a conflict, another's push, a red gate), or None."""
    target = card.spec.onto
    if stack.conflicts:
        return f"it conflicts with newer commits on {target} in {list_some(stack.conflicts)}"
    if stack.push and stack.push.is_behind:
        return "somebody else has pushed to its pull request"
    recheck = own_recheck(card)
    if recheck and recheck.refused_by_hook:
        return recheck.cause
    if recheck and recheck.cause:
        return f"on top of {target} as it is now, {recheck.cause}"
    return None
