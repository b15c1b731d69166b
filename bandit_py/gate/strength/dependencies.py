"""Reads the names of the packages that a manifest depends on."""

import json
import posixpath
import re
from collections.abc import Iterator

from bandit_py.gate.toml_data import parse_toml, walk

_MANIFEST = re.compile(
    r"pyproject\.toml|Cargo\.toml|package\.json|composer\.json|go\.mod|requirements.*\.(txt|in)"
)
_LISTS_PACKAGES = re.compile(r".*[dD]ependenc(ies|y-groups)|requires?(-dev)?")
_REQUIREMENT = re.compile(r"^[ \t]*([A-Za-z0-9][\w.-]*)", re.MULTILINE)
_GO_REQUIREMENT = re.compile(r"^(?:require)?[ \t]+(\S+) v\S+(?!.*// indirect)\s", re.MULTILINE)


def is_manifest(path: str) -> bool:
    """Tell whether the file is one whose dependencies can be read."""
    return bool(_MANIFEST.fullmatch(posixpath.basename(path)))


def dependencies(path: str, text: str) -> set[str]:
    """Return the packages that a manifest names directly. An invalid one names none."""
    if path.endswith(".toml"):
        return set(_in_tables(parse_toml(text)))
    if path.endswith(".json"):
        try:
            return set(_in_tables(json.loads(text)))
        except (ValueError, RecursionError):
            return set()
    if path.endswith("go.mod"):
        return set(_GO_REQUIREMENT.findall(f"{text}\n"))
    return set(_requirement_names(text))


def _in_tables(manifest: object) -> Iterator[str]:
    """Yield the packages of each table that maps names to versions, or holds requirements."""
    for key, value in walk(manifest):
        if not _LISTS_PACKAGES.fullmatch(key):
            continue
        if isinstance(value, str):
            yield from _requirement_names(value)
        elif isinstance(value, dict) and "include-group" not in value:
            for name, wanted in value.items():
                if isinstance(wanted, list):  # A named group of requirements.
                    lines = [item for item in wanted if isinstance(item, str)]
                    yield from _requirement_names("\n".join(lines))
                else:
                    yield name


def _requirement_names(lines: str) -> list[str]:
    """Return the names of Python requirements, one a line, spelt as PyPI compares them."""
    return [re.sub(r"[-_.]+", "-", name).lower() for name in _REQUIREMENT.findall(lines)]
