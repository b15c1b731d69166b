"""Reads values out of a project's TOML files, which may have any shape or be invalid."""

import tomllib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=8)  # A lock file is slow to parse, and is asked about several tools.
def parse_toml(text: str) -> dict[str, Any] | None:
    """Return the file's top table, which callers must not change, or None for invalid TOML."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def table_at(data: object, *keys: str) -> dict[str, Any] | None:
    """Return the table under these nested keys, or None if there is none."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else None


def walk(data: object) -> Iterator[tuple[str, object]]:
    """Yield every value at any depth with its key. An array's items come with the array's key."""
    pending: list[tuple[str, object]] = [("", data)]
    while pending:
        key, value = pending.pop()
        yield key, value
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, item) for item in value]


def strings_in(data: object) -> list[str]:
    """Return every string value at any depth."""
    return [value for _, value in walk(data) if isinstance(value, str)]
