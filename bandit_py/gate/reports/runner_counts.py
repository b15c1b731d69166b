"""Counts tests from a runner's closing lines, for checks that write no report."""

import re
from dataclasses import dataclass

from bandit_py.core.text import count, without_colour

_TARGET = re.compile(r"(?:make|just|(?:npm|pnpm|yarn)(?: run)?)(?: -\S+)* ([\w:.-]+)")
_NO_SUCH_TARGET = (
    r"(No rule to make target|does not contain recipe|Missing script:|find a script named"
    r'|Command(?= "[^"]+" not found))'
)
_CLOSING_LINES = re.compile(
    r"""^(?:
      Ran\ (?P<all>\d+)\ tests?\ in\ .*\n\n(?P<unittest>.*)
    | (?P<node>(?:[#\u2139]\ (?:pass|fail|cancelled|skipped|todo)\ \d+\n){2,})
    | \ *Tests:?\ +(?P<jest_and_vitest>\d+\ (?:passed|failed|skipped|todo).*)
    | \ \ (?P<mocha>\d+\ (?:passing|failing|pending))
    | test\ result:\ (?P<cargo>.*)
    | (?P<nothing_to_run>No\ tests\ found,\ exiting|(?:Error:\ )?No\ test\ files\ found
        |Error:\ no\ test\ specified|npm\ \S+\ Missing\ script:\ "test")
    )""",
    re.MULTILINE | re.VERBOSE,
)
_KINDS = {
    "passed": "pass|passed|passing",
    "failed": "fail|failed|failing|(?<!expected )failures|errors|cancelled",
    "skipped": "skipped|todo|pending|ignored|expected failures",
}
# node counts a file in which no test ended as one test.
_NODE_FILE = re.compile(
    r"^(ok \d+ -|✔|not ok \d+ -|✖) \S+\.[cm]?[jt]s(?: \(.*ms\))?$", re.MULTILINE
)
_GAP = re.compile(r"^\[\.\.\. [\d,]+ bytes left out", re.MULTILINE)


@dataclass(frozen=True)
class RunnerCounts:
    passed: int
    failed: int
    skipped: int
    empty_files: int = 0
    is_partial: bool = False  # Of an output so long that its middle was dropped.


def read_counts(output: str) -> RunnerCounts | None:
    text = without_colour(output).replace("\r\n", "\n")
    if not (lines := list(_CLOSING_LINES.finditer(text))):
        return None
    passed = failed = skipped = 0
    for line in lines:
        form = r"(?:{})[ =](\d+)" if line["all"] or line["node"] else r"(\d+) (?:{})"
        found = (re.findall(form.format(words), line[0]) for words in _KINDS.values())
        good, bad, unrun = (sum(map(int, numbers)) for numbers in found)
        passed += max(0, int(line["all"]) - bad - unrun) if line["all"] else good
        failed, skipped = failed + bad, skipped + unrun
    marks = _NODE_FILE.findall(text) if any(line["node"] for line in lines) else []
    empty = sum(mark[0] in "o✔" for mark in marks)
    total = next((int(line["all"]) for line in lines if line["all"] and len(lines) == 1), failed)
    # unittest counts each failed subtest, so there can be more failures than tests.
    return RunnerCounts(passed - empty, min(failed, total), skipped, empty, bool(_GAP.search(text)))


def shortfall(before: RunnerCounts, after: RunnerCounts) -> str | None:
    """What is wrong, if fewer tests ran than on the base."""
    if before.is_partial or after.is_partial:
        return None
    owed = before.passed + before.failed
    if after.passed + after.failed < owed:
        return f"only {count(after.passed + after.failed, 'test')} ran, of {owed} on the base"
    return None


def lacks_target(command: str, output: str) -> bool:
    """Whether the one target or script that `command` names does not exist."""
    if not (target := _TARGET.fullmatch(command)):
        return False
    missing = rf"{_NO_SUCH_TARGET} \W?{re.escape(target[1])}(['\"`]|$)"
    return bool(re.search(missing, output, re.MULTILINE))
