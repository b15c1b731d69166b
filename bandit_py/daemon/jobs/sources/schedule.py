"""Adds the card of a schedule whose time has come."""

import time
from datetime import UTC, datetime

from bandit_py.core.config.sources import ScheduleSource
from bandit_py.core.describe.amounts import format_date
from bandit_py.core.sources.schedule import due_time
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.daemon.jobs.sources.adding import add_card


def add_scheduled_card(job_context: JobContext) -> None:
    """Add the card of the schedule that the job's subject names, if it is still due."""
    with job_context.store.locked() as state:
        named = (each for each in state.settings.sources if each.name == job_context.subject)
        source = next(named, None)
        if not isinstance(source, ScheduleSource):
            return
        moment = due_time(state, source, time.time())
    if moment is None:
        return
    key = datetime.fromtimestamp(moment, UTC).isoformat()
    origin = f"The schedule `{source.cron}`, for {format_date(moment)}"
    fields = source.model_dump(include={"title", "body", "accept", "checks"})
    add_card(job_context, source, key, origin, fields)
