"""Prompts, transcripts and output, stored under their SHA-256."""

import hashlib
from pathlib import Path

from bandit_py.core.secrets import Secrets
from bandit_py.store import backup_links
from bandit_py.store.files import read_file, write_file
from bandit_py.store.paths import ProjectPaths

MISSING = "(no longer stored)"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Blobs:
    def __init__(self, project: ProjectPaths, secrets: Secrets) -> None:
        self._project = project
        self.secrets = secrets

    def put_text(self, text: str) -> str:
        """For what a step produced: keys are cut out."""
        return self.put(self.secrets.redact(text).encode(errors="replace"), durable=False)

    def without_keys(self, content: bytes) -> bytes:
        """For what a person wrote: every other byte stays."""
        text = content.decode(errors="surrogateescape")
        return self.secrets.redact(text).encode(errors="surrogateescape")

    def marked(self, content: bytes) -> bytes:
        """Return `content` with a marker in place of each key, for what may be run or rewritten."""
        text = content.decode(errors="surrogateescape")
        return self.secrets.mark(text).encode(errors="surrogateescape")

    def restored(self, content: bytes) -> bytes:
        """Undo `marked`, or raise `MissingKeyError`."""
        text = content.decode(errors="surrogateescape")
        return self.secrets.restore(text).encode(errors="surrogateescape")

    def put(self, content: bytes, *, durable: bool = True) -> str:
        name = digest(content)
        path = self.path(name)
        if not path.exists():
            write_file(path, content, durable=durable)
            backup_links.protect(self._project, path)
        return name

    def get(self, name: str) -> bytes | None:
        content = read_file(path := self.path(name))
        return (
            read_file(backup_links.backup_path(self._project, path)) if content is None else content
        )

    def text(self, name: str | None) -> str:
        content = self.get(name) if name else b""
        return MISSING if content is None else content.decode("utf-8-sig", errors="replace")

    def path(self, name: str) -> Path:
        return self._project.home / "blobs" / name[:2] / name[2:]
