"""What the refiner changes, as the log holds it."""

from typing import Literal

from bandit_py.core.record import Record
from bandit_py.core.serf import Serf

Status = Literal["waiting", "on trial", "kept", "rolled back", "rejected", "in conflict"]


class Version(Record):
    blob: str | None = None  # None: there is no such file.
    serf: Serf | None = None  # What a serf.md says.
    is_own: bool = False  # An upgrade leaves it alone.


class Change(Record):
    path: str
    before: Version
    after: Version


class Edit(Record):
    """One file's change, or the two files of a new serf."""

    id: int
    signature: str
    events: tuple[int, ...]
    reason: str
    changes: tuple[Change, ...]
    status: Status
    why: str = ""  # Of the status.

    @property
    def path(self) -> str:
        return self.changes[0].path

    @property
    def undoing(self) -> list[Change]:
        return [Change(path=c.path, before=c.after, after=c.before) for c in self.changes]

    def ruled(self, status: Status, why: str) -> "Edit":
        return self.model_copy(update={"status": status, "why": why})
