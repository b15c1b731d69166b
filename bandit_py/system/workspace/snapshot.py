"""Stages what an actor left in a checkout, and keeps track of what it passed over."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import GITLINK, NEVER_COMMITTED, Checkout, IndexEntry


@dataclass
class WorkspaceSnapshot:
    """Stages an agent's changes to a checkout, and records what was not staged and why."""

    files: Checkout
    leave_out: Sequence[str]  # Patterns of untracked files that are nobody's work.
    unchanged: set[str]  # Tracked files that differ on disk, though the actor did not edit them.
    may_change_disk: bool = True
    staged: set[str] = field(default_factory=set)
    copies: set[str] = field(default_factory=set)  # Worktrees and clones of the project.
    refused: set[str] = field(default_factory=set)  # Added by the actor, but in `leave_out`.
    mode_only: set[str] = field(default_factory=set)  # Made executable in the index alone.
    new_submodules: set[str] = field(default_factory=set)

    def take(self) -> None:
        """Stage everything that the agent changed, and fill in this record's sets of paths."""
        before = self.files.entries()
        inner = self.files.inner_entries()
        sparse = (path for path, entry in (inner or {}).items() if entry.is_sparse)
        self.unchanged |= {path for path in sparse if not os.path.lexists(self.files.path / path)}
        self._stage_changes(before)
        if self.files.ignores_case:
            self._stage_renames_of_case()
        if inner is not None:
            self._follow_inner_index(before, inner)

    def _stage_changes(self, before: dict[str, IndexEntry]) -> None:
        """Stage changed and new files, except those in a nested clone of the project.

        `before` is the index as it was checked out.
        """
        top = self.files.path
        seen = set(self.unchanged)
        while paths := set(self.files.changed(self.leave_out)) - seen:
            seen |= paths
            self.copies |= self._find_copies(paths - before.keys(), before)
            paths = {path for path in paths if not self._is_in_copy(path)}
            nested = {path for path in paths if path.endswith("/")}
            if self.may_change_disk:
                for path in nested:
                    # Git would record a nested repository as a bare pointer, and lose its files.
                    disk.remove(top / path / ".git")
            self._stage(paths - nested - self._in_stored_form(paths, before))
            if not any((top / path).is_dir() for path in paths):
                break

    def _find_copies(self, new: set[str], before: dict[str, IndexEntry]) -> set[str]:
        """Find the new folders that are worktrees or clones of the project."""
        top = self.files.path
        folders = {folder for path in new for folder in _folders(path)}
        return {
            folder
            for folder in folders
            if _is_copy(self.files.source, top / folder)
            and not any(path.startswith(folder) for path in before)
        }

    def _is_in_copy(self, path: str) -> bool:
        """Tell whether `path` lies in a nested worktree or clone of the project."""
        return not self.copies.isdisjoint(_folders(path))

    def _in_stored_form(self, paths: set[str], before: dict[str, IndexEntry]) -> set[str]:
        """Return the paths whose bytes equal their blob, which a filter must not convert twice."""
        if any(Path(path).name == ".gitattributes" for path in paths):
            return set()  # Converting them anew may be the very purpose.
        return {
            path for path in paths & before.keys() if _matches_entry(self.files, path, before[path])
        }

    def _stage_renames_of_case(self) -> None:
        """Stage renames that change only case, which git misses on a disk that ignores case."""
        tracked = self.files.entries()
        by_folded_name = {path.casefold(): path for path in tracked}
        folders = {folder for path in tracked for folder in Path(path).parents}
        renames = {}
        for path in self.files.untracked_by_exact_case(self.leave_out):
            old = by_folded_name.get(path.casefold())
            if old and not _is_shared_folder(Path(old), Path(path), folders):
                renames[old] = path
        self.files.untrack(renames)
        self._stage(renames.values())

    def _follow_inner_index(
        self, before: dict[str, IndexEntry], inner: dict[str, IndexEntry]
    ) -> None:
        """Apply the agent's `git add -f` and `git rm --cached` of ignored files to our index.

        `before` is our index as it was checked out, and `inner` is the agent's index.
        """
        if inner == before:
            return
        now = self.files.entries()
        self._note_index_only_changes(before, inner, now)
        self._stage_forced(inner.keys() - now.keys(), now)
        dropped = (before.keys() & now.keys()) - inner.keys()
        if dropped:
            options = ("--cached", "--ignored", "--exclude-per-directory=.gitignore")
            self.files.untrack(dropped & set(self.files.list_files(*options)))

    def _note_index_only_changes(
        self,
        before: dict[str, IndexEntry],
        inner: dict[str, IndexEntry],
        now: dict[str, IndexEntry],
    ) -> None:
        """Record the new submodules and executable bits that only the agent's index has."""
        added = inner.keys() - now.keys()
        self.new_submodules = {path for path in added if inner[path].mode == GITLINK}
        self.new_submodules -= {*before, *(path.removesuffix("/") for path in self.copies)}
        self.mode_only = {
            path
            for path in inner.keys() & now.keys()
            if inner[path].mode == "100755"
            and now[path].mode == "100644"
            and (path not in before or before[path].mode != "100755")
        }

    def _stage_forced(self, added: set[str], now: dict[str, IndexEntry]) -> None:
        """Stage the ignored files that the agent `added` by force, except those in `leave_out`."""
        forced = {path for path in added if _is_storable(self.files.path, path)}
        forced = {path for path in forced if not self._is_in_copy(path)}
        if self.files.ignores_case:
            folded = {path.casefold() for path in now}
            forced = {path for path in forced if path.casefold() not in folded}
        if forced:
            barred = self.files.list_files("--others", "--ignored", patterns=self.leave_out)
            self.refused = forced & set(barred)
            self._stage(forced - self.refused)

    def _stage(self, paths: Iterable[str]) -> None:
        """Stage the paths, and remember that they were staged."""
        names = list(paths)
        self.staged.update(names)
        self.files.stage(names)


def _folders(path: str) -> list[str]:
    """List the folders that lead to a path, each with its slash."""
    return [path[: place + 1] for place, character in enumerate(path) if character == "/"]


def _is_copy(project: Git, folder: Path) -> bool:
    """Tell whether `folder` is a git worktree, or a repository with a commit of the project."""
    is_bare = disk.is_file(folder / "HEAD") and os.path.lexists(folder / "objects")
    if not (is_bare or os.path.lexists(folder / ".git")):
        return False
    pointer = disk.content(folder / ".git")
    if isinstance(pointer, bytes) and b"/.git/worktrees/" in pointer:
        return True  # Git itself cannot tell once the worktree is pruned.
    ids = "".join(f"{object_id}\n" for object_id in refs_of(project, folder).values())
    kinds = project.run("cat-file", "--batch-check=%(objecttype)", stdin=ids.encode())
    return "commit" in kinds.split("\n")


def refs_of(project: Git, repository: Path) -> dict[str, str]:
    """Return the refs of a repository that an agent made, running nothing that its config names."""
    text = project.ask("-c", "protocol.file.allow=always", "ls-remote", str(repository)) or ""
    lines = (line.split("\t", 1) for line in text.split("\n") if line)
    return {ref: object_id for object_id, ref in lines}


def store_aside(project: Git, folder: Path) -> str:
    """Store the files of `folder` in the project's git, on no branch, and return the tree's id."""
    with tempfile.TemporaryDirectory() as scratch:
        files = Checkout(project, folder, Path(scratch, "index"))
        files.stage(path for path in files.changed(NEVER_COMMITTED) if not path.endswith("/"))
        return files.write_tree()


def _matches_entry(files: Checkout, name: str, entry: IndexEntry) -> bool:
    """Tell whether the file `name` has exactly the mode and the bytes of its index entry."""
    path = files.path / name
    if path.is_symlink() or not (disk.is_file(path) and os.access(path, os.R_OK)):
        return False
    status = path.stat()
    if entry.mode != ("100755" if status.st_mode & 0o100 else "100644"):
        return False
    algorithm = "sha256" if len(entry.object) == 64 else "sha1"
    header = f"blob {status.st_size}\0".encode()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, header))
    return digest.hexdigest() == entry.object


def _is_shared_folder(old: Path, new: Path, folders: set[Path]) -> bool:
    """Tell whether two paths differ only in folders that are tracked under both spellings.

    A disk that ignores case shows such folders as one, so the file was not renamed.
    """
    pairs = zip(old.parents, new.parents, strict=True)
    return old.name == new.name and all(now in folders for was, now in pairs if was != now)


def _is_storable(top: Path, name: str) -> bool:
    """Tell whether `name` is a file or link that lies safely inside `top`, outside any `.git`.

    The name comes from an index that the agent wrote, so it is not trusted.
    """
    if name.startswith("/") or {"..", ".git"} & set(name.split("/")):
        return False
    return disk.is_direct(top, name) and (disk.is_file(top / name) or (top / name).is_symlink())
