"""Puts a price on tokens, for agents that report none."""

from collections.abc import Mapping
from functools import cache

from bandit_py.core.usage import Price, Usage

# Small, since a turn's total is many requests and must not reach a long-context tier.
_PROBE_TOKENS = 1_000
_MILLION = 1_000_000


def with_estimated_cost(usage: Usage, model: str | None, configured: Mapping[str, Price]) -> Usage:
    """Return `usage` with a cost estimated from its tokens, if it has none and the price is known.

    `configured` has the project's own prices, by model.
    """
    if usage.cost_usd is not None or not usage.tokens:
        return usage
    price = price_of(model, configured)
    if price is None:
        return usage
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    cost = usage.input_tokens * price.input + usage.output_tokens * price.output
    cost += usage.cache_read_tokens * read + usage.cache_write_tokens * write
    return usage.with_cost(round(cost / _MILLION, 9), estimated=True)


def price_of(model: str | None, configured: Mapping[str, Price]) -> Price | None:
    """Return the model's configured price, or else its published one, or None if it has neither."""
    if not model:
        return None
    bare = model.split("/", 1)[-1]
    by_id = {name.split("/", 1)[-1]: price for name, price in configured.items()}
    return configured.get(model) or by_id.get(bare) or _published_price(model)


@cache
def _published_price(model: str) -> Price | None:
    """Look up the model's price in `genai_prices`. Returns None if it is unknown or zero."""
    import genai_prices

    provider = ""
    name = model
    if "/" in model:
        provider, name = model.split("/", 1)

    def rate(*kinds: str) -> float:
        """Return the dollars for a million tokens that count as each of `kinds`."""
        usage = genai_prices.Usage(**dict.fromkeys(kinds, _PROBE_TOKENS))
        total = genai_prices.calc_price(usage, name, provider_id=provider or None).total_price
        return float(total) * _MILLION / _PROBE_TOKENS

    try:
        price = Price(
            input=rate("input_tokens"),
            output=rate("output_tokens"),
            cache_read=rate("input_tokens", "cache_read_tokens"),
            cache_write=rate("input_tokens", "cache_write_tokens"),
        )
    except LookupError:
        return None
    return price if price.input or price.output else None
