"""Reads the report that `jest --json` writes."""

from collections.abc import Iterator

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from bandit_py.core.record import Record
from bandit_py.gate.reports.report import CaseStatus, ReportCase, ReportError

STATUSES: dict[str, CaseStatus] = {"passed": "passed", "failed": "failed"}


class _JestRecord(Record):
    """A part of Jest's report, whose keys are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel)


class JestTest(_JestRecord):
    """One test's result."""

    title: str
    status: str
    ancestor_titles: tuple[str, ...] = ()
    failure_messages: tuple[str, ...] | None = None


class JestFile(_JestRecord):
    """The results of one test file."""

    name: str
    status: str
    message: str = ""
    assertion_results: tuple[JestTest, ...]


class JestRun(_JestRecord):
    """A whole report."""

    test_results: tuple[JestFile, ...]
    was_interrupted: bool = False


def read(data: object) -> list[ReportCase]:
    """Return the cases in a decoded Jest report. Raise `ReportError` if the run was interrupted."""
    run = JestRun.model_validate(data)
    if run.was_interrupted:
        raise ReportError("the run was cut short")
    return [case for file in run.test_results for case in _cases(file)]


def _cases(file: JestFile) -> Iterator[ReportCase]:
    """Yield a case for each test in the file, and a failed suite if it failed outside its tests."""
    path = file.name
    tests = file.assertion_results
    for test in tests:
        yield ReportCase(
            id=f"{path}::{' > '.join((*test.ancestor_titles, test.title))}",
            status=STATUSES.get(test.status, "skipped"),
            file=path,
            place=path,
            message="\n".join(test.failure_messages or ()),
            name=test.title,
            module=path,
        )
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield ReportCase(
            path, "failed", path, path, file.message, is_suite=True, name=path, module=path
        )
