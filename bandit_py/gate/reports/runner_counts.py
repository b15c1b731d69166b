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
    """The numbers of tests that a runner's closing lines give."""

    passed: int
    failed: int
    skipped: int
    empty_files: int = 0  # Files that node passed although no test in them ended.
    is_partial: bool = False  # Of an output so long that its middle was dropped.


def read_counts(output: str) -> RunnerCounts | None:
    """Add up the test counts that known runners printed, or return None if there are none."""
    text = without_colour(output).replace("\r\n", "\n")
    lines = list(_CLOSING_LINES.finditer(text))
    if not lines:
        return None
    counts = [_read_closing_line(line) for line in lines]
    empty_files = 0
    if any(line["node"] for line in lines):
        empty_files = len([mark for mark in _NODE_FILE.findall(text) if mark[0] in "o✔"])
    failed = sum(each.failed for each in counts)
    if len(lines) == 1 and lines[0]["all"]:
        # unittest counts each failed subtest, so there can be more failures than tests.
        failed = min(failed, int(lines[0]["all"]))
    return RunnerCounts(
        passed=sum(each.passed for each in counts) - empty_files,
        failed=failed,
        skipped=sum(each.skipped for each in counts),
        empty_files=empty_files,
        is_partial=bool(_GAP.search(text)),
    )


def _read_closing_line(line: re.Match[str]) -> RunnerCounts:
    """Return the counts in one match of `_CLOSING_LINES`."""
    form = r"(?:{})[ =](\d+)" if line["all"] or line["node"] else r"(\d+) (?:{})"
    numbers = {
        kind: sum(map(int, re.findall(form.format(words), line[0])))
        for kind, words in _KINDS.items()
    }
    passed = numbers["passed"]
    if line["all"]:  # unittest gives the total, and not how many passed.
        passed = max(0, int(line["all"]) - numbers["failed"] - numbers["skipped"])
    return RunnerCounts(passed, numbers["failed"], numbers["skipped"])


def describe_shortfall(before: RunnerCounts, after: RunnerCounts) -> str | None:
    """Say how many tests ran if that is fewer than on the base, or else return None."""
    if before.is_partial or after.is_partial:
        return None
    expected = before.passed + before.failed
    if after.passed + after.failed < expected:
        return f"only {count(after.passed + after.failed, 'test')} ran, of {expected} on the base"
    return None


def lacks_target(command: str, output: str) -> bool:
    """Tell whether the output says that the command's make target or script does not exist."""
    if not (target := _TARGET.fullmatch(command)):
        return False
    missing = rf"{_NO_SUCH_TARGET} \W?{re.escape(target[1])}(['\"`]|$)"
    return bool(re.search(missing, output, re.MULTILINE))
