"""Reads a test report in any known format, which is recognised by its content."""

import codecs
import json
import re
from dataclasses import replace
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.text import clip, one_line, without_colour
from bandit_py.gate.reports.formats import cargo, factory_json, gotest, jest, junit
from bandit_py.gate.reports.report import ReportCase, ReportError

MAX_REPORT_BYTES = 32_000_000
MAX_MESSAGE_CHARACTERS = 4000


def read_cases(content: bytes, source: str, tree: Path) -> list[ReportCase]:
    """Parse a report into cases, with their paths made relative to the workspace `tree`.

    Raises `ReportError`, which names the report by `source`, if it cannot be read.
    """
    try:
        return [_normalise(case, tree) for case in _parse(content)]
    except (ReportError, FactoryError) as error:
        raise ReportError(f"{source}: {error}") from None
    except (ValueError, SyntaxError, LookupError, RecursionError) as error:
        raise ReportError(f"{source} is cut off or malformed: {one_line(str(error))}") from None


def _parse(content: bytes) -> list[ReportCase]:
    """Parse a report with the reader for its format."""
    if len(content) > MAX_REPORT_BYTES:
        raise ReportError(f"over the limit of {MAX_REPORT_BYTES:,} bytes")
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if not content:
        raise ReportError("empty, so the run was cut short")
    if content.startswith(b"<"):
        return junit.read(content)
    text = content.decode(errors="replace").replace("\r\n", "\n")
    if gotest.EVENT.search(text):
        return gotest.read(text)
    if not text.startswith("{"):
        return cargo.read(without_colour(text))
    # It is parsed twice, to replace the half characters that JavaScript leaves in a cut text.
    data = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    return jest.read(data) if "testResults" in data else factory_json.read(data)


def _normalise(case: ReportCase, tree: Path) -> ReportCase:
    """Return the case with relative paths, a short plain message, and the best place known."""

    def relative(text: str) -> str:
        """Remove the workspace's path from the text."""
        return text.replace(f"file://{tree}/", "").replace(f"{tree}/", "").replace(str(tree), ".")

    file = relative(case.file) if case.file else case.file
    message = clip(relative(without_colour(case.message)).strip(), MAX_MESSAGE_CHARACTERS)
    place = _place_in(message, file)
    if place is None:
        reported = case.place or _first_place_in_tree(case.message, tree)
        place = relative(reported) if reported else None
    return replace(
        case,
        id=relative(case.id),
        name=relative(case.name),
        module=relative(case.module),
        file=file,
        place=place,
        message=message,
    )


def _first_place_in_tree(message: str, tree: Path) -> str | None:
    """Return the first `file:line` in the message that lies in the project's own files."""
    found = re.search(rf"{re.escape(str(tree))}/((?!node_modules)[^\s:]{{1,500}}+:\d+)", message)
    return found[1] if found else None


def _place_in(message: str, file: str | None) -> str | None:
    """Return the `file:line` that a failure's message gives for the test's file, if any.

    The line that failed says more than the line where the test begins.
    """
    found = re.search(rf"{re.escape(file)}:\d+", message) if file and message else None
    return found[0] if found else None
