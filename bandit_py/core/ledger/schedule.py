"""How the ledger changes the schedule: it freezes levers, and orders their cards."""

from collections.abc import Callable, Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.ledger.state import FROZEN_AFTER_LONE_GAINS, Ledger


def freeze_events(ledger: Ledger, cards: list[Card]) -> Iterator[e.Event]:
    """Yield the events that freeze levers which seem gamed, and hold frozen levers' new cards.

    A lever seems gamed when its measure keeps improving and no other does (Goodhart's law).
    """
    for name, lever in ledger.levers.items():
        if lever.lone_gains >= FROZEN_AFTER_LONE_GAINS and not lever.frozen:
            reason = (
                f"{lever.lever.measure} got better {lever.lone_gains} times, and no independent "
                "measure followed, so it may be gamed"
            )
            yield e.LeverFrozen(name=name, reason=reason)
    for card in filter(_is_unstarted, cards):
        own = ledger.levers.get(card.spec.lever or "")
        if own and own.frozen:
            yield e.CardHeld(
                card=card.id,
                code="lever_frozen",
                reason=f"Its lever is frozen: {own.frozen}.",
                command=f"factory lever thaw {own.lever.name}",
                resumable=True,
            )


def wants_draw(ledger: Ledger, cards: list[Card]) -> bool:
    """Tell whether cards of several levers wait, and a random draw has yet to rank the levers."""
    waiting = {card.spec.lever for card in cards if _is_unstarted(card)} & ledger.levers.keys()
    return len(waiting) > 1 and ledger.phase == "governor" and not waiting <= ledger.draws.keys()


def order_by_draws(ledger: Ledger, cards: list[Card]) -> list[Card]:
    """Return the cards with those of levers ranked by their draws, and a dead lever's last.

    Priority still comes first, and the draws only make lever cards swap places among themselves.
    """
    if ledger.draws:
        cards = _reorder(cards, lambda lever: ledger.draws.get(lever or ""))
    dead = {name for name, lever in ledger.levers.items() if lever.status == "dead"}
    if dead:
        cards = _reorder(cards, lambda lever: 0 if lever in dead else 1)
    return cards


def _reorder(cards: list[Card], score_of: Callable[[str | None], float | None]) -> list[Card]:
    """Return the cards sorted by priority, then by the score of their lever, highest first.

    A card that has begun, or whose lever's score is None, keeps its place.
    """
    ranks: dict[int, tuple[int, float]] = {}
    for place, card in enumerate(cards):
        score = score_of(card.spec.lever)
        if score is not None and _is_unstarted(card):
            ranks[place] = (-card.spec.priority, -score)
    ranked = (cards[place] for place in sorted(ranks, key=ranks.__getitem__))
    swaps = dict(zip(ranks, ranked, strict=True))
    return [swaps.get(place, card) for place, card in enumerate(cards)]


def _is_unstarted(card: Card) -> bool:
    """Tell whether the card is in the backlog, with no work done on it yet."""
    return card.column == "backlog" and card.attempt.work is None
