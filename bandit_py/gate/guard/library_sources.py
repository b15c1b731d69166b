"""Finds the test libraries that a manifest or lock file takes from a path or a git address.

A new version of a test library is welcome. Other code under its name is not.
"""

import re
from collections.abc import Iterator

from bandit_py.gate.guard.conventions import NODE_RUNNERS
from bandit_py.gate.toml_data import parse_toml, table_at, walk

NAMES_LIBRARIES = re.compile(
    r"(^|/)(go\.mod|(pyproject|Cargo)\.toml|uv\.lock|package-lock\.json|setup\.(py|cfg)"
    r"|Pipfile|[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt)$"
)
_TOML_FILES = (".toml", "uv.lock", "Pipfile")
_SOURCE_KEYS = ("path", "git", "url", "directory", "editable")
_LIBRARY = re.compile(
    r"(?<![\w-])(pytest|pluggy|hypothesis|testify|go-cmp|gomega|pretty_assertions|rstest)(?![\w-])"
)
_DIRECT_REFERENCE = re.compile(rf"{_LIBRARY.pattern} ?@ ?(\S+)")  # As in `pytest @ git+https:…`.
_GO_REPLACEMENT = re.compile(rf"{_LIBRARY.pattern}(?: v\S+)? => (?!\S*\1 v)(\S+)")
_NPM_RESOLUTION = re.compile(
    rf'"node_modules/({"|".join(NODE_RUNNERS)})": \{{[^}}]{{,200}}?'
    r'"resolved": "(?!https?:\S*/\1-\d)(\S+)'
)


def foreign_libraries(path: str, text: str) -> set[tuple[str, str]]:
    """Return the name and source of each test library in this file that is not a registry's."""
    if path.endswith(_TOML_FILES):
        return set(_in_toml(path, text))
    patterns = (_DIRECT_REFERENCE, _GO_REPLACEMENT, _NPM_RESOLUTION)
    return {found for pattern in patterns for found in pattern.findall(text)}


def _in_toml(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the test libraries that a TOML file gives a direct reference or a source table."""
    data = parse_toml(text)
    if data is None:
        # The package manager may read a newer TOML than Python does. A manifest that cannot be
        # read is guarded whole, but no other file is.
        if not path.endswith(".toml"):
            yield from ((name, "unreadable") for name in _LIBRARY.findall(text))
        return
    tool_settings = list((table_at(data, "tool") or {}).values())
    for key, value in walk(data):
        if isinstance(value, str):
            yield from _DIRECT_REFERENCE.findall(value)
        elif isinstance(value, dict) and not any(value is table for table in tool_settings):
            yield from _sources(key, value)
            if "name" in value:  # A package in a lock file.
                yield from _sources(str(value["name"]), table_at(value, "source") or {})


def _sources(name: str, table: dict[str, object]) -> Iterator[tuple[str, str]]:
    """Yield the name with each path or address in the table, if the name is a test library's."""
    if not _LIBRARY.fullmatch(name):
        return
    for key in _SOURCE_KEYS:
        source = table.get(key)
        if isinstance(source, str):
            yield name, source
