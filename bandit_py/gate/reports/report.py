"""What a run of tests says about each of them, whatever the runner."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

CaseStatus = Literal["passed", "failed", "skipped"]


class ReportError(Exception):
    """The report cannot be trusted, so it is never green."""


@dataclass(frozen=True)
class ReportCase:
    """One test's result in a report."""

    id: str  # The same in every run and workspace.
    status: CaseStatus
    file: str | None = None
    place: str | None = None  # "file:line"
    message: str = ""
    attachments: tuple[str, ...] = ()
    is_suite: bool = False  # Stands for a file or package that could not be built or loaded.
    name: str = ""  # Without file, module or class, so it survives a move.
    module: str = ""  # The runner's word for what holds the test.


@dataclass(frozen=True)
class Report:
    """The results of all the tests of a run, by id."""

    cases: dict[str, ReportCase]

    @classmethod
    def of(cls, cases: Iterable[ReportCase]) -> "Report":
        """Build a report. Cases that share an id are numbered in the order in which they came."""
        found: dict[str, ReportCase] = {}
        seen: Counter[str] = Counter()
        for case in cases:
            key = case.id
            while key in found:
                seen[case.id] += 1
                key = f"{case.id} #{seen[case.id] + 1}"
            found[key] = case if key == case.id else replace(case, id=key)
        return cls(found)

    @staticmethod
    def covers(suite_case: ReportCase, case: ReportCase) -> bool:
        """Tell whether `case` is one of the tests that `suite_case` stands for."""
        module = suite_case.module
        is_inside = not module or case.module == module or case.module.startswith(f"{module}.")
        return suite_case.is_suite and is_inside
