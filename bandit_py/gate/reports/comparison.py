"""Holds a green run to the base's report: exit 0 is not enough."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from bandit_py.core.text import list_some
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.reports.report import Case, Report

_MARKED_SKIP = re.compile(r"skip|xfail|ignore|todo|disabled", re.IGNORECASE)


def with_status(report: Report | None, status: str) -> list[Case]:
    return [case for case in report.cases.values() if case.status == status] if report else []


def unproven(
    before: Report, after: Report, base: CommitFiles, excused: Callable[[str], bool]
) -> str | None:
    """What is wrong, if tests that were red on the base are not there and passing."""
    red = [case for case in with_status(before, "failed") if not excused(_name(case))]
    owed = _names(case for case in red if not case.is_suite)
    passed_before = _names(with_status(before, "passed"))
    short = owed + passed_before - _names(with_status(after, "passed"))
    names = [name for name in owed if name in short]
    for suite in (case for case in red if case.is_suite):
        # Its tests had no names on the base, so their file must say that a skip is meant.
        cases = [case for case in after.cases.values() if after.covers(suite, case)]
        # Some versions of node do not say which file a test is in.
        cases = cases or [c for c in after.cases.values() if not (c.module or c.id in before.cases)]
        skipped = [case for case in cases if case.status == "skipped"]
        if skipped and not _may_skip(base, suite, skipped):
            names += map(_name, skipped)
        elif not any(case.status == "passed" and _is_test(case, base) for case in cases):
            names.append(suite.id)
    return f"tests that were red are missing or skipped: {list_some(names)}" if names else None


def lost(before: Report, after: Report, excused: Callable[[str], bool]) -> str | None:
    """What is wrong, if tests that passed on the base no longer run."""
    ran = _names(case for case in after.cases.values() if case.status != "skipped")
    names = [name for name in _names(with_status(before, "passed")) - ran if not excused(name)]
    return (
        f"tests that passed on the base are missing or skipped: {list_some(names)}"
        if names
        else None
    )


def dropped(before: Report, edited: Report, excused: Callable[[str], bool]) -> list[str]:
    """The red tests that the candidate's own yardstick skips or deletes. Renaming is welcome."""
    red = _names(case for case in with_status(before, "failed") if not case.is_suite)
    passing, skipped = _names(with_status(edited, "passed")), _names(with_status(edited, "skipped"))
    has_shrunk = passing.total() < red.total() + len(with_status(before, "passed"))
    return [n for n in red - passing if (n in skipped or has_shrunk) and not excused(n)]


def _is_test(case: Case, base: CommitFiles) -> bool:
    """node passes a file that exits 0 before its tests have run."""
    return not case.is_suite or "node:test" not in (base.text(case.file or case.id) or "")


def _may_skip(base: CommitFiles, suite: Case, skipped: list[Case]) -> bool:
    file = suite.file or skipped[0].file
    text = base.text(file) if file else None
    return text is not None and bool(_MARKED_SKIP.search(text))


def _names(cases: Iterable[Case]) -> Counter[str]:
    return Counter(map(_name, cases))


def _name(case: Case) -> str:
    """Without file and parameters, which honest changes to the product can alter."""
    name = case.name
    return name.partition("[")[0] if name.endswith("]") else re.sub(r" ?\(line \d+\)$", "", name)
