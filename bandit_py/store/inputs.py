"""The files that people edit, other than cards: each version is an event before it is used."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import MAX_JSON_BYTES, read_json_object
from bandit_py.core.serf import NAME, read_serf
from bandit_py.core.settings import Settings
from bandit_py.core.state import State
from bandit_py.shipped import ROLES
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import decode, make_folder, read_file, settle, write_file
from bandit_py.store.project import Project
from bandit_py.store.refined import write_refined

CONFIG = "config.json"
LOCAL_CONFIG = "config.local.json"
PLAN = "plan.md"
PRINCIPLES = "principles.md"
MAX_TEXT_BYTES = 1_000_000
SERF_FOLDERS = ("journal", "outputs", "memory", "children")
_MEMORY = re.compile(r"\w[\w .,()-]*\.(md|txt)", re.IGNORECASE)


def read_config(project: Project, blobs: Blobs, state: State) -> Iterator[e.SettingsChanged]:
    shared = _read(project, blobs, state, CONFIG, MAX_JSON_BYTES)
    if shared is None:
        return
    local = _read(project, blobs, state, LOCAL_CONFIG, MAX_JSON_BYTES)
    versions = digest(shared), None if local is None else digest(local)
    if versions != (state.files.get(CONFIG), state.files.get(LOCAL_CONFIG)):
        yield e.SettingsChanged(
            settings=read_settings(shared, local),
            blob=blobs.put(shared),
            local_blob=None if local is None else blobs.put(local),
        )


def read_settings(shared: bytes | None, local: bytes | None) -> Settings:
    """A key in the local file replaces the shared one whole."""
    keys: dict[str, object] = {}
    for name, content in ((CONFIG, shared), (LOCAL_CONFIG, local)):
        source = f".bandit/{name}"
        keys |= read_json_object(content or b"", source)
        settings = Settings.read(keys, source)
        if stray := next((k for k in settings.hooks if not fnmatch.filter(e.EVENT_TYPES, k)), None):
            advice = suggest(stray, e.EVENT_TYPES)
            raise FactoryError(f"{source}: hooks: there is no event type '{stray}'. {advice}")
    return settings


def read_texts(
    project: Project, blobs: Blobs, state: State, warn: Callable[[str], None]
) -> Iterator[e.FileChanged | e.RefinerWritten]:
    behind = set(state.refinery.unwritten)
    if behind and write_refined(project, blobs, state, warn):
        behind.clear()
        yield e.RefinerWritten()
    present = set(_serf_files(project.serfs))
    for name in sorted(
        {PLAN, PRINCIPLES, *_shipped(), *present, *state.files} - {CONFIG, LOCAL_CONFIG, *behind}
    ):
        if name not in present and name in state.files and _was_deleted(name, present):
            yield e.FileChanged(path=name, by="person")
            continue
        try:
            event = _read_text(project, blobs, state, name)
        except FactoryError as error:
            warn(f"{error} Until then its last good version holds.")
            continue
        if name.endswith("/prompt.md") and (event or name not in present):
            for part in SERF_FOLDERS:
                make_folder((project.home / name).with_name(part))
        if event:
            yield event


def _was_deleted(name: str, present: set[str]) -> bool:
    """On purpose, that is: a memory of a serf who is still there, or one serf of one's own."""
    match name.split("/"):
        case ["serfs", serf, "memory", _] if f"serfs/{serf}/prompt.md" in present:
            return True
        case ["serfs", serf, *_] if f"serfs/{serf}/prompt.md" not in {*_shipped(), *present}:
            return _shipped().keys() <= present
    return False


def _serf_files(folder: Path) -> Iterator[str]:
    """By `os` calls on strings, which every command can afford."""
    for serf in filter(NAME.fullmatch, _names(str(folder))):
        if "prompt.md" in (own := _names(f"{folder}/{serf}")):
            yield from (f"serfs/{serf}/{name}" for name in ("prompt.md", "serf.md") if name in own)
            memories = _names(f"{folder}/{serf}/memory")
            yield from (f"serfs/{serf}/memory/{n}" for n in memories if _MEMORY.fullmatch(n))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


@cache
def _shipped() -> dict[str, bytes]:
    return {name: (ROLES / name.removeprefix("serfs/")).read_bytes() for name in _serf_files(ROLES)}


def _read_text(project: Project, blobs: Blobs, state: State, name: str) -> e.FileChanged | None:
    content, recorded = _read(project, blobs, state, name, MAX_TEXT_BYTES), state.files.get(name)
    default = _shipped().get(name)
    if content is None or digest(content) == recorded:
        # An upgrade brings new prompts, but only to files that no person has made their own.
        if default is None or content == default or name in state.edited_files:
            return None
        write_file(project.home / name, content := default)
    source = f".bandit/{name}"
    text = decode(content, source)
    return e.FileChanged(
        path=name,
        serf=read_serf(text, source) if name.split("/")[2:] == ["serf.md"] else None,
        blob=blobs.put(content, durable=content != default),
        by="factory" if content == default else "person",
    )


def _read(project: Project, blobs: Blobs, state: State, name: str, limit: int) -> bytes | None:
    """A missing file comes back from the log: `git clean` must not switch off the checks."""
    content = read_file(project.home / name, limit)
    if content == b"" and state.files.get(name, digest(b"")) != digest(b""):
        settle(project.home / name)  # An editor empties a file before it writes it.
        content = read_file(project.home / name, limit)
    if content is None and name in state.files:
        content = blobs.get(state.files[name])
        if content is not None:
            write_file(project.home / name, content)
    return content and blobs.without_keys(content)
