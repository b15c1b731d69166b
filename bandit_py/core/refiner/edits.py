"""What the refiner changes, as the log holds it."""

from typing import Literal

from bandit_py.core.config.serf import Serf
from bandit_py.core.record import Record

Status = Literal["waiting", "on trial", "kept", "rolled back", "rejected", "in conflict"]


class FileVersion(Record):
    blob: str | None = None  # None: there is no such file.
    serf: Serf | None = None  # What a serf.md says.
    is_own: bool = False  # An upgrade leaves it alone.


class FileChange(Record):
    path: str
    before: FileVersion
    after: FileVersion


class RefinerEdit(Record):
    """One file's change, or the two files of a new serf."""

    id: int
    signature: str
    events: tuple[int, ...]
    reason: str
    changes: tuple[FileChange, ...]
    status: Status
    why: str = ""  # Of the status.

    @property
    def path(self) -> str:
        return self.changes[0].path

    @property
    def undoing(self) -> list[FileChange]:
        return [FileChange(path=c.path, before=c.after, after=c.before) for c in self.changes]

    def ruled(self, status: Status, why: str) -> "RefinerEdit":
        return self.model_copy(update={"status": status, "why": why})
