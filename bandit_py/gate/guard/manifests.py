"""Puts some sections of one version of a manifest into another, and leaves the rest."""

import configparser
import io
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from bandit_py.gate.guard.conventions import NODE_DEPENDENCIES, NODE_RUNNERS, SECTIONS


def with_base_sections(path: str, base: str, candidate: str) -> str | None:
    """Return the candidate's manifest with the base's test settings, or None if they are equal.

    Raises `ValueError` if either text cannot be parsed.
    """
    name = posixpath.basename(path)

    def guarded(_: Any, new: Any) -> list[tuple[str, ...]]:
        """Return the keys of the test settings."""
        return [*SECTIONS[name], *(_foreign_runners(new) if name == "package.json" else ())]

    return _copy_sections(name, base, candidate, guarded)


def with_sections(path: str, source: str, destination: str, pattern: str) -> str | None:
    """Return `destination` with the sections of `source` whose dotted keys match the pattern.

    Returns None if those are equal. Raises `ValueError` if either text cannot be parsed.
    """

    def matching(old: Any, new: Any) -> list[tuple[str, ...]]:
        """Return the keys that match in either version."""
        return sorted({*_matching_keys(old, pattern), *_matching_keys(new, pattern)})

    return _copy_sections(posixpath.basename(path), source, destination, matching)


def is_same_data(path: str, one: str, other: str) -> bool:
    """Tell whether two valid versions of a manifest hold the same values, but for empty tables."""
    first, second = (_load(path, text) for text in (one, other))
    return all(first.get(key, {}) == second.get(key, {}) for key in {*first, *second})


def _matching_keys(data: Any, pattern: str) -> Iterator[tuple[str, ...]]:
    """Yield the keys of the first two levels that match, and none below one that does."""
    for key, value in data.items():
        if re.fullmatch(pattern, key):
            yield (key,)
        elif isinstance(value, dict):
            yield from ((key, inner) for inner in value if re.fullmatch(pattern, f"{key}.{inner}"))


def _copy_sections(
    name: str, source: str, destination: str, choose: Callable[[Any, Any], list[tuple[str, ...]]]
) -> str | None:
    """Return `destination` with the chosen sections of `source`, or None if they are equal."""
    try:
        old = _load(name, source)
        new = _load(name, destination)
        changed = [keys for keys in choose(old, new) if _get(old, keys) != _get(new, keys)]
        for keys in changed:
            _put(new, keys, _get(old, keys))
        return _dump(name, new) if changed else None
    except (configparser.Error, AttributeError, TypeError, RecursionError) as error:
        raise ValueError(error) from None


def _foreign_runners(package: Any) -> list[tuple[str, ...]]:
    """Return the keys of Node runners that come from a path, an address or an alias."""
    places = ((section, runner) for section in NODE_DEPENDENCIES for runner in NODE_RUNNERS)
    return [keys for keys in places if {":", "/"} & set(str(_get(package, keys)))]


def _get(data: Any, keys: tuple[str, ...]) -> Any:
    """Return the value under these nested keys, or None if there is none."""
    for key in keys:
        data = data.get(key) if data is not None else None
    return data


def _put(data: Any, keys: tuple[str, ...], value: Any) -> None:
    """Set the value under these nested keys. None deletes the last key."""
    for key in keys[:-1]:
        data = data.setdefault(key, {})
    if value is None:
        del data[keys[-1]]
    else:
        data[keys[-1]] = value


def _load(name: str, text: str) -> Any:
    """Parse a manifest as JSON, TOML or INI, by the suffix of its name."""
    if name.endswith(".json"):
        return json.loads(text or "{}")
    if name.endswith(".toml"):
        return tomllib.loads(text)
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _dump(name: str, data: Any) -> str:
    """Return a manifest's text as JSON, TOML or INI, by the suffix of its name."""
    if name.endswith(".json"):
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    if name.endswith(".toml"):
        import tomli_w

        return tomli_w.dumps(data)
    parser = configparser.RawConfigParser()
    text = io.StringIO()
    parser.read_dict(data)
    parser.write(text)
    return text.getvalue()
