"""What the ledger means for the schedule."""

from collections.abc import Callable, Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.ledger.state import FROZEN_AFTER_LONE_GAINS, Ledger

FROZEN_HOLD = "Its lever is frozen"


def alarms(ledger: Ledger, cards: list[Card]) -> Iterator[e.Event]:
    """The Goodhart monitor, and the cards that it stops."""
    for name, bet in ledger.levers.items():
        if bet.lone_gains >= FROZEN_AFTER_LONE_GAINS and not bet.frozen:
            reason = (
                f"{bet.lever.measure} got better {bet.lone_gains} times, and no independent "
                "measure followed, so it may be gamed"
            )
            yield e.LeverFrozen(name=name, reason=reason)
    for card in filter(_is_unstarted, cards):
        if (own := ledger.levers.get(card.spec.lever or "")) and own.frozen:
            yield e.CardHeld(
                card=card.id,
                code="lever_frozen",
                reason=f"{FROZEN_HOLD}: {own.frozen}.",
                command=f"factory lever thaw {own.lever.name}",
                resumable=True,
            )


def wants_draw(ledger: Ledger, cards: list[Card]) -> bool:
    waiting = {card.spec.lever for card in cards if _is_unstarted(card)} & ledger.levers.keys()
    return len(waiting) > 1 and ledger.phase == "governor" and not waiting <= ledger.draws.keys()


def by_draws(ledger: Ledger, cards: list[Card]) -> list[Card]:
    """Within a priority, lever cards swap places among themselves, and a dead lever's go last."""
    if ledger.draws:
        cards = _reorder(cards, lambda lever: ledger.draws.get(lever or ""))
    if dead := {name for name, bet in ledger.levers.items() if bet.status == "dead"}:
        cards = _reorder(cards, lambda lever: lever not in dead)
    return cards


def _reorder(cards: list[Card], merit: Callable[[str | None], float | None]) -> list[Card]:
    """A card that has begun, or whose lever has no merit, keeps its place."""
    ranks = {
        place: (-card.spec.priority, -own)
        for place, card in enumerate(cards)
        if _is_unstarted(card) and (own := merit(card.spec.lever)) is not None
    }
    ranked = (cards[place] for place in sorted(ranks, key=ranks.__getitem__))
    swaps = dict(zip(ranks, ranked, strict=True))
    return [swaps.get(place, card) for place, card in enumerate(cards)]


def _is_unstarted(card: Card) -> bool:
    return card.column == "backlog" and card.attempt.work is None
