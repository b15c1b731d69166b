"""Describes any event in one line, for the daemon's output, a card's history and the folders."""

from bandit_py.core import events as e
from bandit_py.core.attempts.describe import describe_attempt_event
from bandit_py.core.describe.card_events import describe_card_event
from bandit_py.core.describe.project_events import describe_project_event
from bandit_py.core.describe.step_events import describe_step_event
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.ledger.describe import describe_ledger_event
from bandit_py.core.refiner.describe import describe_refiner_event
from bandit_py.core.sources.issues.describe import describe_issue_event


def describe_event(event: e.Event) -> str:
    """Return one line on what happened. An event with no wording of its own gives its type."""
    line: str | None
    match event:
        case e.LedgerEvent():
            line = describe_ledger_event(event)
        case e.RefinerEvent():
            line = describe_refiner_event(event)
        case e.AttemptEnded() | e.AttemptsCompared() | e.AttemptChosen() | e.AttemptAdopted():
            line = describe_attempt_event(event)
        case e.IssueSkipped() | e.IssueTold() | e.IssuesPostponed():
            line = describe_issue_event(event)
        case e.StepEvent():
            line = f"{event.step}: {describe_step_event(event)}"
        case e.CardEvent():
            line = describe_card_event(event)
        case _:
            line = describe_project_event(event)
    return line or event.type.replace(".", " ")


def is_news(event: e.Event) -> bool:
    """Tell whether an event deserves a line in live output.

    A step gets its line when it ends. The actor's turns, which take long, are announced too,
    and so is a `setup` that keeps one from beginning.
    """
    if isinstance(event, e.TurnProgressed):
        return event.about_setup and event.step in WORK_STEPS
    is_quick_start = isinstance(event, e.StepStarted) and event.step not in WORK_STEPS
    is_plain_stack = isinstance(event, e.CardStacked) and not event.stack.conflicts
    is_routine = isinstance(event, e.TargetChecked)
    is_all_green = isinstance(event, e.LastingChecked) and not event.broken
    if isinstance(event, e.TargetTested):
        return bool(event.breakages or event.problem)
    return not (is_quick_start or is_plain_stack or is_routine or is_all_green)
