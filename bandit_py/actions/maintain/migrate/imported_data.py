"""Collects what is read from an earlier tool's folder, and what could not be imported."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.record import read_json_object
from bandit_py.store.files import decode, read_file

MAX_FILE_BYTES = 20_000_000


@dataclass
class ImportedData:
    """What a migration has read so far, converted to our formats, and what it left behind."""

    source: Path  # The folder that is being read.
    files: dict[str, str] = field(default_factory=dict)  # By their paths under .bandit/.
    config: dict[str, Any] = field(default_factory=dict)
    history: dict[str, list[dict[str, object]]] = field(default_factory=dict)  # By card, or "".
    secrets: dict[str, str] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)

    def leave(self, what: Path | str, why: object) -> None:
        """Record that `what` is not imported, and the reason, to be shown to the user."""
        self.left.append(f"{what}: {why}")

    def add_settings(self, path: Path, new: dict[str, Any], unread: dict[str, Any]) -> None:
        """Add the valid settings among `new`, which came from `path`, and report the others.

        `unread` is the rest of that file. A setting that was read earlier stays.
        """
        for key, value in new.items():
            try:
                Settings.read({key: value}, "it")
                self.config.setdefault(key, value)
            except FactoryError as error:
                self.leave(path, error)
        if keys := [key for key, value in unread.items() if value]:
            self.leave(path, f"no setting here matches {', '.join(keys)}")

    def content(self, path: Path) -> bytes | None:
        """Return a file's bytes, or None if it is missing. An unreadable one is also reported.

        A link is not followed: a cloned repository could point one at any file of the user's.
        """
        try:
            if any(p.is_symlink() for p in (path, *path.parents) if self.source in p.parents):
                raise FactoryError("it is a link, or lies behind one")
            return read_file(path, MAX_FILE_BYTES) if path.is_file() else None
        except (FactoryError, OSError) as error:
            self.leave(path, error)
            return None

    def text(self, path: Path) -> str:
        """Return a file's text with LF line endings, or "" if it is missing or unreadable."""
        try:
            return re.sub(r"\r\n?", "\n", decode(self.content(path) or b"", "it"))
        except FactoryError as error:
            self.leave(path, error)
            return ""

    def json(self, path: Path) -> dict[str, Any]:
        """Return the JSON object in a file, or an empty one if it is missing or unreadable."""
        try:
            return read_json_object(self.content(path) or b"", "it")
        except FactoryError as error:
            self.leave(path, error)
            return {}
