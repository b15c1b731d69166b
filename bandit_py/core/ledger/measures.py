"""Instruments, hypotheses and readings, as the log holds them."""

import math
import re
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from bandit_py.core.cards.spec import Filled
from bandit_py.core.record import Form, Record

Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
Values = tuple[float, ...]

MAX_VALUE = 1e100
_NUMBER = re.compile(r"\$?([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)\.?\d*(?:e[-+]?\d+)?)[%a-zµ/]*")


class Measure(Form):
    name: Name
    command: Filled
    direction: Literal["up", "down"] = "up"  # The good way.
    source: Filled  # Measures of one source cannot vouch for each other.
    repeat: int = Field(3, ge=1, le=30)
    every_seconds: float | None = Field(None, ge=1)  # For data from outside the repository.
    floor: float | None = None  # The worst reading that the gate lets through.
    timeout_seconds: float | None = Field(None, gt=0)

    def gain(self, before: float, after: float) -> float:
        return after - before if self.direction == "up" else before - after


class Lever(Form):
    name: Name
    measure: Name
    hypothesis: str = Field("", max_length=2000)


class Movement(Record):
    """One measure around one landing."""

    before: Values
    after: Values


class ProposedCard(Form):
    title: Filled
    lever: Name
    accept: tuple[Filled, ...] = ()
    body: str = ""


class Proposal(Form):
    measures: tuple[Measure, ...] = Field((), max_length=5)
    levers: tuple[Lever, ...] = Field((), max_length=5)
    card: ProposedCard | None = None


def read_number(output: str) -> float | None:
    """The last number on the last line, as in `TOTAL 120 12 90%` or `p95: 12.5ms`."""
    line = output.strip().rpartition("\n")[2][-1000:].lower()
    for word in reversed(re.sub(r"([a-z]\w*\W?):|[=()\[\]{}\"'|]", r"\1 ", line).split()):
        if word.strip("+-%.,;") in ("nan", "inf", "infinity"):
            return None
        if re.match(r"\$?[-+]?\.?\d", word):
            # An earlier number must not stand in for one such as `12,5`, `3/4` or `1:05`.
            found = _NUMBER.fullmatch(word.rstrip(".,;"))
            number = float(found[1].replace(",", "")) if found else math.nan
            return number if math.isfinite(number) and abs(number) < MAX_VALUE else None
    return None


def squares(values: Values) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)
