"""The rules of the `red-target` source: when it looks, and which failures already have a card."""

import re
from collections.abc import Collection, Iterable, Mapping

from bandit_py.core import events as e
from bandit_py.core.config.settings import Settings
from bandit_py.core.config.sources import RedTargetSource
from bandit_py.core.events.red_target import WHOLE_CHECK
from bandit_py.core.state import State
from bandit_py.core.text import count, list_some, one_line

LOCAL_POLL_SECONDS = 10
RETRY_SECONDS = 30 * 60  # Long, since each try may run a whole suite.
PRIORITY = 1000
MAX_NAMED_TESTS = 20

_OUTAGE = re.compile(
    r"connection ?refused|ECONNREFUSED|could(n.t| not) (connect to|resolve host)|failed to connect"
    r"|can(.t|not) connect to|network is unreachable|no route to host|name resolution"
    r"|name or service not known|nodename nor servname|no such host|EAI_AGAIN"
    r"|\bENOTFOUND\b|503.{1,20}service unavailable|502.{1,20}bad gateway",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r"(command|:) not found|executable file not found|spawn\w* \S+ ENOENT|No module named "
    r"|Cannot find (module|package) '\w|No such file or directory: '[\w-]+'"
)


def poll_seconds(settings: Settings) -> float:
    """Return the time between two looks at where the target stands."""
    return settings.pull_poll_seconds if settings.land == "pr" else LOCAL_POLL_SECONDS


def next_look(state: State, source: RedTargetSource, now: float) -> float | None:
    """Return when the checks run again on a target that stays put, or None if they need not.

    A person who starts or resumes the daemon has often just mended the cause.
    """
    known = state.sources.get(source.name)
    last = known.tested if known else None
    if known is None or last is None:
        return now
    if not last.problem:
        return None
    if state.resumed_at > last.time:
        return now
    return max(last.time + RETRY_SECONDS, known.full_until(source, now) or 0)


def lacks_service(output: str) -> bool:
    """Tell whether a failure says that a service or the network cannot be reached."""
    return bool(_OUTAGE.search(output))


def may_lack_tool(output: str) -> bool:
    """Tell whether a failure says that a program or a package is missing."""
    return bool(_MISSING.search(output))


def without_card(failing: Collection[str], known: Collection[str]) -> set[str]:
    """Return a check's failures that are not among the `known` ones, which have a card."""
    return set() if WHOLE_CHECK in known else set(failing).difference(known)


def known_tests(breakages: Iterable[e.Breakage], check: str) -> set[str]:
    """Return the failures of this check that have a card."""
    return {test for breakage in breakages for test in breakage.tests.get(check, ())}


def still_red(breakage: e.Breakage, mended: Mapping[str, Collection[str]]) -> e.Breakage | None:
    """Return the breakage less the tests that are `mended`, by check, or None if none is left."""
    left = {
        check: rest
        for check, tests in breakage.tests.items()
        if (rest := tuple(test for test in tests if test not in mended[check]))
    }
    return e.Breakage(key=breakage.key, tests=left) if left else None


def card_text(
    target: str, tip: str, tests: Mapping[str, Collection[str]], commits: Mapping[str, str | None]
) -> dict[str, object]:
    """Return the title and the body of the card for these failures and the commits behind them."""
    lines = [f"The project's checks are red on {target}, at commit {tip[:12]}."]
    for check, names in tests.items():
        commit = commits[check]
        since = f"since commit {commit[:12]}" if commit else "and no commit was found that broke it"
        lines.append(f"\nThe check '{check}' is red, {since}.")
        if WHOLE_CHECK not in names:
            listed = list_some([repr(one_line(name)) for name in sorted(names)], MAX_NAMED_TESTS)
            lines.append(f"It fails {count(len(names), 'test')}: {listed}.")
    lines.append(
        "\nMend the cause, and keep what the commits since then were meant to do. "
        "Do not delete, skip or weaken a test."
    )
    title = f"Make {one_line(list_some(list(tests)))} green again on {target}"
    return {"title": title, "body": "\n".join(lines), "priority": PRIORITY}


def describe_origin(target: str, commits: Iterable[str | None]) -> str:
    """Say where a card came from: the red target, and the commits that broke it."""
    blamed = list(dict.fromkeys(commit[:8] for commit in commits if commit))
    return f"red checks on {target}" + (f", broken by {list_some(blamed)}" if blamed else "")


def describe_look(event: e.TargetTested) -> str:
    """Return one line on what the project's checks showed on the target."""
    place = f"{event.branch} at {event.tip[:8]}"
    if event.problem:
        return f"{place} is looked at again later, since {event.problem}"
    red = list(dict.fromkeys(check for each in event.breakages for check in each.tests))
    return f"{place} is red: {list_some(red)}" if red else f"{place} is green"
