"""Reads a report in any known format, told by its content."""

import codecs
import json
import re
from dataclasses import replace
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.text import clip, one_line, without_colour
from bandit_py.gate.reports.formats import cargo, factory_json, gotest, jest, junit
from bandit_py.gate.reports.report import Case, ReportError

MAX_REPORT_BYTES = 32_000_000
MAX_MESSAGE_CHARACTERS = 4000


def read_cases(content: bytes, source: str, tree: Path) -> list[Case]:
    """The cases in the report called `source`, with no trace of where `tree` lies."""
    try:
        return [_tidy(case, tree) for case in _parse(content)]
    except (ReportError, FactoryError) as error:
        raise ReportError(f"{source}: {error}") from None
    except (ValueError, SyntaxError, LookupError, RecursionError) as error:
        raise ReportError(f"{source} is cut off or malformed: {one_line(str(error))}") from None


def _parse(content: bytes) -> list[Case]:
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
    # Twice, to mend the half characters that JavaScript leaves where it cuts a text.
    data = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    return jest.read(data) if "testResults" in data else factory_json.read(data)


def _tidy(case: Case, tree: Path) -> Case:
    def relative(text: str) -> str:
        return text.replace(f"file://{tree}/", "").replace(f"{tree}/", "").replace(str(tree), ".")

    file = case.file and relative(case.file)
    named = re.search(
        rf"{re.escape(str(tree))}/((?!node_modules)[^\s:]{{1,500}}+:\d+)", case.message
    )
    place = case.place or (named[1] if named else None)
    message = clip(relative(without_colour(case.message)).strip(), MAX_MESSAGE_CHARACTERS)
    return replace(
        case,
        id=relative(case.id),
        name=relative(case.name),
        module=relative(case.module),
        file=file,
        place=_place_in(message, file) or (place and relative(place)),
        message=message,
    )


def _place_in(message: str, file: str | None) -> str | None:
    """The line that failed says more than the line where the test begins."""
    found = re.search(rf"{re.escape(file)}:\d+", message) if file and message else None
    return found[0] if found else None
