"""Renders commands and roles as an editor's files, each with a checksum that reveals edits."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomli_w
import yaml

from bandit_py.actions.maintain.install.editors import Editor
from bandit_py.core.config.serf import NAME, read_serf
from bandit_py.shipped import COMMANDS, ROLES
from bandit_py.store.files import decode, read_file

WRITING_ROLES = {"actor", "specialist"}
ARGUMENTS = "what the user wrote beside this command"
OUTSIDE = (
    "Here a person consults you from their editor, outside the factory. There may be no card, no "
    "check has been run for you, and nothing that you say lands or approves work."
)
STAMP = "# Written by `factory install`, which leaves it alone once you edit it. "
_STAMP_LINE = re.compile(rf"(?m)^{re.escape(STAMP)}(\w+)\n")


def command_files(editor: Editor) -> Iterator[tuple[Path, str]]:
    """Yield the path and text of each of the factory's slash commands for this editor."""
    for source in sorted(COMMANDS.glob("*.md")):
        _, head, body = source.read_text(encoding="utf-8").split("---\n", 2)
        fields = {"name": f"factory-{source.stem}", **yaml.safe_load(head)}
        if not editor.has_arguments:
            body = body.replace("$ARGUMENTS", ARGUMENTS)
        folder, pattern = editor.commands
        text = _markdown({key: fields[key] for key in editor.command_keys if key in fields}, body)
        yield folder / pattern.replace("*", source.stem), text


def agent_files(editor: Editor, serfs: Path | None) -> Iterator[tuple[Path, str]]:
    """Yield the path and text of a subagent file for each role, if the editor has subagents.

    A role in the project's folder `serfs` takes the place of the shipped one of that name.
    """
    if not editor.agents:
        return
    folder, pattern = editor.agents
    places = [serfs, ROLES] if serfs else [ROLES]
    names = {path.parent.name for place in places for path in place.glob("*/prompt.md")}
    for name in sorted(filter(NAME.fullmatch, names)):
        serf = read_serf(_read(places, f"{name}/serf.md"), f"serfs/{name}/serf.md")
        about = f"The factory's {name}, for when the user asks for it. {serf.mission or ''}"
        fields = {"name": f"factory-{name}", "description": about.strip(), **editor.agent_fields}
        if WRITING_ROLES.isdisjoint({name, serf.role}):
            fields |= editor.read_only_fields
        body = f"{_read(places, f'{name}/prompt.md').strip()}\n\n{OUTSIDE}\n"
        path = folder / pattern.replace("*", name)
        if path.suffix == ".toml":
            text = tomli_w.dumps(fields | {"developer_instructions": body}, multiline_strings=True)
            yield path, _stamp(text) + text
        else:
            yield path, _markdown(fields, body)


def is_untouched(text: str) -> bool:
    """Tell whether a file was written by `factory install` and has not been edited since."""
    found = _STAMP_LINE.search(text)
    return found is not None and found[0] == _stamp(text[: found.start()] + text[found.end() :])


def _markdown(fields: Mapping[str, object], body: str) -> str:
    """Return a Markdown file with `fields` and the checksum line as its YAML front matter."""
    head = "---\n" + yaml.safe_dump(dict(fields), sort_keys=False, allow_unicode=True, width=1000)
    tail = f"---\n\n{body.strip()}\n"
    return head + _stamp(head + tail) + tail


def _stamp(text: str) -> str:
    """Return the comment line with the checksum of `text`, which ignores a formatter's spacing."""
    return f"{STAMP}{hashlib.sha256(''.join(text.split()).encode()).hexdigest()[:12]}\n"


def _read(places: list[Path], name: str) -> str:
    """Return the text of the file `name` in the first of `places` that has it, or else ""."""
    for path in (place / name for place in places):
        if (content := read_file(path)) is not None:
            return decode(content, str(path)).replace("\r\n", "\n")
    return ""
