"""Puts a price on tokens, for agents that report none."""

from collections.abc import Mapping
from functools import cache

from bandit_py.core.usage import Price, Usage

# Small, since a turn's total is many requests and must not reach a long-context tier.
_PROBE_TOKENS = 1_000
_MILLION = 1_000_000


def priced(usage: Usage, model: str | None, own: Mapping[str, Price]) -> Usage:
    if usage.cost_usd is not None or not usage.tokens or not (price := price_of(model, own)):
        return usage
    read, write = (price.input if p is None else p for p in (price.cache_read, price.cache_write))
    cost = usage.input_tokens * price.input + usage.output_tokens * price.output
    cost += usage.cache_read_tokens * read + usage.cache_write_tokens * write
    return usage.model_copy(update={"cost_usd": round(cost / _MILLION, 9), "estimated": True})


def price_of(model: str | None, own: Mapping[str, Price]) -> Price | None:
    if not model:
        return None
    bare = model.split("/", 1)[-1]
    by_id = {name.split("/", 1)[-1]: price for name, price in own.items()}
    return own.get(model) or by_id.get(bare) or _listed(model)


@cache
def _listed(model: str) -> Price | None:
    import genai_prices

    provider, _, name = model.partition("/") if "/" in model else ("", "", model)

    def rate(*kinds: str) -> float:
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
