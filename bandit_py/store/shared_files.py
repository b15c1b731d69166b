"""Reads the files under `.bandit/` that git tracks as a target branch has them.

A file on disk counts for a target, uncommitted edits included, when the checked-out commit holds
the same version of it as the target does. Any other file on disk belongs to another branch.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from bandit_py.core.errors import FactoryError
from bandit_py.store.files import read_file
from bandit_py.store.paths import ProjectPaths


class TrackedFile(NamedTuple):
    """A file as a commit holds it."""

    object_id: str
    is_executable: bool


class SharedFiles(NamedTuple):
    """Reads a target branch's version of the files under `.bandit/`, by their paths there."""

    project: ProjectPaths
    target_commit: str | None
    head_commit: str | None
    list_tracked: Callable[[str | None], Mapping[str, TrackedFile]]  # It starts a process.
    read_object: Callable[[str], bytes]

    @property
    def on_target(self) -> Mapping[str, TrackedFile]:
        """Return the files under `.bandit/` that are committed on the target branch."""
        return self.list_tracked(self.target_commit)

    @property
    def checked_out(self) -> Mapping[str, TrackedFile]:
        """Return the files under `.bandit/` that the checked-out commit holds."""
        return self.list_tracked(self.head_commit)

    def is_on_disk(self, name: str) -> bool:
        """Tell whether the file on disk counts as the target's version."""
        if self.target_commit == self.head_commit:
            return True
        return self.on_target.get(name) == self.checked_out.get(name)

    def may_write(self, name: str) -> bool:
        """Tell whether the factory may write the file. It never writes one that git tracks."""
        return name not in self.on_target and name not in self.checked_out

    def has_unused_edit(self, name: str) -> bool:
        """Tell whether the file on disk is edited, but is another branch's and so not in force."""
        if self.is_on_disk(name) or name not in self.checked_out:
            return False
        committed = self.read_object(self.checked_out[name].object_id)
        return (read_file(self.project.home / name) or committed).split() != committed.split()

    def names_not_on_disk(self) -> set[str]:
        """Return the names whose version on disk is not the target's."""
        if self.target_commit == self.head_commit:
            return set()
        return {name for name in (*self.on_target, *self.checked_out) if not self.is_on_disk(name)}

    def read(self, name: str, limit_bytes: int | None = None) -> bytes | None:
        """Return the target's version of a file, or None if it has none."""
        if self.is_on_disk(name):
            return read_file(self.project.home / name, limit_bytes)
        return self.committed(name, limit_bytes)

    def committed(self, name: str, limit_bytes: int | None = None) -> bytes | None:
        """Return the version that is committed on the target."""
        if name not in self.on_target:
            return None
        content = self.read_object(self.on_target[name].object_id)
        if limit_bytes is not None and len(content) > limit_bytes:
            raise FactoryError(
                f".bandit/{name} on the target branch is over the limit of {limit_bytes:,} bytes. "
                "Shorten it."
            )
        return content
