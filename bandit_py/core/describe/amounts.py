"""Formats dollars, tokens and times for people."""

import time
from datetime import UTC, datetime

from bandit_py.core.text import count
from bandit_py.core.usage import Usage

_FAR_OFF_SECONDS = 20 * 3600


def format_dollars(amount: Usage | float, *, compact: bool = False) -> str:
    """Return dollars as `$1,234.50`, with more decimals for a small amount.

    A `Usage` may also give `cost unknown`, or `about $0.42` if its cost is an estimate.
    `compact` is for narrow places: it writes `~` for `about`, and fewer decimals. An estimate
    always has the fewer decimals.
    """
    if not isinstance(amount, Usage):
        return f"${amount:,.{_decimals(amount, compact)}f}"
    if amount.cost_usd is None:
        return "cost unknown"
    dollars = format_dollars(amount.cost_usd, compact=compact or amount.estimated)
    if not amount.estimated:
        return dollars
    return f"~{dollars}" if compact else f"about {dollars}"


def describe_spending(usage: Usage) -> str:
    """Return the tokens, if any were counted, and the cost, as in `1,200 tokens, $0.42`."""
    if not usage.tokens:
        return format_dollars(usage)
    return f"{count(usage.tokens, 'token')}, {format_dollars(usage)}"


def format_clock(seconds: float) -> str:
    """Return a Unix time as a local time of day, with its date if it is over 20 hours ahead."""
    is_far_off = seconds > time.time() + _FAR_OFF_SECONDS
    return local_time(seconds).strftime("%a %d %b %H:%M" if is_far_off else "%H:%M:%S")


def format_date(seconds: float) -> str:
    """Return a Unix time as a local date and time, with its year unless that is this one."""
    moment = local_time(seconds)
    is_this_year = moment.year == time.localtime().tm_year
    return moment.strftime("%a %d %b %H:%M" if is_this_year else "%a %d %b %Y %H:%M")


def format_iso(seconds: float) -> str:
    """Return a Unix time in ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def local_time(seconds: float) -> datetime:
    """Return a Unix time in the local time zone."""
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def format_duration(seconds: float) -> str:
    """Return a length of time in seconds, from two minutes on in minutes, and then in hours."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


def _decimals(dollars: float, compact: bool) -> int:
    """Return how many decimals to print, so that a small amount does not look like nothing."""
    if compact:
        return 3 if 0 < dollars < 0.01 else 2
    return 4 if 0 < dollars < 0.1 else 2
