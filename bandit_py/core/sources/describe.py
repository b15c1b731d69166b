"""Tells what each source does next, for the board and the doctor."""

from dataclasses import dataclass
from typing import Any

from bandit_py.core.config.sources import IssuesSource, RedTargetSource, ScheduleSource, Source
from bandit_py.core.describe.amounts import format_clock, format_date, format_iso
from bandit_py.core.sources import red_target, schedule
from bandit_py.core.state import State
from bandit_py.core.text import count, one_line


@dataclass(frozen=True)
class Outlook:
    """What a source does next."""

    source: Source
    text: str  # Such as "next looks at 03:00:00".
    next_look: float | None = None  # None: it waits for something other than the clock.
    is_at_limit: bool = False

    @property
    def line(self) -> str:
        """Return one sentence with the source's name."""
        return f"The source {one_line(self.source.name, 100)} {self.text}."

    @property
    def view(self) -> dict[str, Any]:
        """Return the object that `--json` prints. The keys are a public interface."""
        return {
            "name": self.source.name,
            "kind": self.source.kind,
            "next_look": format_iso(self.next_look) if self.next_look else None,
            "at_daily_limit": self.is_at_limit,
            "text": self.line,
        }


def outlooks(state: State, now: float, daemon_runs: bool) -> list[Outlook]:
    """Return the outlook of each source, in the order of the config."""
    return [outlook_of(state, source, now, daemon_runs) for source in state.settings.sources]


def outlook_of(state: State, source: Source, now: float, daemon_runs: bool) -> Outlook:
    """Return when the source next looks, or what it waits for."""
    usual = _usual_outlook(state, source, now, daemon_runs)
    if until := state.sources[source.name].full_until(source, now):
        limit = count(source.daily_limit, "card")
        text = f"has reached its daily limit of {limit}, and adds none until {format_date(until)}"
        next_look = usual.next_look and max(usual.next_look, until)
        return Outlook(source, text, next_look, is_at_limit=True)
    if state.pause:
        return Outlook(source, "adds no card until `factory resume`")
    if daemon_runs and state.run.only:
        return Outlook(source, "adds no card while the daemon runs with --only")
    return usual


def _usual_outlook(state: State, source: Source, now: float, daemon_runs: bool) -> Outlook:
    """Return the outlook of a source that neither its limit nor a pause holds up."""
    match source:
        case ScheduleSource():
            moment = schedule.next_time(state, source)
            if moment is None:
                number = schedule.open_card(state, source)
                return Outlook(source, f"adds no card while its card {number} is open")
            if moment > now:
                return Outlook(source, f"next looks on {format_date(moment)}", moment)
            return Outlook(source, f"has been due since {format_date(moment)}", moment)
        case IssuesSource() if now < state.issues.resume_at:
            moment = state.issues.resume_at
            text = f"waits for GitHub's rate limit until {format_clock(moment)}"
            return Outlook(source, text, moment)
        case IssuesSource(poll_seconds=period) if daemon_runs:
            moment = now - now % period + period
            return Outlook(source, f"next looks at {format_clock(moment)}", moment)
        case RedTargetSource() if daemon_runs:
            return _red_target_outlook(state, source, now)
    return Outlook(source, "looks when the daemon starts")


def _red_target_outlook(state: State, source: RedTargetSource, now: float) -> Outlook:
    """Return when a running daemon next checks the target, and what it last found."""
    last = state.sources[source.name].tested
    if last is None:
        return Outlook(source, "is taking its first look")
    if retry_at := red_target.next_look(state, source, now):
        return Outlook(source, f"looks again at {format_clock(retry_at)}: {last.problem}", retry_at)
    return Outlook(source, f"looks whenever its target moves; {red_target.describe_look(last)}")
