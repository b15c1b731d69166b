"""Short forms of times, money and events, for narrow places."""

from collections.abc import Iterable

from bandit_py.core import events as e
from bandit_py.core.config.settings import Seat
from bandit_py.core.describe.events import describe_event, describe_spending, format_clock, is_news
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import Part, Row


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def cost(usage: Usage) -> str:
    """Tokens where the price is unknown, and nothing where both are."""
    if usage.cost_usd is None:
        return f"{amount(usage.tokens)} tok" if usage.tokens else ""
    digits = 3 if 0 < usage.cost_usd < 0.01 else 2
    return f"{'~' * usage.estimated}${usage.cost_usd:,.{digits}f}"


def amount(tokens: float) -> str:
    if tokens >= 1e6:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1e3:.0f}k" if tokens >= 1e3 else f"{tokens:.0f}"


def player(seat: Seat, with_model: bool = True) -> str:
    model = (seat.model or "").rpartition("/")[2] if with_model else ""
    return " ".join(filter(None, (seat.player, model)))


def dotted(parts: Iterable[Part]) -> tuple[Part, ...]:
    spaced = [each for part in parts if part[0] for each in ((" · ", "quiet"), part)]
    return tuple(spaced[1:])


def mark_of(event: e.Event) -> Part:
    """A sign as well as an ink, so that nothing is told by colour alone."""
    match event:
        case e.CardLanded():
            return "✓", "bold good"
        case e.GateFinished(result=result):
            return ("✓", "good") if result.green else ("✗", "bad")
        case e.TurnFinished(said=said) if said.verdict == "fail" or said.decision == "reject":
            return "✗", "bad"
        case e.CardHeld() | e.RunPaused():
            return "◆", "needs"
        case e.StepFailed() | e.CardReturned() | e.CardRequeued():
            return "!", "needs"
        case e.MessageSent() | e.GuidanceGiven() | e.CardApproved() | e.CardRetried():
            return "»", "person"
        case e.CardCreated():
            return "+", "text"
        case e.TurnFinished():
            return "•", "text"
    return "·", "quiet"


def event_row(event: e.Event, with_card: bool = True, most: int = 1) -> Row:
    """A click on it goes back to that event."""
    sign, ink = mark_of(event)
    card = f"#{event.card}" if isinstance(event, e.CardEvent) else ""
    gutter = (f"{format_clock(event.time)} ", "quiet"), (f"{card:>3} " * with_card, "accent")
    words, spent = describe_event(event), ""
    if isinstance(turn := getattr(event, "turn", None), e.Turn):
        words, spent = (
            words.removesuffix(f" ({describe_spending(turn.usage)})"),
            f" {cost(turn.usage)}",
        )
    return Row(
        parts=((words, ink),),
        gutter=(*gutter, (f"{sign} ", ink)),
        right=((spent, "quiet"),),
        fill=f"@go_to({event.seq})",
        most=most,
        hangs=True,
    )


def is_shown(event: e.Event) -> bool:
    """News, less the factory's own housekeeping."""
    if isinstance(event, e.FileChanged):
        return event.by == "person"
    is_routine = isinstance(event, e.PermissionAnswered | e.ErrandStarted | e.RefinerWritten)
    return is_news(event) and not is_routine
