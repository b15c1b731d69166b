"""Adds, updates or removes the factory's MCP server in the text of an editor's settings."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from bandit_py.actions.maintain.install import jsonc
from bandit_py.core.errors import FactoryError

NAME = "factory"
LAUNCH_KEYS = ("command", "args")
# Matches the factory's own command line in the repr of those keys' values.
_OUR_LAUNCH = re.compile(r"['/](factory|bandit_py)', \[?'mcp'")

Entry = Mapping[str, Any]


def with_server_entry(text: str, path: Path, section: str, entry: Entry | None) -> str:
    """Return the settings `text` with our server set to `entry`, or removed if that is None.

    What the user has added to the entry stays. The result is "" if no settings are left.
    """
    is_toml = path.suffix == ".toml"
    loads = tomllib.loads if is_toml else jsonc.loads
    source = text if is_toml or text.strip() else "{}\n"
    try:
        settings = loads(source)
    except (ValueError, RecursionError) as error:
        raise FactoryError(f"{path} cannot be parsed: {error}. Fix it and try again.") from None
    present = _current_entry(settings, path, section)
    if entry and present:
        entry = {
            **present,
            **{
                key: _keep_users_arguments(entry[key], present.get(key))
                for key in LAUNCH_KEYS
                if key in entry
            },
        }
    if entry == present:
        return text
    new = (
        _edit_toml(source, section, entry)
        if is_toml
        else _edit_json(source, section, present, entry)
    )
    with suppress(ValueError):
        if _split(loads(new), section) == (entry, *_split(settings, section)[1:]):
            return "" if new.strip() in ("", "{}") else new
    advice = f"a table of its own, as in [{section}.NAME]" if is_toml else "just once"
    raise FactoryError(
        f"{path} has its {section} in a form that cannot be edited safely. Give each server "
        f"{advice}, and try again."
    )


def _keep_users_arguments(new: Any, old: Any) -> Any:
    """Return the `new` command line, with any arguments that `old` had after `mcp`."""
    if all(isinstance(words, list) and "mcp" in words for words in (new, old)) and old[-1] != "mcp":
        return new[: new.index("mcp")] + old[old.index("mcp") :]
    return new


def _current_entry(settings: Any, path: Path, section: str) -> Entry | None:
    """Return our server's entry in parsed settings, or None if there is none.

    Raises FactoryError if the settings have the wrong shape, or another server has our name.
    """
    if not (isinstance(settings, dict) and isinstance(settings.get(section, {}), dict)):
        raise FactoryError(
            f"{path} must be an object, as must its {section}. Fix it and try again."
        )
    if NAME not in settings.get(section, {}):
        return None
    entry = settings[section][NAME]
    if not (isinstance(entry, dict) and _OUR_LAUNCH.search(str([*map(entry.get, LAUNCH_KEYS)]))):
        raise FactoryError(f"{path} has another server named {NAME}. Rename that, and try again.")
    return dict(entry)


def _split(settings: Entry, section: str) -> tuple[Entry | None, Entry, Entry]:
    """Split settings into our server's entry, the other servers, and everything else."""
    rest = dict(settings)
    servers = dict(rest.pop(section, {}))
    return servers.pop(NAME, None), servers, rest


def _edit_json(text: str, section: str, present: Entry | None, entry: Entry | None) -> str:
    """Return JSON settings with our `present` entry changed to `entry`, or removed for None."""
    if entry is None:
        return jsonc.drop(text, [section, NAME])
    if present is None:
        return jsonc.put(text, [section, NAME], entry)
    for key, value in entry.items():
        if value != present.get(key):
            text = jsonc.put(text, [section, NAME, key], value)
    return text


def _edit_toml(text: str, section: str, entry: Entry | None) -> str:
    """Return TOML settings with our tables removed, and `entry`, if any, added at the end.

    Comment lines in the removed tables stay.
    """
    ours = re.compile(rf"""\s*\[\s*{section}\s*\.\s*["']?{NAME}["']?\s*[].]""")
    kept = []
    is_ours = False
    for line in text.split("\n"):
        if line.lstrip().startswith("["):
            is_ours = bool(ours.match(line))
        if not is_ours or line.lstrip().startswith("#"):
            kept.append(line)
    table = tomli_w.dumps({section: {NAME: entry}}) if entry else ""
    return "\n\n".join(filter(None, ["\n".join(kept).rstrip("\n"), table.rstrip()])) + "\n"
