"""Describes the events that belong to no card: the daemon's, the files' and the errands'."""

from bandit_py.core import events as e
from bandit_py.core.describe.amounts import describe_spending, format_dollars
from bandit_py.core.lasting.describe import describe_result
from bandit_py.core.sources.red_target import describe_look
from bandit_py.core.text import one_line


def describe_project_event(event: e.Event) -> str | None:
    """Return one line on an event of the whole project, or None if it has no wording here."""
    match event:
        case e.DaemonStarted():
            return f"daemon started (pid {event.pid})"
        case e.RunPaused():
            return describe_pause(event)
        case e.SettingsChanged():
            return "config.json read"
        case e.FileChanged():
            return f"{event.path} {'read' if event.blob else 'deleted'}"
        case e.LogRepaired():
            return f"a torn last line of the log was set aside in {event.file}"
        case e.TargetChecked():
            return f"{event.branch} has moved to {event.tip[:8]}"
        case e.LastingChecked():
            return describe_result(event)
        case e.TargetTested():
            return describe_look(event)
        case e.ChildSpawned():
            return f"the factory in {event.path} is the child {event.name}"
        case e.ChildReported() if event.problem:
            return f"child {event.name}: {event.problem}"
        case e.ChildReported():
            return f"child {event.name}: {format_dollars(event.spent_usd)} spent"
        case e.GuidanceGiven():
            return f"standing guidance for the {event.role}: {one_line(event.text)}"
        case e.ErrandStarted():
            return f"{event.errand}: started"
        case e.ErrandEnded(fault=fault) if fault:
            return f"{event.errand}: {fault.kind} failure: {one_line(fault.message, 400)}"
        case e.ErrandEnded(turn=turn) if turn:
            return f"{event.errand}: finished ({describe_spending(turn.usage)})"
        case e.ErrandEnded():
            return f"{event.errand}: finished"
        case e.DocumentWritten():
            return f"{event.path} was {'written' if event.blob else 'removed'}"
        case e.DocumentApproved():
            return f"{event.path} was {'approved' if event.by == 'person' else 'taken unread'}"
    return None


def describe_pause(pause: e.RunPaused) -> str:
    """Return why the factory is paused, and the command that resumes it."""
    return f"Paused: {pause.reason}. Go on with: factory resume"
