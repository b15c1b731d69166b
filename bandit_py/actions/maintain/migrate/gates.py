"""Reads wisbech/bandit's `bandit.json`: its gates, its setup and its protected paths."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from bandit_py.actions.maintain.migrate.imported_data import ImportedData


def read_gates(source: Path, found: ImportedData) -> None:
    """Add the settings in the `bandit.json` beside an earlier tool's folder to `found`."""
    path = source.parent / "bandit.json"
    old = replace(found, source=source.parent).json(path)  # It shares the list of what is left.
    new = take_gates(found, path, old)
    if setup := _take_commands(found, path, old, "setup"):
        new["setup"] = " && ".join(setup)
    if _is_words(old.get("protected")):
        # Each is a path from the root there, and a pattern here.
        new["guard"] = [f"/{GitIgnoreSpecPattern.escape(name)}" for name in old.pop("protected")]
    found.add_settings(path, new, old)


def take_gates(found: ImportedData, path: Path, old: dict[str, Any]) -> dict[str, Any]:
    """Remove `gates` from an old config, and return them as our `checks` setting, if any."""
    commands = _take_commands(found, path, old, "gates")
    checks = [{"name": f"gate-{n}", "command": command} for n, command in enumerate(commands, 1)]
    return {"checks": checks} if checks else {}


def _take_commands(found: ImportedData, path: Path, old: dict[str, Any], key: str) -> list[str]:
    """Remove a list of argument lists from an old config, and return them as shell commands."""
    entries = old.pop(key, None) or []
    if isinstance(entries, list) and all(map(_is_words, entries)):
        return [shlex.join(entry) for entry in entries]
    found.leave(path, f'{key} is not a list of argument lists, such as [["bun", "test"]]')
    return []


def _is_words(value: object) -> bool:
    """Tell whether the value is a list of one or more strings."""
    return isinstance(value, list) and bool(value) and all(isinstance(x, str) for x in value)
