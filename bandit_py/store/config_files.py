"""The files that people edit, other than cards: each version is an event before it is used."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.config.serf import NAME, read_serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import MAX_JSON_BYTES, STORED, read_json_object
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.state import State
from bandit_py.shipped import ROLES
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import decode, make_folder, require_settled, write_file
from bandit_py.store.projections.refiner import write_refiner_edits
from bandit_py.store.shared_files import SharedFiles

CONFIG = "config.json"
LOCAL_CONFIG = "config.local.json"
PLAN = "plan.md"
PRINCIPLES = "principles.md"
MAX_TEXT_BYTES = 1_000_000
SERF_FOLDERS = ("journal", "outputs", "memory", "children")
_MEMORY = re.compile(r"\w[\w .,()-]*\.(md|txt)", re.IGNORECASE)


def changed_config(
    shared: SharedFiles, blobs: Blobs, state: State, warn: Callable[[str], None]
) -> Iterator[e.SettingsChanged]:
    """Yield an event if either config file has a version that the log lacks."""
    if shared.has_unused_edit(CONFIG):
        warn(
            f"The edit to .bandit/{CONFIG} is not in force, since the cards' target branch has "
            f"another version of that file. Edit it there, or use .bandit/{LOCAL_CONFIG}."
        )
    config = _read(shared, blobs, state, CONFIG, MAX_JSON_BYTES)
    if config is None:
        return
    local = _read(shared, blobs, state, LOCAL_CONFIG, MAX_JSON_BYTES)
    marked = blobs.marked(config)
    marked_local = None if local is None else blobs.marked(local)
    versions = digest(marked), None if marked_local is None else digest(marked_local)
    if versions != (state.files.get(CONFIG), state.files.get(LOCAL_CONFIG)):
        yield e.SettingsChanged(
            settings=read_settings(config, local),
            blob=blobs.put(marked),
            local_blob=None if marked_local is None else blobs.put(marked_local),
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


def read_stored_settings(content: bytes) -> Settings:
    """Return the settings in a blob that a factory of any release stored with a gate's result."""
    return Settings.model_validate_json(content, context=STORED)


def changed_texts(
    shared: SharedFiles, blobs: Blobs, state: State, warn: Callable[[str], None]
) -> Iterator[e.FileChanged | e.RefinerWritten]:
    """Yield an event for each new version of the plan, the principles or a serf's file."""
    project = shared.project
    elsewhere = shared.elsewhere()
    behind = set(state.refiner.unwritten)
    if behind and behind.isdisjoint(elsewhere) and write_refiner_edits(project, blobs, state, warn):
        behind.clear()
        yield e.RefinerWritten()
    present = set(_serf_files(project.serfs)) - elsewhere
    present.update(name for name in elsewhere if is_text(name) and name in shared.on_target)
    for name in sorted(
        {PLAN, PRINCIPLES, *_shipped(), *present, *state.files} - {CONFIG, LOCAL_CONFIG, *behind}
    ):
        if name not in present and name in state.files and _was_deleted(name, present):
            yield e.FileChanged(path=name, by="person")
            continue
        try:
            event = _read_text(shared, blobs, state, name)
        except FactoryError as error:
            warn(f"{error} Until then its last good version holds.")
            continue
        if name.endswith("/prompt.md") and (event or name not in present):
            for part in SERF_FOLDERS:
                make_folder((project.home / name).with_name(part))
        if event:
            yield event


def is_text(name: str) -> bool:
    """Whether `name` is the plan, the principles, or a serf's prompt or settings."""
    match name.split("/"):
        case ["serfs", serf, "prompt.md" | "serf.md"]:
            return bool(NAME.fullmatch(serf))
    return name in (PLAN, PRINCIPLES)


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


def _read_text(shared: SharedFiles, blobs: Blobs, state: State, name: str) -> e.FileChanged | None:
    content = _read(shared, blobs, state, name, MAX_TEXT_BYTES)
    default = _shipped().get(name)
    if content is None or digest(blobs.marked(content)) == state.files.get(name):
        # An upgrade brings new prompts, but only to files that no person has made their own.
        if default is None or content == default or name in state.edited_files:
            return None
        if shared.may_write(name):
            write_file(shared.project.home / name, default)
        elif content is not None:
            return None
        content = default
    source = f".bandit/{name}"
    text = decode(content, source)
    return e.FileChanged(
        path=name,
        serf=read_serf(text, source) if name.split("/")[2:] == ["serf.md"] else None,
        blob=blobs.put(blobs.marked(content), durable=content != default),
        by="factory" if content == default else "person",
    )


def _read(shared: SharedFiles, blobs: Blobs, state: State, name: str, limit: int) -> bytes | None:
    """Return a file's content, or else the log's: `git clean` must not switch off the checks."""
    content = shared.read(name, limit)
    if name not in state.files or (content is not None and digest(content) == state.files[name]):
        return content
    if content == b"" and shared.is_on_disk(name):
        # An editor empties a file before it writes it.
        require_settled(shared.project.home / name)
        content = shared.read(name, limit)
    logged = blobs.get(state.files[name])
    if logged is None:
        return content
    if content is None:
        return _bring_back(shared, blobs, name, logged)
    # The log's version may have come from a shell that had a variable which this process lacks.
    blobs.secrets.learn_from_original(
        logged.decode(errors="surrogateescape"), content.decode(errors="surrogateescape")
    )
    return content


def _bring_back(shared: SharedFiles, blobs: Blobs, name: str, logged: bytes) -> bytes:
    """Write a missing file again as the person wrote it, or not at all."""
    try:
        content = blobs.restored(logged)
    except MissingKeyError:
        return logged  # It stays in force, and a process that has the value writes it.
    if shared.may_write(name):
        write_file(shared.project.home / name, content)
    return content
