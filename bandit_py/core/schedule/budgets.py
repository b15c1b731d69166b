"""Tells when a budget of dollars or tokens is spent, which stops all further turns."""

from collections.abc import Iterable

from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.amounts import format_dollars
from bandit_py.core.family import Family
from bandit_py.core.state import DAY_HOURS, State, hour_of
from bandit_py.core.usage import Usage

_SCOPES = {
    "budget": "for the project",
    "daily_budget": "for the last 24 hours",
    "card_budget": "for this card",
}


def project_overrun(state: State, cards: Iterable[Card], now: float) -> str | None:
    """Return a message if the parent's, the project's or the daily budget is spent, else None.

    The running turns of `cards` count too, as far as they have reported.
    """
    settings = state.settings
    running = sum((card.running.progress.usage for card in cards if card.running.progress), Usage())
    spent = state.spent + running + Usage(cost_usd=state.family.shares_usd)
    if message := _parent_overrun(state.family, spent):
        return message
    if message := _overrun("budget", spent, settings.budget_usd, settings.budget_tokens):
        return message
    recent = (usage for hour, usage in state.hourly.items() if hour > hour_of(now) - DAY_HOURS)
    today = sum(recent, running)
    return _overrun("daily_budget", today, settings.daily_budget_usd, settings.daily_budget_tokens)


def card_overrun(card: Card, settings: Settings) -> str | None:
    """Return a message if the card has spent its own budget, a running turn included, else None."""
    dollars = settings.card_budget_usd
    tokens = settings.card_budget_tokens
    if dollars is None and tokens is None:
        return None
    spent = card.charged
    if card.running.progress:
        spent += card.running.progress.usage
    return _overrun("card_budget", spent, dollars, tokens)


def budgets_in_force(settings: Settings) -> dict[str, float]:
    """Return the limit of each budget that is set, by its key in the config."""
    return {name: limit for name, limit in settings if "budget" in name and limit is not None}


def _overrun(name: str, spent: Usage, dollars: float | None, tokens: int | None) -> str | None:
    """Return a message on the budget `name` if `spent` has reached either limit, else None."""
    spent_usd = spent.cost_usd or 0
    if dollars is not None and spent_usd >= dollars:
        amounts = f"{format_dollars(spent_usd)} of {format_dollars(dollars)}"
        key = f"{name}_usd"
    elif tokens is not None and spent.tokens >= tokens:
        amounts = f"{spent.tokens:,} of {tokens:,} tokens"
        key = f"{name}_tokens"
    else:
        return None
    return f"The budget {_SCOPES[name]} is spent: {amounts}. Raise {key} in config.json to go on."


def _parent_overrun(family: Family, spent: Usage) -> str | None:
    """Return a message if the budget that a parent factory granted is spent, else None."""
    parent = family.parent
    if parent is None or parent.budget_usd is None:
        return None
    used = (spent.cost_usd or 0) - family.spent_before_usd
    if used < parent.budget_usd:
        return None
    amounts = f"{format_dollars(used)} of {format_dollars(parent.budget_usd)}"
    return (
        f"The budget from the parent is spent: {amounts}. "
        f"To raise it, run there: factory spawn {parent.name} --budget USD"
    )
