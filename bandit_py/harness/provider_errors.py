"""Classifies a provider's error as a rate limit, a failed login, a server error or a crash.

Only text from an error channel comes here, never a reply.
"""

import logging
import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.events.faults import Fault, FaultKind

_log = logging.getLogger(__name__)

MAX_MESSAGE_LENGTH = 2000
STATUS = re.compile(r"(?:^|\bstatus(?: ?code)?\W{1,3}|\berror\W{1,3})([45]\d\d)\b", re.IGNORECASE)
# Refusals that no wait mends, though they may come with the status or the words of one that does.
LASTING_PATTERNS: dict[FaultKind, str] = {
    # The request is too large. A new turn starts with a shorter one, so it is a crash.
    "crash": r"request[ _]too[ _]large|prompt is too long|context[ _]length[ _]exceeded"
    r"|exceeds the .{0,20}context|maximum context length|required for long context",
    # The account may not use the model at all.
    "auth": r"to use codex with your|usage_not_included|seat type doesn.t include"
    r"|(organization|allocation) has been disabled|limit is set to \$0(?![.\d]*[1-9])"
    r"|quota exceeded for metric\S* \S+ limit: 0\b",
}
KIND_PATTERNS: dict[FaultKind, str] = {
    "limit": r"(rate|usage)[ _]limit|(hit|reached) your .{0,30}(limit|budget)|quota"
    r"|too many requests|resource[ _]exhausted|credit balance|billing_error|usage is paused"
    r"|out of (credits|(extra )?usage)|usage credits|spend(ing)? (cap|limit)"
    r"|insufficient[ _](balance|credits|funds)",
    "auth": r"api[ _-]?key|unauthori[sz]ed|authenticat|not logged in|/login|(log|sign) in again"
    r"|missing environment variable",
    "server": r"overloaded|high demand|server[ _]error|server had an error|connect|network"
    r"|timed out|fetch failed|at capacity|(service|temporarily)[ _]unavailable|bad gateway",
}
WORD_WITH_DIGIT = re.compile(r"(?<![\w-])[\w-]*\d[\w-]*")  # A request's id, or a count.
UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhd])[a-z]*"
WAIT = re.compile(rf"(?:again|resets?|retry) (?:in|after) ~?((?:{SPAN}(?:,| |and)*)+)")
EPOCH = re.compile(r"(?:\||resets_?at\W{1,3})(\d{10})\b", re.IGNORECASE)
CLOCK = re.compile(
    r"(?:again at|resets?(?: at)?) (?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)[a-z]*,? "
    r"(?:\d{4},? )?(?:at )?)?(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)"
    r"(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)


def classify_error(message: str, status: object = None, resets_at: float | None = None) -> Fault:
    """Return the fault for an error's text and HTTP status: `limit`, `auth` or `server`.

    Any other error is a `crash`, with a fingerprint if its words are unknown. A limit carries its
    reset time, if known.
    """
    message = message.strip()[:MAX_MESSAGE_LENGTH]
    if not isinstance(status, int):
        found = STATUS.search(message)
        status = int(found[1]) if found else 0
    kind = _kind(message, status)
    _log.debug("Classified an error as %s (HTTP status %s)", kind, status or "unknown")
    if kind is None:
        fingerprint = failure_fingerprint(f"{status} {WORD_WITH_DIGIT.sub('', message)}")
        return Fault(kind="crash", message=message, fingerprint=fingerprint)
    if kind != "limit":
        return Fault(kind=kind, message=message)
    if not resets_at:
        resets_at = read_reset(message, time.time())
    return Fault(kind=kind, message=message, resets_at=resets_at)


def read_reset(message: str, now: float) -> float | None:
    """Return when the message says that a limit resets, in seconds since the epoch, or None."""
    if found := EPOCH.search(message):
        return float(found[1])
    if found := WAIT.search(message.lower()):
        spans = re.findall(SPAN, found[1])
        return now + sum(float(number) * UNIT_SECONDS[unit] for number, unit in spans)
    clock = CLOCK.search(message)
    if clock is None:
        return None
    try:
        return _next_time(clock, now)
    except (ValueError, KeyError, OSError):  # No such date, or no such zone.
        return None


def _kind(message: str, status: int) -> FaultKind | None:
    """Return the kind of fault by the HTTP status and the wording, or None if neither tells."""
    if lasting := _first_match(LASTING_PATTERNS, message):
        return lasting
    if status in (402, 429):
        return "limit"
    if status in (401, 403):
        return "auth"
    if status >= 500:
        return "server"
    return _first_match(KIND_PATTERNS, message)


def _first_match(patterns: dict[FaultKind, str], message: str) -> FaultKind | None:
    """Return the first kind whose pattern is found in the message, or None."""
    kinds = (
        kind for kind, pattern in patterns.items() if re.search(pattern, message, re.IGNORECASE)
    )
    return next(kinds, None)


def _next_time(clock: re.Match[str], now: float) -> float:
    """Return the timestamp at which the matched time of day next comes after `now`.

    It is the end of the stated minute, since agents drop the seconds. With no zone it is local.
    """
    today = datetime.fromtimestamp(now, ZoneInfo(clock["zone"]) if clock["zone"] else None)
    hour = int(clock["hour"]) % 12
    if clock["half"].lower() == "pm":
        hour += 12
    moment = today.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if clock["month"]:
        month = time.strptime(clock["month"], "%b").tm_mon
        year = today.year + 1 if month < today.month else today.year
        moment = moment.replace(year=year, month=month, day=int(clock["day"]))
    moment += timedelta(minutes=1)
    if moment <= today:
        moment += timedelta(days=1)
    return moment.timestamp()
