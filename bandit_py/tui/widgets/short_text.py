"""Short forms of times, money and events, for narrow places."""

import time
from collections.abc import Iterable

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import ruled_concerns
from bandit_py.core.config.settings import Seat
from bandit_py.core.describe.amounts import describe_spending, format_clock, format_dollars
from bandit_py.core.describe.event_marks import mark_of
from bandit_py.core.describe.events import describe_event
from bandit_py.core.text import count
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import Part, Row


def short_duration(seconds: float) -> str:
    """Return a length of time in short, such as 42s, 3m05s or 1h20m."""
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def short_date(seconds: float, now: float) -> str:
    """Return a local date in short, such as 30 Jan 09:05, or 30 Jan 2025 for another year's."""
    moment = time.localtime(seconds)
    is_this_year = moment.tm_year == time.localtime(now).tm_year
    return time.strftime("%d %b %H:%M" if is_this_year else "%d %b %Y", moment)


def short_cost(usage: Usage) -> str:
    """Return the dollars spent, or the tokens if the price is unknown, or else nothing."""
    if usage.cost_usd is None:
        return f"{short_count(usage.tokens)} tok" if usage.tokens else ""
    return format_dollars(usage, compact=True)


def short_count(tokens: float) -> str:
    """Return a count of tokens in short, such as 950, 12k or 1.5M."""
    if tokens >= 1e6:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1e3:.0f}k" if tokens >= 1e3 else f"{tokens:.0f}"


def seat_name(seat: Seat, with_model: bool = True) -> str:
    """Return the name of a seat's agent, followed by its model without the provider."""
    model = (seat.model or "").rpartition("/")[2] if with_model else ""
    return " ".join(filter(None, (seat.player, model)))


def concern_count(card: Card) -> Part:
    """Return how many of the card's concerns are open, or that all were cleared, or no text."""
    rulings = [each.ruling for each in ruled_concerns(card)]
    if still_open := len(rulings) - rulings.count("cleared"):
        return count(still_open, "concern"), "needs"
    return f"{count(len(rulings), 'concern')} cleared" if rulings else "", "quiet"


def join_with_dots(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Return the parts that have text, with a dot between each two."""
    joined: list[Part] = []
    for text, style in parts:
        if not text:
            continue
        if joined:
            joined.append((" · ", "quiet"))
        joined.append((text, style))
    return tuple(joined)


def event_row(event: e.Event, with_card: bool = True, max_lines: int = 1) -> Row:
    """Return an event's row: time, card, sign, description and cost. A click goes to the event."""
    sign, colour = mark_of(event)
    card = f"#{event.card}" if isinstance(event, e.CardEvent) else ""
    gutter = [(f"{format_clock(event.time)} ", "quiet")]
    if with_card:
        gutter.append((f"{card:>3} ", "accent"))
    words = describe_event(event)
    spent = ""
    turn = getattr(event, "turn", None)
    if isinstance(turn, e.Turn):
        words = words.removesuffix(f" ({describe_spending(turn.usage)})")
        spent = f" {short_cost(turn.usage)}"
    return Row(
        parts=((words, colour),),
        gutter=(*gutter, (f"{sign} ", colour)),
        right=((spent, "quiet"),),
        fill=f"@go_to({event.seq})",
        max_lines=max_lines,
        hanging_indent=True,
    )
