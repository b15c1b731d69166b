"""Reads the events of `go test -json`. See https://pkg.go.dev/cmd/test2json."""

import re
from collections import defaultdict

from pydantic import ConfigDict
from pydantic.alias_generators import to_pascal

from bandit_py.core.record import Record
from bandit_py.gate.reports.report import CaseStatus, ReportCase, ReportError

EVENT = re.compile(r'^\{(?:"(?:Time|ImportPath)":"[^"]*",)?"Action":.*', re.MULTILINE)
PLACE = re.compile(r"(?<![\w./-])[\w./-]+_test\.go:\d+")
ENDINGS: dict[str, CaseStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


class GoTestEvent(Record):
    """One line of `go test -json`."""

    model_config = ConfigDict(alias_generator=to_pascal)

    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


def read(text: str) -> list[ReportCase]:
    """Return the cases in the events of `go test -json`. Raise `ReportError` if a run never ended.

    A package that fails with no failed test, as when it does not build, becomes a failed suite.
    """
    printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running: defaultdict[str, dict[str, None]] = defaultdict(dict)
    cases: list[ReportCase] = []
    red_packages = set()
    for event in map(GoTestEvent.model_validate_json, EVENT.findall(text)):
        package = event.package
        test = event.test
        status = ENDINGS.get(event.action)
        if not event.output.startswith("=== "):
            printed[package or event.import_path, test].append(event.output)
        if event.action in ("start", "run"):
            running[package][test] = None
        if not status:
            continue
        running[package].pop(test, None)
        if test:
            cases.append(_case(package, test, status, printed.pop((package, test))))
        elif status == "failed":
            # A package that dies takes the tests that were running with it.
            unfinished = running.pop(package)
            cases += [_case(package, name, status, printed[package, name]) for name in unfinished]
            if not unfinished and package not in red_packages:
                lines = printed[event.failed_build, ""] + printed[package, ""]
                cases.append(_case(package, "", status, lines))
        if status == "failed":
            red_packages.add(package)
    if open_package := next((package for package, tests in running.items() if tests), None):
        raise ReportError(f"the run of {open_package} was cut short")
    return cases


def plain_output(output: str) -> str:
    """Return the output as it would read without `-json`."""

    def output_of(line: re.Match[str]) -> str:
        """Return the text that an event carries, or the line itself if it is no event."""
        try:
            return GoTestEvent.model_validate_json(line[0]).output
        except ValueError:
            return line[0]

    return re.sub(EVENT.pattern + "\n", output_of, output, flags=re.MULTILINE)


def _case(package: str, test: str, status: CaseStatus, lines: list[str]) -> ReportCase:
    """Build the case of one test, or of the whole package if `test` is empty."""
    message = "".join(lines) if status != "passed" else ""
    place = PLACE.search(message)
    return ReportCase(
        id=f"{package}::{test}" if test else package,
        status=status,
        place=place[0] if place else None,
        message=message,
        is_suite=not test,
        name=test or package,
        module=package,
    )
