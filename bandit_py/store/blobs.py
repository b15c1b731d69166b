"""Prompts, transcripts and output, stored under their SHA-256."""

import hashlib
from pathlib import Path

from bandit_py.core.secrets import Secrets
from bandit_py.store import backup_links
from bandit_py.store.files import read_file, write_file
from bandit_py.store.paths import ProjectPaths

MISSING = "(no longer stored)"


def digest(content: bytes) -> str:
    """Return the SHA-256 of the content in hex, which is also its name as a blob."""
    return hashlib.sha256(content).hexdigest()


class Blobs:
    """The files under `.bandit/blobs/`, which events name in place of long content."""

    def __init__(self, project: ProjectPaths, secrets: Secrets) -> None:
        self._project = project
        self.secrets = secrets

    def put_text(self, text: str) -> str:
        """Store text that a step produced, with keys cut out, and return the blob's name."""
        return self.put(self.secrets.redact(text).encode(errors="replace"), durable=False)

    def without_keys(self, content: bytes) -> bytes:
        """Return `content` with `${NAME}` in place of each key, and every other byte unchanged."""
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
        """Store the content as it is, and return the blob's name. `durable` waits for the disk."""
        name = digest(content)
        path = self.path(name)
        if not path.exists():
            write_file(path, content, durable=durable)
            backup_links.protect(self._project, path)
        return name

    def get(self, name: str) -> bytes | None:
        """Return a blob's content, from its backup link if need be, or None if it is gone."""
        path = self.path(name)
        content = read_file(path)
        if content is None:
            return read_file(backup_links.backup_path(self._project, path))
        return content

    def text(self, name: str | None) -> str:
        """Return a blob as text: empty for no name, and a short notice if the blob is gone."""
        content = self.get(name) if name else b""
        return MISSING if content is None else content.decode("utf-8-sig", errors="replace")

    def path(self, name: str) -> Path:
        """Return where the blob with this name is stored."""
        return self._project.home / "blobs" / name[:2] / name[2:]
