"""Explains in words why the governor chose an agent for a round."""

from bandit_py.core.governor.arms import STAGES, Draw, Offer
from bandit_py.core.text import list_some

_RULES = {
    "new": "as it is new, and yet to be tried",
    "thrift": "for the most success per dollar",
    "worth": "for the best chance less its cost, in the last round",
    "only": "as the only arm left",
}


def describe_draw(draw: Draw) -> str:
    """Return the rule by which an arm was drawn, with the best offers and the arms passed over."""
    offers = list_some([_describe_offer(offer) for offer in draw.offers], 4)
    skipped = f"; passed over: {list_some(draw.passed_over)}" if draw.passed_over else ""
    return f"drawn {_RULES[draw.rule]} ({STAGES[draw.stage]}: {offers}{skipped})"


def _describe_offer(offer: Offer) -> str:
    """Return an arm's name, chance and cost, as in `claude 80% at $0.12`."""
    price = "unknown cost" if offer.cost_usd is None else f"${offer.cost_usd:.3g}"
    return f"{offer.arm} {offer.chance:.0%} at {price}"
