"""Compares a green run's report with the base's, test by test, since exit 0 is not enough."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from bandit_py.core.text import list_some
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.reports.report import Report, ReportCase

_MARKED_SKIP = re.compile(r"skip|xfail|ignore|todo|disabled", re.IGNORECASE)


def with_status(report: Report | None, status: str) -> list[ReportCase]:
    """Return the report's cases that have this status, or none if there is no report."""
    return [case for case in report.cases.values() if case.status == status] if report else []


def failed_suites(report: Report | None) -> list[ReportCase]:
    """Return the cases that stand for a file or package which could not be built or loaded."""
    return [case for case in with_status(report, "failed") if case.is_suite]


def ids_with_status(report: Report | None, status: str) -> set[str]:
    """Return the ids of the report's cases that have this status."""
    return {case.id for case in with_status(report, status)}


def describe_unfixed(
    before: Report, after: Report, base: CommitFiles, excused: Callable[[str], bool]
) -> str | None:
    """Name the tests that were red on the base and do not pass in `after`, or return None."""
    red = [case for case in with_status(before, "failed") if not excused(stable_name(case))]
    must_pass = _count_names(case for case in red if not case.is_suite)
    passed_before = _count_names(with_status(before, "passed"))
    lacking = must_pass + passed_before - _count_names(with_status(after, "passed"))
    names = [name for name in must_pass if name in lacking]
    for suite in red:
        if suite.is_suite:
            names += _unfixed_in_suite(suite, before, after, base)
    if not names:
        return None
    return f"tests that were red are missing or skipped: {list_some(names)}"


def _unfixed_in_suite(
    suite: ReportCase, before: Report, after: Report, base: CommitFiles
) -> list[str]:
    """Name the skipped tests of a file that did not load on the base, or the file if none pass."""
    cases = [case for case in after.cases.values() if after.covers(suite, case)]
    if not cases:  # Some versions of node do not say which file a test is in.
        cases = [c for c in after.cases.values() if not (c.module or c.id in before.cases)]
    skipped = [case for case in cases if case.status == "skipped"]
    if skipped and not _may_skip(base, suite, skipped):
        return [stable_name(case) for case in skipped]
    if not any(case.status == "passed" and _is_test(case, base) for case in cases):
        return [suite.id]
    return []


def describe_lost(before: Report, after: Report, excused: Callable[[str], bool]) -> str | None:
    """Name the tests that passed on the base and did not run in `after`, or return None."""
    ran = _count_names(case for case in after.cases.values() if case.status != "skipped")
    passed_before = _count_names(with_status(before, "passed"))
    names = [name for name in passed_before - ran if not excused(name)]
    if not names:
        return None
    return f"tests that passed on the base are missing or skipped: {list_some(names)}"


def dropped_red_tests(before: Report, edited: Report, excused: Callable[[str], bool]) -> list[str]:
    """Return the base's red tests that the candidate skips or deletes. A rename is neither."""
    red = _count_names(case for case in with_status(before, "failed") if not case.is_suite)
    passing = _count_names(with_status(edited, "passed"))
    skipped = _count_names(with_status(edited, "skipped"))
    has_shrunk = passing.total() < red.total() + len(with_status(before, "passed"))
    return [n for n in red - passing if (n in skipped or has_shrunk) and not excused(n)]


def _is_test(case: ReportCase, base: CommitFiles) -> bool:
    """Tell whether the case is a real test. node passes a file that exits 0 before any has run."""
    return not case.is_suite or "node:test" not in (base.text(case.file or case.id) or "")


def _may_skip(base: CommitFiles, suite: ReportCase, skipped: list[ReportCase]) -> bool:
    """Tell whether the base's version of the suite's file marks any test as skipped.

    Its tests had no names on the base, so only the file can say that a skip is meant.
    """
    file = suite.file or skipped[0].file
    text = base.text(file) if file else None
    return text is not None and bool(_MARKED_SKIP.search(text))


def _count_names(cases: Iterable[ReportCase]) -> Counter[str]:
    """Count the cases by their names, without file and parameters."""
    return Counter(map(stable_name, cases))


def stable_name(case: ReportCase) -> str:
    """Return a test's name without file, line and parameters, which honest changes can alter."""
    name = case.name
    return name.partition("[")[0] if name.endswith("]") else re.sub(r" ?\(line \d+\)$", "", name)
