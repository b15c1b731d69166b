"""What a turn spent, and what tokens cost."""

from pydantic import Field

from bandit_py.core.record import Form, Record


class Usage(Record):
    """The tokens and dollars that one or more turns have spent."""

    input_tokens: int = 0  # Fresh input only: the two cache counts come on top.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # None is unknown, which is never taken for free.
    estimated: bool = False  # Priced from tokens, or spent under a subscription.

    @property
    def tokens(self) -> int:
        """Return the total of input, cache and output tokens."""
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + cached + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        """Return the sum of what is known. The cost is unknown only when both costs are."""
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=round(sum(costs), 9) if costs else None,
            estimated=self.estimated or other.estimated,
        )

    def with_cost(self, cost_usd: float | None, *, estimated: bool) -> "Usage":
        """Return the same token counts with another cost."""
        return self.model_copy(update={"cost_usd": cost_usd, "estimated": estimated})


class Price(Form):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    """For fresh input."""
    output: float = Field(ge=0)
    """For output."""
    cache_read: float | None = Field(None, ge=0)
    """For input read from the cache; by default as `input`."""
    cache_write: float | None = Field(None, ge=0)
    """For input written to the cache; by default as `input`."""
