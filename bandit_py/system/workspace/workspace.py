"""A private checkout that borrows the project's objects, with what was added to make it run."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace import left_out, submodules
from bandit_py.system.workspace.checkout import LITTER, Checkout, exactly
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.snapshot import WorkspaceSnapshot

__all__ = ["Additions", "Target", "Workspace"]

_USES_LFS = re.compile(rb"(?m)^[^#\n]*\sfilter=lfs\b")
_NO_LFS = "This project uses Git LFS, which is not installed. Install git-lfs."


@dataclass(frozen=True)
class Additions:
    """What preparation did to a workspace. None of it is anybody's work."""

    keep: Sequence[str] = ()  # Patterns; the others are paths.
    copied: Sequence[str] = ()
    made: Sequence[str] = ()
    altered: Sequence[str] = ()  # Tracked files that `setup` changed.
    inputs: str = ""  # A digest of what `setup` ran on.
    overlap: Sequence[str] = ()  # The tracked files that lie among the rest.

    @property
    def lasting(self) -> list[str]:
        return [*self.keep, *map(exactly, self.made)]


class Workspace:
    def __init__(self, project: Git, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.path = folder / "tree"
        self.scratch = folder / "scratch"
        self.altered = folder / "altered"  # The altered files, as `setup` left them.
        self.files = Checkout(project, self.path, folder / "index")
        self._additions = folder / "additions.json"
        self._left_out: list[str] = []

    def check_out(
        self, commit: str, spare: Sequence[str] = (), target: Target | None = None
    ) -> None:
        """Leave only the files of `commit` and what matches `spare`, and an empty scratch."""
        try:
            self._fill(commit, spare, target)
        except (GitError, OSError):
            # The last user may have left anything here, such as a folder without permissions.
            self.remove()
            try:
                self._fill(commit, spare, target)
            except (GitError, OSError) as error:
                self.remove()
                if "git-lfs" in str(error) and self._lacks_lfs():
                    raise GitError(_NO_LFS) from None
                raise

    def read_tree(self) -> str:
        """Store the files as they are now, less what is ignored or added, and return their tree."""
        # With the whole folder gone there is no work, rather than a wish to delete everything.
        if self.files.exists:
            submodules.refuse_edits(self.files)
            snapshot = self._take_snapshot(self.files, may_change_disk=True)
            self._left_out = left_out.describe(snapshot, self._edited_additions())
        elif not self.files.index.exists():
            raise GitError(f"{self.files.index} is gone")
        return self.files.write_tree()

    def left_out(self) -> list[str]:
        """Say in a few sentences what the actor left that `read_tree` did not store."""
        return list(self._left_out)

    def glimpse_tree(self) -> str:
        """As `read_tree`, while an agent is at work: nothing changes, not even the index."""
        with tempfile.TemporaryDirectory() as folder:
            index = Path(shutil.copy2(self.files.index, folder))
            files = Checkout(self.project, self.path, index)
            self._take_snapshot(files, may_change_disk=False)
            return files.write_tree()

    def additions(self) -> Additions:
        if not self._additions.exists():
            return Additions()
        return Additions(**json.loads(self._additions.read_bytes()))

    def record(self, additions: Additions) -> None:
        draft = self._additions.with_suffix(".new")
        draft.write_text(json.dumps(asdict(additions)))
        draft.replace(self._additions)

    def remove(self) -> None:
        disk.remove(self.folder)

    def _fill(self, commit: str, spare: Sequence[str], target: Target | None) -> None:
        for leftover in (self._additions, self.scratch):
            disk.remove(leftover)
        self._left_out = []
        self.files.fill(commit, spare, target)
        attributes = disk.content(self.path / ".gitattributes")
        if isinstance(attributes, bytes) and _USES_LFS.search(attributes) and self._lacks_lfs():
            raise GitError(_NO_LFS)
        submodules.fill(self.files, spare)
        self.scratch.mkdir()

    def _take_snapshot(self, files: Checkout, may_change_disk: bool) -> WorkspaceSnapshot:
        additions = self.additions()
        leave_out = [*LITTER, *additions.lasting, *map(exactly, additions.copied)]
        as_set_up = {
            name
            for name in additions.altered
            if disk.is_same(self.path / name, self.altered / name)
        }
        snapshot = WorkspaceSnapshot(files, leave_out, as_set_up, may_change_disk)
        snapshot.take()
        return snapshot

    def _edited_additions(self) -> list[str]:
        """List the single files from `copy` and `setup` that were written after preparation."""
        additions = self.additions()
        names = [n for n in (*additions.copied, *additions.made) if disk.is_file(self.path / n)]
        prepared = self._additions.stat().st_mtime_ns if names else 0
        return [name for name in names if (self.path / name).lstat().st_mtime_ns > prepared]

    def _lacks_lfs(self) -> bool:
        return self.project.ask("lfs", "version") is None
