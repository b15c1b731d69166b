"""Reads the plain output of `cargo test`, and believes it only where it matches its own totals."""

import re
from collections import Counter

from bandit_py.gate.reports.report import CaseStatus, ReportCase, ReportError

HEADER = re.compile(
    r"^ *(?:Running (?:unittests )?(\S+) \(.*/(\w+)-[0-9a-f]+\)|(Doc-tests) (\S+))$", re.MULTILINE
)
TEST = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ignored)?", re.MULTILINE)
TOTALS = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
BUILD_ERROR = re.compile(r"^error: could not compile ", re.MULTILINE)
PANIC_PLACE = re.compile(r"panicked at (\S+\.rs):(\d+)")
DOC_LINE = re.compile(r" \(line \d+\)")


def read(text: str) -> list[ReportCase]:
    """Return the cases in Cargo's output, or one failed suite if the build failed."""
    headers = list(HEADER.finditer(text))
    if not headers and BUILD_ERROR.search(text):
        return [ReportCase("build", "failed", message=text, is_suite=True, name="build")]
    if not headers:
        raise ReportError("no JUnit XML, JSON result or known runner's output is in it")
    ends = [header.start() for header in headers[1:]] + [len(text)]
    cases = []
    for header, end in zip(headers, ends, strict=True):
        source, program, is_doc_tests, crate = header.groups()
        module = f"{crate} doc" if is_doc_tests else f"{program} {source}"
        cases += _read_program(module, text[header.end() : end])
    return cases


def _read_program(module: str, text: str) -> list[ReportCase]:
    """Return the cases of one test program. Raise `ReportError` if they do not match its totals."""
    if not re.search(r"^running \d+ tests?$", text, re.MULTILINE):
        return []  # A test program with a harness of its own.
    # Doc-tests come in up to two runs under one heading.
    totals = [sum(map(int, column)) for column in zip(*TOTALS.findall(text), strict=True)]
    listed = "\n".join(re.findall(r"^failures:\n((?:    .*\n)+)", text, re.MULTILINE))
    failed = {line.strip() for line in listed.split("\n")} - {""}
    printed = _output_by_test(text)
    cases = []
    for name, ignored in TEST.findall(text):
        if name in failed or name.rpartition(" - compile")[0] in failed:
            cases.append(_case(module, name, "failed", printed.get(name, "")))
        else:
            cases.append(_case(module, name, "skipped" if ignored else "passed", ""))
    counts = Counter(case.status for case in cases)
    if totals != [counts["passed"], counts["failed"], counts["skipped"]]:
        raise ReportError(f"the tests of {module} do not add up, so the run was cut short")
    return cases


def _output_by_test(text: str) -> dict[str, str]:
    """Return what each failed test printed, by its name."""
    parts = re.split(r"^(?:---- |failures:$)", text, flags=re.MULTILINE)
    named = (part.partition(" stdout ----\n") for part in reversed(parts))
    return {name: output for name, _, output in named}


def _case(module: str, name: str, status: CaseStatus, message: str) -> ReportCase:
    """Build the case of one test, placed where it panicked. A doc-test's line number is dropped."""
    name = DOC_LINE.sub("", name)
    place = PANIC_PLACE.search(message)
    return ReportCase(
        id=f"{module}::{name}",
        status=status,
        place=f"{place[1]}:{place[2]}" if place else None,
        message=message,
        name=name.rpartition("::")[2],
        module=module,
    )
