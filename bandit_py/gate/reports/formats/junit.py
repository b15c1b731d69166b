"""Reads JUnit XML, in the dialects of pytest, Vitest, Playwright, node, Surefire and PHPUnit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase, TestSuite

from bandit_py.gate.reports.report import CaseStatus, ReportCase, ReportError

MAX_GROUP_DEPTH = 20
ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|((?:(?!\[\[ATTACHMENT).)+?)\]\]")
SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
NESTING = re.compile(" [>›] ")
NODE_CLASS = "test"  # node --test gives every test this class.
PYTEST_SUITE_MESSAGES = ("collection failure", "collection skipped")


def read(content: bytes) -> list[ReportCase]:
    """Return the cases in a JUnit report. Raise `ReportError` if the XML is something else."""
    try:
        root = JUnitXml.fromstring(content)
    except JUnitXmlError:
        raise ReportError("it is XML, but not a JUnit report") from None
    cases = list(_walk(root, ()))
    # Vitest reports a hook that failed as one more test, named after its group.
    groups = {
        case.id[: gap.start()]
        for case in cases
        for gap in islice(NESTING.finditer(case.id), MAX_GROUP_DEPTH)
    }
    return [
        replace(case, is_suite=True) if case.status == "failed" and case.id in groups else case
        for case in cases
    ]


def _walk(parent: JUnitXml | TestSuite, suites: tuple[str, ...]) -> Iterator[ReportCase]:
    """Yield the cases under `parent` at any depth. `suites` names the suites around it."""
    previous = None
    for element in parent.iterchildren(TestCase):  # type: ignore[no-untyped-call]
        case = _case(element, suites)
        # pytest lists a test twice when both it and its teardown fail.
        is_repeat = previous and previous.id == case.id and previous.status == "failed"
        if not (is_repeat and case.message.startswith("failed on teardown")):
            yield case
            previous = case
    for suite in parent.iterchildren(TestSuite):  # type: ignore[no-untyped-call]
        yield from _walk(suite, (*suites, suite.name or ""))


def _case(element: TestCase, suites: tuple[str, ...]) -> ReportCase:
    """Build the case for one `<testcase>`, which may stand for a file that could not be loaded."""
    name = element.name
    if not name:
        raise ReportError("a test has no name, so the run was cut short")
    module = element.classname or ""
    file = element._elem.get("file")
    is_python = (file or "").endswith(".py")
    results = element.result
    is_file = module in (name, NODE_CLASS) and bool(SCRIPT.fullmatch(name))
    is_suite = is_file or any(result.message in PYTEST_SUITE_MESSAGES for result in results)
    if is_suite:
        module = name if is_file or not module else f"{module}.{name}"
        case_id = module
    else:
        if module == NODE_CLASS and not is_python:
            module = file or ""
            name = " > ".join((*suites, name))
        case_id = f"{module}::{name}" if module else name
    if not file:
        file = module if SCRIPT.fullmatch(module) else None
    failures = [result for result in results if not isinstance(result, Skipped)]
    return ReportCase(
        id=case_id,
        status=_status(element),
        file=file,
        place=_place(file, element._elem.get("line")),
        message="\n".join(_message(result.message, result.text) for result in failures or results),
        attachments=tuple(ATTACHMENT.findall(element.system_out or "")),
        is_suite=is_suite,
        name=name if is_python else NESTING.split(name)[-1],
        module=module,
    )


def _status(element: TestCase) -> CaseStatus:
    """Return whether a `<testcase>` passed, failed or was skipped."""
    results = element.result
    if not results:
        return "passed"
    # node marks a test that is yet to be written both as skipped and as failed.
    is_todo = any(result.type == "todo" for result in results)
    if is_todo or all(isinstance(result, Skipped) for result in results):
        return "skipped"
    return "failed"


def _place(file: str | None, line: str | None) -> str | None:
    """Return `file:line` with lines counted from 1, or just the file if the line is unknown."""
    if not (file and line):
        return file
    if line.isdecimal() and file.endswith(".py"):
        return f"{file}:{int(line) + 1}"  # pytest counts from 0.
    return f"{file}:{line}"


def _message(headline: str | None, detail: str | None) -> str:
    """Join a failure's headline and detail, leaving out a headline that the detail repeats."""
    headline = (headline or "").strip()
    detail = (detail or "").strip()
    return detail if detail.startswith(headline) else f"{headline}\n{detail}"
