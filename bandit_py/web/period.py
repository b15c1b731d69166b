"""Reads from a page's address how far back the page looks."""

import math

from bandit_py.core.describe.story import DEFAULT_HOURS
from bandit_py.core.errors import FactoryError
from bandit_py.web.routing import Visit

MAX_HOURS = 100_000
PERIODS = {12: "12 hours", 24: "24 hours", 72: "3 days", 168: "7 days", 720: "30 days"}


def hours_of(visit: Visit) -> float:
    """Return the `hours` in the address, or as many as `factory report` looks back."""
    text = visit.fields.get("hours", str(DEFAULT_HOURS))
    try:
        hours = float(text)
    except ValueError:
        hours = math.nan
    if not 0 <= hours <= MAX_HOURS:
        raise FactoryError(f"`hours` must be a number from 0 to {MAX_HOURS:,}, not {text!r}.")
    return hours
