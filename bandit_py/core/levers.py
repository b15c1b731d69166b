"""What the ledger means for the schedule."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.ledger import FROZEN_AFTER_LONE_GAINS, Ledger
from bandit_py.core.moves import hold_for_repair


def alarms(ledger: Ledger, cards: list[Card]) -> Iterator[e.Event]:
    """The Goodhart monitor, and the cards that it stops."""
    for name, bet in ledger.bets.items():
        if bet.lone_gains >= FROZEN_AFTER_LONE_GAINS and not bet.frozen:
            reason = (
                f"{bet.lever.measure} got better {bet.lone_gains} times, and no independent "
                "measure followed, so it may be gamed"
            )
            yield e.LeverFrozen(name=name, reason=reason)
    for card in filter(_is_unstarted, cards):
        if (own := ledger.bets.get(card.spec.lever or "")) and own.frozen:
            thaw = f"If it is sound: factory lever thaw {own.lever.name}."
            yield hold_for_repair(card, f"Its lever is frozen: {own.frozen}. {thaw}")


def wants_draw(ledger: Ledger, cards: list[Card]) -> bool:
    waiting = {card.spec.lever for card in cards if _is_unstarted(card)} & ledger.bets.keys()
    return len(waiting) > 1 and ledger.phase == "governor" and not waiting <= ledger.draws.keys()


def by_draws(ledger: Ledger, cards: list[Card]) -> list[Card]:
    """Lever cards swap places among themselves, within a priority. Other cards keep theirs."""
    places = [i for i, c in enumerate(cards) if c.spec.lever in ledger.draws and _is_unstarted(c)]
    drawn = sorted(
        (cards[place] for place in places),
        key=lambda card: (-card.spec.priority, -ledger.draws[str(card.spec.lever)]),
    )
    swaps = dict(zip(places, drawn, strict=True))
    return [swaps.get(place, card) for place, card in enumerate(cards)]


def _is_unstarted(card: Card) -> bool:
    return card.column == "backlog" and card.work is None
