"""Works out what `setup` depends on: the files that it is expected to read, and those it did."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from bandit_py.system import disk
from bandit_py.system.workspace.checkout import exact_pattern
from bandit_py.system.workspace.workspace import Workspace

MANIFESTS = (
    "*.lock",
    "*.lockb",
    "*.lockfile",
    "*-lock.json",
    "*-lock.yaml",
    ".tool-versions",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "uv.toml",
    ".python-version",
    "*requirements*.txt",
    "**/requirements/*.txt",
    "constraints*.txt",
    "environment.y*ml",
    "package.json",
    "npm-shrinkwrap.json",
    "pnpm-workspace.yaml",
    ".npmrc",
    ".yarnrc*",
    ".nvmrc",
    "go.mod",
    "go.sum",
    "go.work",
    "Cargo.toml",
    "composer.json",
    "Gemfile",
    "*.gemspec",
    "pom.xml",
    "*.gradle",
    "*.gradle.kts",
    "libs.versions.toml",
    "mix.exs",
    "*.csproj",
)
RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile", "*.mk"), "just": ("[Jj]ustfile",)}
# Git reads these to find the repository, and neither tells it anything about the commit.
_SAME_FOR_ALL_COMMITS = (".git/HEAD", ".git/config")


@dataclass(frozen=True)
class Reads:
    """The tracked files that a run of `setup` read or changed, and the folders that it listed."""

    files: Sequence[str] = ()
    folders: Sequence[str] = ()
    whole_commit: bool = False  # It asked git, or the disk does not record what is read.

    def digest(self, workspace: Workspace, commit: str) -> str:
        """Return a hash of what those reads would find in a workspace that is at `commit`."""
        if self.whole_commit:
            return commit
        entries = workspace.files.entries()
        listed = set(self.folders)
        paths = {*entries, *_folders_of(list(entries))}
        names = sorted(path for path in paths if str(PurePath(path).parent) in listed)
        return digest_of([entries.get(name) for name in self.files], names)


class ReadWatcher:
    """Notices what is read in a workspace from now on, by the access times of its files."""

    def __init__(self, workspace: Workspace) -> None:
        self._top = workspace.path
        self._files = list(workspace.files.entries())
        self._folders = _folders_of(self._files)
        inner = (path for path in (self._top / ".git").rglob("*") if path.is_file())
        names = (str(path.relative_to(self._top)) for path in inner)
        self._git_files = [name for name in names if name not in _SAME_FOR_ALL_COMMITS]
        self._is_blind = not _records_reads(workspace.scratch)
        watched = (*self._files, *self._folders, *self._git_files)
        self._changed_at = {name: _mark_unread(self._top / name) for name in watched}

    def reads(self) -> Reads:
        """Return what has been read so far."""
        if self._is_blind or any(map(self._was_used, self._git_files)):
            return Reads(whole_commit=True)
        files = [name for name in self._files if self._was_used(name)]
        return Reads(files, [name for name in self._folders if _was_read(self._top / name)])

    def _was_used(self, name: str) -> bool:
        """Tell whether a file was read, changed or deleted."""
        path = self._top / name
        return _was_read(path) or path.lstat().st_ctime_ns != self._changed_at[name]


def digest_inputs(workspace: Workspace, setup: str) -> str:
    """Return a hash of the `setup` command, the manifests and lock files, and files it names."""
    if not setup:
        return ""
    words = command_words(setup)
    scripts = [os.path.normpath(word) for word in words if disk.is_file(workspace.path / word)]
    recipes = (pattern for word in words for pattern in RECIPES.get(word, ()))
    entries = workspace.files.tracked([*MANIFESTS, *recipes, *map(exact_pattern, scripts)])
    return hashlib.sha256(os.fsencode("\0".join([setup, *entries]))).hexdigest()


def command_words(setup: str) -> list[str]:
    """Return the words of a shell command that may name a file or a program."""
    return re.findall(r"[\w./@+-]+", setup)


def digest_of(*values: object) -> str:
    """Return a hash of plain values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _folders_of(files: Sequence[str]) -> list[str]:
    """Return every folder that holds one of the files. The top one is "."."""
    return sorted({".", *(str(folder) for name in files for folder in PurePath(name).parents)})


def _mark_unread(path: Path) -> int:
    """Set the access time of `path` to zero, and return the time of that change."""
    os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)
    return path.lstat().st_ctime_ns


def _was_read(path: Path) -> bool:
    """Tell whether a path that was marked as unread has since been read or deleted."""
    return not os.path.lexists(path) or path.lstat().st_atime_ns != 0


def _records_reads(folder: Path) -> bool:
    """Tell whether the disk records that a file is read, and that a folder is listed."""
    sample = folder / "sample"
    sample.write_text("sample")
    for path in (sample, folder):
        _mark_unread(path)
    sample.read_text()
    list(folder.iterdir())
    is_recorded = _was_read(sample) and _was_read(folder)
    sample.unlink()
    return is_recorded
