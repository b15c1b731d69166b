"""What `jest --json` writes."""

from collections.abc import Iterator

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from bandit_py.core.record import Record
from bandit_py.gate.reports.report import Case, ReportError, Status

STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Part(Record):
    model_config = ConfigDict(alias_generator=to_camel)


class JestTest(Part):
    title: str
    status: str
    ancestor_titles: tuple[str, ...] = ()
    failure_messages: tuple[str, ...] | None = None


class File(Part):
    name: str
    status: str
    message: str = ""
    assertion_results: tuple[JestTest, ...]


class JestRun(Part):
    test_results: tuple[File, ...]
    was_interrupted: bool = False


def read(data: object) -> list[Case]:
    run = JestRun.model_validate(data)
    if run.was_interrupted:
        raise ReportError("the run was cut short")
    return [case for file in run.test_results for case in _cases(file)]


def _cases(file: File) -> Iterator[Case]:
    path = file.name
    tests = file.assertion_results
    for test in tests:
        yield Case(
            id=f"{path}::{' > '.join((*test.ancestor_titles, test.title))}",
            status=STATUSES.get(test.status, "skipped"),
            file=path,
            place=path,
            message="\n".join(test.failure_messages or ()),
            name=test.title,
            module=path,
        )
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield Case(path, "failed", path, path, file.message, is_suite=True, name=path, module=path)
