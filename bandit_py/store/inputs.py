"""The files that people edit, other than cards: each version is an event before it is used."""

from collections.abc import Iterator
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.record import MAX_JSON_BYTES, read_json_object
from bandit_py.core.settings import Settings
from bandit_py.core.state import State
from bandit_py.shipped import ROLES
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import decode, read_file, settle, write_file
from bandit_py.store.project import Project

CONFIG = "config.json"
LOCAL_CONFIG = "config.local.json"
PLAN = "plan.md"
MAX_TEXT_BYTES = 1_000_000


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
    return settings


def read_texts(project: Project, blobs: Blobs, state: State) -> Iterator[e.FileChanged]:
    shipped = {f"serfs/{path.parent.name}/{path.name}": path for path in ROLES.glob("*/prompt.md")}
    present = (str(path.relative_to(project.home)) for path in project.serfs.glob("*/prompt.md"))
    for name in sorted({PLAN, *shipped, *present, *state.files} - {CONFIG, LOCAL_CONFIG}):
        if event := _read_text(project, blobs, state, name, shipped.get(name)):
            yield event


def _read_text(
    project: Project, blobs: Blobs, state: State, name: str, shipped: Path | None
) -> e.FileChanged | None:
    content, recorded = _read(project, blobs, state, name, MAX_TEXT_BYTES), state.files.get(name)
    default = shipped.read_bytes() if shipped else None
    if content is not None and digest(content) != recorded:
        decode(content, project.show(project.home / name))
        by_factory = content == default
        return e.FileChanged(
            path=name, blob=blobs.put(content), by="factory" if by_factory else "person"
        )
    # An upgrade brings new prompts, but only to files that no person has made their own.
    if default is not None and content != default and name not in state.edited_files:
        write_file(project.home / name, default)
        return e.FileChanged(path=name, blob=blobs.put(default), by="factory")
    return None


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
