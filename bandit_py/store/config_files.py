"""Reads the files that people edit, other than cards. Each version is logged before it is used."""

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
    local_version = None if marked_local is None else digest(marked_local)
    if digest(marked) == state.files.get(CONFIG) and local_version == state.files.get(LOCAL_CONFIG):
        return
    settings = read_settings(config, local)
    if marked_local is not None:
        blobs.put(marked_local)
    yield e.SettingsChanged(settings=settings, blob=blobs.put(marked), local_blob=local_version)


def read_settings(shared: bytes | None, local: bytes | None) -> Settings:
    """Return the settings of `config.json` and `config.local.json`, or raise on a mistake.

    A key in the local file replaces the shared one whole.
    """
    keys: dict[str, object] = {}
    for name, content in ((CONFIG, shared), (LOCAL_CONFIG, local)):
        source = f".bandit/{name}"
        keys |= read_json_object(content or b"", source)
        settings = Settings.read(keys, source)
        for pattern in settings.hooks:
            if pattern and not fnmatch.filter(e.EVENT_TYPES, pattern):
                advice = suggest(pattern, e.EVENT_TYPES)
                raise FactoryError(f"{source}: hooks: there is no event type '{pattern}'. {advice}")
    return settings


def read_stored_settings(content: bytes) -> Settings:
    """Return the settings in a blob that a factory of any release stored with a gate's result."""
    return Settings.model_validate_json(content, context=STORED)


def changed_texts(
    shared: SharedFiles, blobs: Blobs, state: State, warn: Callable[[str], None]
) -> Iterator[e.FileChanged | e.RefinerWritten]:
    """Yield an event for each new version of the plan, the principles or a serf's file."""
    project = shared.project
    elsewhere = shared.names_not_on_disk()
    behind = set(state.refiner.unwritten)
    if behind and behind.isdisjoint(elsewhere) and write_refiner_edits(project, blobs, state, warn):
        behind.clear()
        yield e.RefinerWritten()
    present = set(_serf_files(project.serfs)) - elsewhere
    present.update(
        name for name in elsewhere if is_plan_or_serf_file(name) and name in shared.on_target
    )
    names = {PLAN, PRINCIPLES, *_shipped(), *present, *state.files}
    for name in sorted(names - {CONFIG, LOCAL_CONFIG, *behind}):
        if name not in present and name in state.files and _was_deleted(name, present):
            yield e.FileChanged(path=name, by="person")
            continue
        try:
            event = _changed_text(shared, blobs, state, name)
        except FactoryError as error:
            warn(f"{error} Until then its last good version holds.")
            continue
        if name.endswith("/prompt.md") and (event or name not in present):
            for part in SERF_FOLDERS:
                make_folder((project.home / name).with_name(part))
        if event:
            yield event


def is_plan_or_serf_file(name: str) -> bool:
    """Tell whether `name` is the plan, the principles, or a serf's prompt or settings."""
    match name.split("/"):
        case ["serfs", serf, "prompt.md" | "serf.md"]:
            return bool(NAME.fullmatch(serf))
    return name in (PLAN, PRINCIPLES)


def _was_deleted(name: str, present: set[str]) -> bool:
    """Tell whether a person deleted the missing file on purpose, so that it must not come back.

    That holds for a memory of a serf who is still there, and for a serf that a person made while
    all the shipped ones are still there.
    """
    match name.split("/"):
        case ["serfs", serf, "memory", _] if f"serfs/{serf}/prompt.md" in present:
            return True
        case ["serfs", serf, *_] if f"serfs/{serf}/prompt.md" not in {*_shipped(), *present}:
            return _shipped().keys() <= present
    return False


def _serf_files(folder: Path) -> Iterator[str]:
    """Yield the name under `.bandit/` of each serf's prompt, settings and memories in `folder`.

    Every command runs this, so it works on strings, which is quicker than `Path`.
    """
    for serf in filter(NAME.fullmatch, _list_folder(str(folder))):
        names = _list_folder(f"{folder}/{serf}")
        if "prompt.md" not in names:
            continue
        yield f"serfs/{serf}/prompt.md"
        if "serf.md" in names:
            yield f"serfs/{serf}/serf.md"
        for memory in filter(_MEMORY.fullmatch, _list_folder(f"{folder}/{serf}/memory")):
            yield f"serfs/{serf}/memory/{memory}"


def _list_folder(folder: str) -> list[str]:
    """Return the names in a folder, or none if it does not exist."""
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


@cache
def _shipped() -> dict[str, bytes]:
    """Return the serfs' files that come with the program, by their names under `.bandit/`."""
    return {name: (ROLES / name.removeprefix("serfs/")).read_bytes() for name in _serf_files(ROLES)}


def _changed_text(
    shared: SharedFiles, blobs: Blobs, state: State, name: str
) -> e.FileChanged | None:
    """Return an event if the file has a version that the log lacks.

    A shipped file that no person has edited is first brought up to this release's version.
    """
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
    """Return a file's content. If it is missing, bring back the version that the log holds.

    Otherwise `git clean` would switch off the project's checks.
    """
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
    """Write a missing file again from its `logged` content, and return the content.

    The file is not written if it held a key whose value this process lacks.
    """
    try:
        content = blobs.restored(logged)
    except MissingKeyError:
        return logged  # It stays in force, and a process that has the value writes it.
    if shared.may_write(name):
        write_file(shared.project.home / name, content)
    return content
