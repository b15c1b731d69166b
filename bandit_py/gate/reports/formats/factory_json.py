"""Reads the factory's own small JSON result, which is for evaluators that people write."""

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.record import Form
from bandit_py.gate.reports.report import CaseStatus, ReportCase


class JsonTest(Form):
    """One test in a JSON result."""

    name: NonEmptyText
    status: CaseStatus
    file: str | None = None
    line: int | None = None
    message: str = ""
    attachments: tuple[str, ...] = ()


class JsonResult(Form):
    """A whole JSON result."""

    tests: tuple[JsonTest, ...]


def read(data: object) -> list[ReportCase]:
    """Return the cases in a decoded JSON result. Raise `FactoryError` if it has another shape."""
    return [
        ReportCase(
            id=f"{test.file}::{test.name}" if test.file else test.name,
            status=test.status,
            file=test.file,
            place=f"{test.file}:{test.line}" if test.file and test.line else test.file,
            message=test.message,
            attachments=test.attachments,
            name=test.name,
            module=test.file or "",
        )
        for test in JsonResult.read(data, "JSON result").tests
    ]
