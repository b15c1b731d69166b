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
from bandit_py.system.workspace import left_out, refs, submodules
from bandit_py.system.workspace.checkout import NEVER_COMMITTED, Checkout, exact_pattern
from bandit_py.system.workspace.snapshot import WorkspaceSnapshot

_USES_LFS = re.compile(rb"(?m)^[^#\n]*\sfilter=lfs\b")
_NO_LFS = "This project uses Git LFS, which is not installed. Install git-lfs."


@dataclass(frozen=True)
class Additions:
    """The files that `keep`, `copy` and `setup` put in a workspace. None is an agent's work."""

    keep: Sequence[str] = ()  # Patterns; the others are paths.
    copied: Sequence[str] = ()
    made: Sequence[str] = ()
    altered: Sequence[str] = ()  # Tracked files that `setup` changed.
    inputs: str = ""  # A digest of what `setup` ran on.
    overlap: Sequence[str] = ()  # The tracked files that lie among the rest.

    @property
    def lasting(self) -> list[str]:
        """Return patterns for the untracked files that survive from one checkout to the next."""
        return [*self.keep, *map(exact_pattern, self.made)]


class Workspace:
    """A private checkout of the project at `path`, with the factory's own files in `folder`."""

    def __init__(self, project: Git, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.path = folder / "tree"
        self.scratch = folder / "scratch"
        self.altered = folder / "altered"  # The altered files, as `setup` left them.
        self.files = Checkout(project, self.path, folder / "index")
        self._additions = folder / "additions.json"
        self._left_out: list[str] = []

    def check_out(
        self, commit: str, spare: Sequence[str] = (), target: refs.Target | None = None
    ) -> None:
        """Reset the workspace to `commit`, keeping only untracked files that match `spare`.

        The scratch folder is emptied. A workspace that cannot be reset is deleted and made anew.
        """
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
        """Store the current files in git, less ignored and prepared ones. Return the tree's id."""
        # With the whole folder gone there is no work, rather than a wish to delete everything.
        if self.files.exists:
            submodules.refuse_edits(self.files)
            snapshot = self._take_snapshot(self.files, may_change_disk=True)
            self._left_out = left_out.describe(snapshot, self._edited_additions())
        elif not self.files.index.exists():
            raise GitError(f"{self.files.index} is gone")
        return self.files.write_tree()

    def left_out(self) -> list[str]:
        """Return sentences on what the agent left that the last `read_tree` did not store."""
        return list(self._left_out)

    def read_live_tree(self) -> str:
        """Return the tree of the current files, changing neither them nor the index.

        Unlike `read_tree`, this is safe while an agent is at work.
        """
        with tempfile.TemporaryDirectory() as folder:
            index = Path(shutil.copy2(self.files.index, folder))
            files = Checkout(self.project, self.path, index)
            self._take_snapshot(files, may_change_disk=False)
            return files.write_tree()

    def additions(self) -> Additions:
        """Return the saved record of what preparation added, or an empty one."""
        if not self._additions.exists():
            return Additions()
        return Additions(**json.loads(self._additions.read_bytes()))

    def record(self, additions: Additions) -> None:
        """Save the record of what preparation added to the workspace."""
        disk.write_atomically(self._additions, json.dumps(asdict(additions)))

    def remove(self) -> None:
        """Delete the workspace's whole folder."""
        disk.remove(self.folder)

    def _fill(self, commit: str, spare: Sequence[str], target: refs.Target | None) -> None:
        """Make one attempt to check out `commit` and its submodules, with an empty scratch."""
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
        """Stage the agent's changes in the index of `files`, and return what was passed over."""
        additions = self.additions()
        leave_out = [*NEVER_COMMITTED, *additions.lasting, *map(exact_pattern, additions.copied)]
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
        added = (*additions.copied, *additions.made)
        names = [name for name in added if disk.is_file(self.path / name)]
        if not names:
            return []
        prepared = self._additions.stat().st_mtime_ns
        return [name for name in names if (self.path / name).lstat().st_mtime_ns > prepared]

    def _lacks_lfs(self) -> bool:
        """Tell whether Git LFS is not installed."""
        return self.project.ask("lfs", "version") is None
