"""Installs the MCP server, the commands and the roles in an editor, or removes them."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bandit_py.actions.factory import Warn, find_project, require_human_in
from bandit_py.actions.maintain.install import editor_files
from bandit_py.actions.maintain.install.editors import EDITORS, USER_ONLY, Editor
from bandit_py.actions.maintain.install.server_entry import with_server_entry
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.self_command import factory_argv
from bandit_py.store.files import decode, read_file, write_file

MAX_FILE_BYTES = 100_000_000  # Claude Code keeps its history with its settings.


@dataclass(frozen=True)
class InstalledFile:
    """One file of an editor's, and what the install does to it."""

    path: Path
    outcome: Literal["written", "removed", "unregistered", "current", "edited"]
    content: bytes | None = None  # Empty deletes the file, and None leaves it.


@dataclass(frozen=True)
class InstallOptions:
    """The flags of `factory install`."""

    user: bool = False
    remove: bool = False
    portable: bool = False
    dry_run: bool = False


def install(
    name: str, folder: Path, options: InstallOptions, warn: Warn
) -> tuple[list[InstalledFile], str]:
    """Set up the editor `name`. Return what happened to each file, and a line on how to use it.

    Everything is read first, so a file that is refused leaves nothing half done.
    """
    name = name.lower()
    if name not in EDITORS:
        raise FactoryError(f"There is no editor '{name}'. {suggest(name, EDITORS)}")
    if not options.dry_run:
        require_human_in(folder, warn)
    try:
        project = None if options.user or name in USER_ONLY else find_project(folder)
    except FactoryError as error:
        raise FactoryError(f"{error} For all your projects, add --user.") from None
    # An editor that is started from the desktop lacks the shell's PATH.
    program = ["factory"] if options.portable else factory_argv()
    editor = EDITORS[name](project.root if project else None, [*program, "mcp"])
    wanted: dict[Path, str] = {}
    if not options.remove:
        wanted.update(editor_files.command_files(editor))
        wanted.update(editor_files.agent_files(editor, project.serfs if project else None))
    changes = [*_plan_settings(editor, options.remove), *_plan_files(editor, wanted)]
    for change in changes:
        if change.content is not None:
            _require_writable(change.path)
    if not options.dry_run:
        for change in changes:
            _apply(change, project.root if project else Path.home())
    return changes, editor.usage


def _require_writable(path: Path) -> None:
    """Raise FactoryError if `path`, or the nearest folder above it that exists, is read-only."""
    nearest = next(filter(Path.exists, (path, *path.resolve().parents)))
    if not os.access(nearest, os.W_OK):
        raise FactoryError(f"{nearest} is read-only. Make it writable, and try again.")


def _plan_settings(editor: Editor, remove: bool) -> Iterator[InstalledFile]:
    """Yield the change that adds the server to each settings file, or removes it."""
    for path in editor.settings:
        old = read_file(path, MAX_FILE_BYTES) or b""
        text = decode(old, str(path))
        if _is_crlf(old):
            text = text.replace("\r\n", "\n")
        new = with_server_entry(text, path, editor.section, None if remove else editor.entry)
        if new == text:
            if not remove:
                yield InstalledFile(path, "current")
            continue
        content = _encode_like(new, old, path)
        if not remove:
            yield InstalledFile(path, "written", content)
        elif content:
            yield InstalledFile(path, "unregistered", content)
        else:
            yield InstalledFile(path, "removed", content)


def _is_crlf(content: bytes) -> bool:
    """Tell whether the content has line endings, and all of them are CRLF."""
    return 0 < content.count(b"\n") == content.count(b"\r\n")


def _encode_like(text: str, old: bytes, path: Path) -> bytes:
    """Encode new settings with the byte order mark and line endings of the `old` content.

    Empty settings stay empty, so that the file is deleted, unless `path` is a link.
    """
    mark = codecs.BOM_UTF8 if text and old.startswith(codecs.BOM_UTF8) else b""
    if not text and path.is_symlink():
        text = "\n" if path.suffix == ".toml" else "{}\n"
    if _is_crlf(old):
        text = text.replace("\n", "\r\n")
    return mark + text.encode()


def _plan_files(editor: Editor, wanted: dict[Path, str]) -> Iterator[InstalledFile]:
    """Yield the changes that make the editor's command and agent files those in `wanted`.

    A file of an earlier install that is not wanted is removed. An edited file is left alone.
    """
    places = filter(None, (editor.commands, editor.agents))
    present = (path for folder, pattern in places for path in sorted(folder.glob(pattern)))
    for path in dict.fromkeys([*wanted, *present]):
        content = read_file(path, MAX_FILE_BYTES)
        new = wanted.get(path, "")
        old = (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if new and old == new:
            yield InstalledFile(path, "current")
        elif editor_files.is_untouched(old) or (new and content is None):
            yield InstalledFile(path, "written" if new else "removed", new.encode())
        elif new or editor_files.STAMP in old:
            yield InstalledFile(path, "edited")


def _apply(change: InstalledFile, top: Path) -> None:
    """Write or delete one file. A deletion also removes the folders under `top` that it empties."""
    if change.content:
        _replace(change.path.resolve(), change.content)
    elif change.content is not None:
        change.path.unlink()
        with suppress(OSError):  # At the first folder that holds something else.
            for folder in (above for above in change.path.parents if top in above.parents):
                folder.rmdir()


def _replace(path: Path, content: bytes) -> None:
    """Replace a file atomically, keeping its permissions.

    Settings may hold keys, so the draft is written in a folder that only the user can read.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        write_file(draft, content, durable=True)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
