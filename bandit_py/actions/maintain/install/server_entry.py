"""The server's entry in an editor's own settings."""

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
_OUR_LAUNCH = re.compile(
    r"['/](factory|bandit_py)', \[?'mcp'"
)  # In the repr of those keys' values.

Entry = Mapping[str, Any]


def registered(text: str, path: Path, section: str, entry: Entry | None) -> str:
    """With the entry, or for None without it. What the user has added to it stays."""
    is_toml = path.suffix == ".toml"
    loads = tomllib.loads if is_toml else jsonc.loads
    source = text if is_toml or text.strip() else "{}\n"
    try:
        settings = loads(source)
    except (ValueError, RecursionError) as error:
        raise FactoryError(f"{path} cannot be parsed: {error}. Fix it and try again.") from None
    present = _present(settings, path, section)
    if entry and present:
        entry = {
            **present,
            **{key: _launch(entry[key], present.get(key)) for key in LAUNCH_KEYS if key in entry},
        }
    if entry == present:
        return text
    new = _in_toml(source, section, entry) if is_toml else _in_json(source, section, present, entry)
    with suppress(ValueError):
        if _split(loads(new), section) == (entry, *_split(settings, section)[1:]):
            return "" if new.strip() in ("", "{}") else new
    advice = f"a table of its own, as in [{section}.NAME]" if is_toml else "just once"
    raise FactoryError(
        f"{path} has its {section} in a form that cannot be edited safely. Give each server "
        f"{advice}, and try again."
    )


def _launch(new: Any, old: Any) -> Any:
    """The user's words after `mcp`, such as a folder, stay."""
    if all(isinstance(words, list) and "mcp" in words for words in (new, old)) and old[-1] != "mcp":
        return new[: new.index("mcp")] + old[old.index("mcp") :]
    return new


def _present(settings: Any, path: Path, section: str) -> Entry | None:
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
    """Our entry, the other servers, and the other settings."""
    rest = dict(settings)
    servers = dict(rest.pop(section, {}))
    return servers.pop(NAME, None), servers, rest


def _in_json(text: str, section: str, present: Entry | None, entry: Entry | None) -> str:
    if entry is None:
        return jsonc.drop(text, [section, NAME])
    if present is None:
        return jsonc.put(text, [section, NAME], entry)
    for key in (key for key in entry if entry[key] != present.get(key)):
        text = jsonc.put(text, [section, NAME, key], entry[key])
    return text


def _in_toml(text: str, section: str, entry: Entry | None) -> str:
    """Our tables go, all but their comment lines, and the entry comes at the end."""
    ours = re.compile(rf"""\s*\[\s*{section}\s*\.\s*["']?{NAME}["']?\s*[].]""")
    kept, is_ours = [], False
    for line in text.split("\n"):
        if line.lstrip().startswith("["):
            is_ours = bool(ours.match(line))
        if not is_ours or line.lstrip().startswith("#"):
            kept.append(line)
    table = tomli_w.dumps({section: {NAME: entry}}) if entry else ""
    return "\n\n".join(filter(None, ["\n".join(kept).rstrip("\n"), table.rstrip()])) + "\n"
