"""JUnit XML, in the dialects of pytest, Vitest, Playwright, node, Surefire and PHPUnit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase, TestSuite

from bandit_py.gate.reports.report import Case, ReportError, Status

MAX_GROUP_DEPTH = 20
ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|((?:(?!\[\[ATTACHMENT).)+?)\]\]")
SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
NESTING = re.compile(" [>›] ")
NODE_CLASS = "test"  # node --test gives every test this class.
PYTEST_SUITE_MESSAGES = ("collection failure", "collection skipped")


def read(content: bytes) -> list[Case]:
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


def _walk(parent: JUnitXml | TestSuite, suites: tuple[str, ...]) -> Iterator[Case]:
    before = None
    for element in parent.iterchildren(TestCase):  # type: ignore[no-untyped-call]
        case = _case(element, suites)
        # pytest lists a test twice when both it and its teardown fail.
        is_echo = before and (before.id, before.status) == (case.id, "failed")
        if not (is_echo and case.message.startswith("failed on teardown")):
            yield (before := case)
    for suite in parent.iterchildren(TestSuite):  # type: ignore[no-untyped-call]
        yield from _walk(suite, (*suites, suite.name or ""))


def _case(element: TestCase, suites: tuple[str, ...]) -> Case:
    name = element.name
    holder = element.classname or ""
    file = element._elem.get("file")
    line = element._elem.get("line")
    if not name:
        raise ReportError("a test has no name, so the run was cut short")
    results = element.result
    failures = [result for result in results if not isinstance(result, Skipped)]
    # node marks a test that is yet to be written both as skipped and as failed.
    is_todo = any(result.type == "todo" for result in results)
    status: Status = "failed" if failures and not is_todo else "skipped" if results else "passed"
    is_file = holder in (name, NODE_CLASS) and SCRIPT.fullmatch(name)
    is_suite = bool(is_file) or any(result.message in PYTEST_SUITE_MESSAGES for result in results)
    if is_suite:
        holder = name if is_file or not holder else f"{holder}.{name}"
    elif holder == NODE_CLASS and not (file or "").endswith(".py"):
        holder = file or ""
        name = " > ".join((*suites, name))
    file = file or (holder if SCRIPT.fullmatch(holder) else None)
    if line and line.isdecimal() and (file or "").endswith(".py"):
        line = str(int(line) + 1)  # pytest counts from 0.
    return Case(
        id=holder if is_suite else f"{holder}::{name}" if holder else name,
        status=status,
        file=file,
        place=f"{file}:{line}" if file and line else file,
        message="\n".join(_words(result.message, result.text) for result in failures or results),
        attachments=tuple(ATTACHMENT.findall(element.system_out or "")),
        is_suite=is_suite,
        name=NESTING.split(name)[-1] if not (file or "").endswith(".py") else name,
        module=holder,
    )


def _words(headline: str | None, detail: str | None) -> str:
    headline = (headline or "").strip()
    detail = (detail or "").strip()
    return detail if detail.startswith(headline) else f"{headline}\n{detail}"
