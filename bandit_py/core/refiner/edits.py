"""What the refiner changes, as the log holds it."""

from typing import Literal

from bandit_py.core.config.serf import Serf
from bandit_py.core.record import Record

Status = Literal["waiting", "on trial", "kept", "rolled back", "rejected", "in conflict"]


class FileVersion(Record):
    """The content of one of a serf's files at one time."""

    blob: str | None = None  # None: there is no such file.
    serf: Serf | None = None  # What a serf.md says.
    is_own: bool = False  # A person made it their own, so an upgrade leaves it alone.


class FileChange(Record):
    """One file under `.bandit/`, before and after an edit."""

    path: str
    before: FileVersion
    after: FileVersion


class RefinerEdit(Record):
    """The refiner's answer to a recurring failure: one changed file, or a new serf's two."""

    id: int
    signature: str  # The recurring failure that it answers.
    events: tuple[int, ...]  # The `seq` of each event that showed the failure.
    reason: str
    changes: tuple[FileChange, ...]
    status: Status
    why: str = ""  # Why it has that status.

    @property
    def path(self) -> str:
        """Return the path of the first file that the edit changes."""
        return self.changes[0].path

    @property
    def reverse_changes(self) -> list[FileChange]:
        """Return the changes that would roll the edit back."""
        return [
            FileChange(path=change.path, before=change.after, after=change.before)
            for change in self.changes
        ]

    def with_status(self, status: Status, why: str) -> "RefinerEdit":
        """Return a copy of the edit with a new status, and the reason for it."""
        return RefinerEdit(
            id=self.id,
            signature=self.signature,
            events=self.events,
            reason=self.reason,
            changes=self.changes,
            status=status,
            why=why,
        )
