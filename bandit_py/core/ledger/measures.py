"""Measures, levers and readings, as the log holds them."""

import math
import re
from typing import Annotated, Literal

from pydantic import Field

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.record import Form, Record

Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
Values = tuple[float, ...]

MAX_VALUE = 1e100
_SEPARATOR = r"([a-z]\w*\W?):|[=()\[\]{}\"'|]"
_NUMBER = r"\$?([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)\.?\d*(?:e[-+]?\d+)?)[%a-zµ/]*"


class Measure(Form):
    """A command that prints a number, which says how near the project is to its goal."""

    name: Name
    command: NonEmptyText
    direction: Literal["up", "down"] = "up"  # Which way is better.
    source: NonEmptyText  # Measures of one source cannot confirm each other.
    repeat: int = Field(3, ge=1, le=30)
    every_seconds: float | None = Field(None, ge=1)  # For data from outside the repository.
    floor: float | None = None  # The worst reading that the gate lets through.
    timeout_seconds: float | None = Field(None, gt=0)

    def gain(self, before: float, after: float) -> float:
        """Return how much better `after` is than `before`. It is negative if it is worse."""
        return after - before if self.direction == "up" else before - after


class Lever(Form):
    """A kind of work that is thought to improve a measure."""

    name: Name
    measure: Name
    hypothesis: str = Field("", max_length=2000)


class Movement(Record):
    """One measure's values before and after one landing."""

    before: Values
    after: Values


class ProposedCard(Form):
    """A card that the master suggests, to try a lever."""

    title: NonEmptyText
    lever: Name
    accept: tuple[NonEmptyText, ...] = ()
    body: str = ""


class Proposal(Form):
    """The measures, levers and first card that the master suggests for the goal."""

    measures: tuple[Measure, ...] = Field((), max_length=5)
    levers: tuple[Lever, ...] = Field((), max_length=5)
    card: ProposedCard | None = None


def read_number(output: str) -> float | None:
    """Return the last number on the output's last line, or None if there is no plain one.

    Examples are `TOTAL 120 12 90%` and `p95: 12.5ms`.
    """
    line = output.strip().rpartition("\n")[2][-1000:].lower()
    words = re.sub(_SEPARATOR, r"\1 ", line).split()
    for word in reversed(words):
        if word.strip("+-%.,;") in ("nan", "inf", "infinity"):
            return None
        if re.match(r"\$?[-+]?\.?\d", word):
            # An earlier number must not stand in for one such as `12,5`, `3/4` or `1:05`.
            found = re.fullmatch(_NUMBER, word.rstrip(".,;"))
            if not found:
                return None
            number = float(found[1].replace(",", ""))
            return number if math.isfinite(number) and abs(number) < MAX_VALUE else None
    return None
