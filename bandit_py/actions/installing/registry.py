"""The server's entry in an editor's own settings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from bandit_py.actions.installing import jsonc
from bandit_py.core.errors import FactoryError

NAME = "factory"
LAUNCH_KEYS = ("command", "args")


def registered(text: str, path: Path, section: str, entry: Mapping[str, Any] | None) -> str:
    """With the entry, or for None without it. What the user has added to it stays."""
    is_toml = path.suffix == ".toml"
    source = text if is_toml or text.strip() else "{}\n"
    present = _present(source, path, section)
    if entry is None:
        if present is None:
            return text
        text = _put_toml(text, section, None) if is_toml else jsonc.drop(text, [section, NAME])
        return "" if text.strip() in ("", "{}") else text
    if present is None:
        if is_toml:
            return _put_toml(source, section, entry)
        return jsonc.put(source, [section, NAME], entry)
    for key in (key for key in LAUNCH_KEYS if key in entry and present.get(key) != entry[key]):
        if is_toml:
            text = _put_toml(text, section, {key: entry[key]})
        else:
            text = jsonc.put(text, [section, NAME, key], entry[key])
    return text


def _present(text: str, path: Path, section: str) -> dict[str, Any] | None:
    try:
        settings = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise FactoryError(f"{path} cannot be parsed: {error}. Fix it and try again.") from None
    if not (isinstance(settings, dict) and isinstance(settings.get(section, {}), dict)):
        raise FactoryError(
            f"{path} must be an object, as must its {section}. Fix it and try again."
        )
    if NAME not in settings.get(section, {}):
        return None
    entry = settings[section][NAME]
    lists = [entry.get(key) for key in LAUNCH_KEYS] if isinstance(entry, dict) else []
    if not any(isinstance(words, list) and "mcp" in words for words in lists):
        raise FactoryError(f"{path} has another server named {NAME}. Rename that, and try again.")
    return dict(entry)


def _put_toml(text: str, section: str, keys: Mapping[str, Any] | None) -> str:
    document: Any = tomlkit.parse(text)
    if section not in document:
        document[section] = tomlkit.table(is_super_table=True)
    servers = document[section]
    if keys is None:
        # The library files the comments above the next table under this one.
        lines = tomlkit.dumps({NAME: servers[NAME]}).splitlines(keepends=True)
        comments = [line for line in lines if line.lstrip().startswith("#")]
        if not comments:
            del servers[NAME]
            return tomlkit.dumps(document).rstrip("\n") + "\n"
        servers[NAME].clear()
        return tomlkit.dumps(document).replace(f"[{section}.{NAME}]\n", "")
    if NAME in servers:
        servers[NAME].update(keys)
    else:
        servers[NAME] = keys
    return tomlkit.dumps(document)
