"""Says which events a list of events shows, and with which sign."""

from bandit_py.core import events as e
from bandit_py.core.describe.events import is_news


def is_shown(event: e.Event) -> bool:
    """Tell whether an event is worth showing: it is news, and not the factory's own routine."""
    if isinstance(event, e.FileChanged):
        return event.by == "person"
    is_routine = isinstance(event, e.PermissionAnswered | e.ErrandStarted | e.RefinerWritten)
    return is_news(event) and not is_routine


def mark_of(event: e.Event) -> tuple[str, str]:
    """Return a sign and a colour for an event, so that colour alone never carries the meaning."""
    match event:
        case e.CardLanded():
            return "✓", "bold good"
        case e.GateFinished(result=result) if result.green and result.concerns:
            return "!", "needs"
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
