"""Reports what a running step waits for, and notes in its last event where its time went."""

import threading
from collections.abc import Callable
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.usage import Usage
from bandit_py.steps.context import StepContext
from bandit_py.steps.turn.progress import THINKING
from bandit_py.system.activity import Activity, ActivityRecorder, recording

# An activity is reported once two looks in a row have seen it, so a quick one costs no event.
LOOK_SECONDS = 1.0


def with_activity_reports(
    run: Callable[[StepContext], e.StepEnded], context: StepContext
) -> e.StepEnded:
    """Run the step on this thread, while another looks at what it is doing."""
    recorder = ActivityRecorder()
    reporter = ActivityReporter(context)
    done = threading.Event()

    def keep_looking() -> None:
        """Show the reporter the current activity at intervals, until the step is over."""
        while not done.wait(LOOK_SECONDS):
            reporter.look(recorder.current)

    looker = threading.Thread(target=keep_looking, daemon=True)
    looker.start()
    try:
        with recording(recorder):
            ended = run(replace(context, report=reporter.report))
    finally:
        done.set()
        looker.join()
    return ended.with_time_spent(recorder.totals())


class ActivityReporter:
    """Passes on a step's events, and adds one when a slow activity begins or ends."""

    def __init__(self, context: StepContext) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._usage = Usage()  # Budgets read the latest report, so each must repeat this.
        self._action = ""
        self._seen: Activity | None = None
        self._shown: Activity | None = None

    def report(self, event: e.StepEvent) -> None:
        """Pass on an event of the step itself."""
        with self._lock:
            self._shown = None
            self._send(event)

    def look(self, activity: Activity | None) -> None:
        """Report the activity if the last look saw it too. Take back a report that is outdated."""
        with self._lock:
            lasting = activity if activity == self._seen else None
            self._seen = activity
            if lasting == self._shown or (lasting and lasting.text == self._action):
                return
            idle = THINKING if self._context.started.role else ""
            is_setup = any(each and each.kind == "setup" for each in (lasting, self._shown))
            self._shown = lasting
            self._send(
                self._context.event(
                    e.TurnProgressed,
                    usage=self._usage,
                    action=lasting.text if lasting else idle,
                    about_setup=is_setup,
                )
            )

    def _send(self, event: e.StepEvent) -> None:
        """Send the event, and remember the progress that it reports."""
        if isinstance(event, e.TurnProgressed):
            self._usage = event.usage
            self._action = event.action
        self._context.report(event)
