"""`factory install`: gives an editor the server, the commands and the roles."""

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
from bandit_py.actions.maintain.install.server_entry import registered
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.self_command import factory_argv
from bandit_py.store.files import decode, read_file, write_file

MAX_FILE_BYTES = 100_000_000  # Claude Code keeps its history with its settings.


@dataclass(frozen=True)
class InstalledFile:
    path: Path
    outcome: Literal["written", "removed", "unregistered", "current", "edited"]
    content: bytes | None = None  # Empty deletes the file, and None leaves it.


@dataclass(frozen=True)
class InstallOptions:
    user: bool = False
    remove: bool = False
    portable: bool = False
    dry_run: bool = False


def install(
    name: str, folder: Path, wish: InstallOptions, warn: Warn
) -> tuple[list[InstalledFile], str]:
    """With how to use it. All is read first, so a file that is refused leaves nothing half done."""
    if (name := name.lower()) not in EDITORS:
        raise FactoryError(f"There is no editor '{name}'. {suggest(name, EDITORS)}")
    if not wish.dry_run:
        require_human_in(folder, warn)
    try:
        project = None if wish.user or name in USER_ONLY else find_project(folder)
    except FactoryError as error:
        raise FactoryError(f"{error} For all your projects, add --user.") from None
    # An editor that is started from the desktop lacks the shell's PATH.
    program = ["factory"] if wish.portable else factory_argv()
    editor = EDITORS[name](project.root if project else None, [*program, "mcp"])
    wanted: dict[Path, str] = {}
    if not wish.remove:
        wanted.update(editor_files.command_files(editor))
        wanted.update(editor_files.agent_files(editor, project.serfs if project else None))
    changes = [*_settings(editor, wish.remove), *_files(editor, wanted)]
    for path in (change.path for change in changes if change.content is not None):
        nearest = next(filter(Path.exists, (path, *path.resolve().parents)))
        if not os.access(nearest, os.W_OK):
            raise FactoryError(f"{nearest} is read-only. Make it writable, and try again.")
    for change in () if wish.dry_run else changes:
        _apply(change, project.root if project else Path.home())
    return changes, editor.usage


def _settings(editor: Editor, remove: bool) -> Iterator[InstalledFile]:
    for path in editor.settings:
        old = read_file(path, MAX_FILE_BYTES) or b""
        text, is_crlf = decode(old, str(path)), 0 < old.count(b"\n") == old.count(b"\r\n")
        text = text.replace("\r\n", "\n") if is_crlf else text
        new = registered(text, path, editor.section, None if remove else editor.entry)
        if new != text:
            mark = codecs.BOM_UTF8 if new and old.startswith(codecs.BOM_UTF8) else b""
            new = new or ("{}\n" if path.suffix != ".toml" else "\n") * path.is_symlink()
            content = mark + (new.replace("\n", "\r\n") if is_crlf else new).encode()
            gone: Literal["unregistered", "removed"] = "unregistered" if content else "removed"
            yield InstalledFile(path, gone if remove else "written", content)
        elif not remove:
            yield InstalledFile(path, "current")


def _files(editor: Editor, wanted: dict[Path, str]) -> Iterator[InstalledFile]:
    """What an earlier install wrote and this one does not want goes, unless it was edited."""
    places = filter(None, (editor.commands, editor.agents))
    present = (path for folder, pattern in places for path in sorted(folder.glob(pattern)))
    for path in dict.fromkeys([*wanted, *present]):
        content, new = read_file(path, MAX_FILE_BYTES), wanted.get(path, "")
        old = (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if new and old == new:
            yield InstalledFile(path, "current")
        elif editor_files.is_untouched(old) or (new and content is None):
            yield InstalledFile(path, "written" if new else "removed", new.encode())
        elif new or editor_files.STAMP in old:
            yield InstalledFile(path, "edited")


def _apply(change: InstalledFile, top: Path) -> None:
    if change.content:
        _replace(change.path.resolve(), change.content)
    elif change.content is not None:
        change.path.unlink()
        with suppress(OSError):  # At the first folder that holds something else.
            for folder in (above for above in change.path.parents if top in above.parents):
                folder.rmdir()


def _replace(path: Path, content: bytes) -> None:
    """Settings may hold keys, so the draft is never more readable than the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        write_file(draft := Path(folder, "draft"), content, durable=True)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
