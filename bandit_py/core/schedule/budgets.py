"""Hard stops on money and tokens."""

from collections.abc import Iterable

from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.state import DAY_HOURS, State, hour_of
from bandit_py.core.usage import Usage

_SCOPES = {
    "budget": "for the project",
    "daily_budget": "for the last 24 hours",
    "card_budget": "for this card",
}


def project_overrun(state: State, cards: Iterable[Card], now: float) -> str | None:
    """Counts running turns too, as far as they have reported."""
    settings = state.settings
    running = sum((card.running.progress.usage for card in cards if card.running.progress), Usage())
    recent = (usage for hour, usage in state.hourly.items() if hour > hour_of(now) - DAY_HOURS)
    spent, family = state.spent + running + Usage(cost_usd=state.family.shares_usd), state.family
    if (parent := family.parent) and (granted := parent.budget_usd) is not None:
        used = (spent.cost_usd or 0) - family.spent_before_usd
        if used >= granted:
            return (
                f"The budget from the parent is spent: {_money(used)} of {_money(granted)}. "
                f"To raise it, run there: factory spawn {parent.name} --budget USD"
            )
    return _overrun("budget", spent, settings.budget_usd, settings.budget_tokens) or _overrun(
        "daily_budget",
        sum(recent, running),
        settings.daily_budget_usd,
        settings.daily_budget_tokens,
    )


def card_overrun(card: Card, settings: Settings) -> str | None:
    dollars, tokens = settings.card_budget_usd, settings.card_budget_tokens
    if dollars is None and tokens is None:
        return None
    spent = card.charged + card.running.progress.usage if card.running.progress else card.charged
    return _overrun("card_budget", spent, dollars, tokens)


def budgets_in_force(settings: Settings) -> dict[str, float]:
    return {name: limit for name, limit in settings if "budget" in name and limit is not None}


def _overrun(name: str, spent: Usage, dollars: float | None, tokens: int | None) -> str | None:
    if dollars is not None and (spent.cost_usd or 0) >= dollars:
        amounts, key = f"{_money(spent.cost_usd or 0)} of {_money(dollars)}", f"{name}_usd"
    elif tokens is not None and spent.tokens >= tokens:
        amounts, key = f"{spent.tokens:,} of {tokens:,} tokens", f"{name}_tokens"
    else:
        return None
    return f"The budget {_SCOPES[name]} is spent: {amounts}. Raise {key} in config.json to go on."


def _money(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"
