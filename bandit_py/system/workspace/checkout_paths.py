"""Finds the paths that lead to the user's own copy of the code, and their place in a workspace.

The user's copy is what git tracks in the project's checkout, or in another worktree of it.
What is untracked there, such as `.venv`, counts as installed, and stays where it is.
"""

import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from bandit_py.core.events.faults import FaultError
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.workspace import Workspace

# A path starts a word or follows a flag such as `-I`. The host in a URL is not one.
_PATH_START = r"(?:(?<![\w.~})*])(?<!:/)|(?<=-[A-Za-z]))"
_HOME = r"(?:~|\$HOME|\$\{HOME\})(?=/)"
_PATH_REST = r"""[^\s:;,='"`()<>|&]*"""


class PathRedirector:
    """Translates paths in the user's checkouts to the same paths in one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.checkouts = checkouts(workspace.project)

    def locate(self, path: Path | str) -> tuple[Path, Path] | None:
        """Return the user's checkout that holds `path` and the path within it, or else None."""
        for checkout in self.checkouts:
            # As text, since `is_relative_to` is slow and each command asks for many paths.
            is_inside = f"{path}/".startswith(f"{checkout}/")
            if is_inside and not Path(path).is_relative_to(self.workspace.folder):
                return checkout, Path(path).relative_to(checkout)
        return None

    def counterpart(self, path: Path) -> Path | None:
        """Return the workspace's version of an absolute `path` to the user's code.

        Return None for any other path, which may be used as it is.
        """
        folder, name = os.path.split(path)
        as_link = os.path.normpath(os.path.join(os.path.realpath(folder), name))  # noqa: PTH118
        candidates = [as_link]
        if os.path.islink(as_link):  # noqa: PTH114
            candidates.append(os.path.realpath(as_link))
        for real in candidates:
            if (place := self.locate(real)) and not self._is_installed(*place):
                return self.workspace.path / place[1]
        return None

    def redirect(self, text: str) -> str:
        """Replace each path in `text` that leads to the user's copy by the workspace's."""
        return self._paths.sub(lambda found: self._redirect_path(found[0]), text)

    def redirect_command(self, command: str) -> str:
        """Return a shell command with its paths to the user's code pointed at the workspace.

        Raises FaultError if that is needed and the shell would misread the workspace's path.
        """
        moved = self.redirect(command)
        tree = str(self.workspace.path)
        if moved != command and re.search(r"[^\w@%+=:,./-]", tree):
            raise FaultError(
                "card",
                "A command names your checkout by its full path, so it would not test the card's "
                "work. Write its paths from the top of the project.",
            )
        return moved

    def redirect_value(self, value: str) -> str:
        """Return a variable's value with its paths to the user's code pointed at the workspace.

        In a list of paths such as PATH, an entry may hold spaces.
        """
        if "/" not in value:
            return value
        entries = value.split(os.pathsep)
        if all(entry.startswith("/") and os.path.lexists(entry) for entry in entries):
            return os.pathsep.join(map(self._redirect_path, entries))
        return self.redirect(value)

    def _redirect_path(self, written: str) -> str:
        """Return the workspace's version of one path, or the path as written if it has none."""
        path = re.sub(f"^{_HOME}", lambda _: str(Path.home()), written)
        moved = self.counterpart(Path(path))
        if moved is None:
            return written
        return f"{moved}/" if written.endswith("/") else str(moved)

    def _is_installed(self, checkout: Path, name: Path) -> bool:
        """Tell whether `name` lies in something untracked that only the user's checkout has."""
        if not name.parts:
            return False
        known = tracked(self.workspace.project, checkout)
        for part in (*reversed(name.parents[:-1]), name):
            if str(part) not in known:
                is_provided = not self._provided.isdisjoint((name, *name.parents))
                return os.path.lexists(checkout / part) and not is_provided
        return False

    @cached_property
    def _provided(self) -> set[Path]:
        """Return the paths that `setup` made or `copy` copied in the workspace."""
        additions = self.workspace.additions()
        return {Path(name) for name in (*additions.made, *additions.copied)}

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        """Return a pattern that matches absolute and home-relative paths in text."""
        # A checkout's own path is matched whole, since it may hold spaces or punctuation.
        starts = [*(re.escape(str(checkout)) for checkout in self.checkouts), _HOME, "/(?!/)"]
        return re.compile(f"{_PATH_START}(?:{'|'.join(starts)}){_PATH_REST}")


def checkouts(git: Git) -> list[Path]:
    """List the repository's worktrees, with a nested one before the one around it.

    One that holds the home folder is left out, since logins and tools live there.
    """
    found = [git.root]
    if git.common_dir.name == ".git":
        found.append(git.common_dir.parent)
    for pointer in (folder / "gitdir" for folder in git.linked_git_dirs()):
        with suppress(OSError):
            found.append((pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).parent)
    real = {path.resolve() for path in set(found) if os.path.lexists(path / ".git")}
    home = Path.home().resolve()
    return sorted((path for path in real if not home.is_relative_to(path)), reverse=True)


def tracked(git: Git, checkout: Path) -> frozenset[str]:
    """Return the tracked files of a checkout, and the folders that hold them."""
    indexes = [folder / "index" for folder in (git.common_dir, *git.linked_git_dirs())]
    return _tracked(git, checkout, tuple(map(version, indexes)))


def version(path: Path) -> tuple[int, ...] | None:
    """Return a cache key that changes whenever `path` does, or None if it is missing."""
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_nlink, stat.st_size, stat.st_ctime_ns
    return None


@lru_cache(maxsize=8)
def _tracked(git: Git, checkout: Path, versions: object) -> frozenset[str]:
    """List a checkout's tracked files and their folders. `versions` is only the cache's key."""
    listing = git.in_folder(checkout, {}).ask("ls-files", "-z", "--recurse-submodules") or ""
    names = set()
    for file in listing.split("\0"):
        name = file
        while name and name not in names:
            names.add(name)
            name = name.rpartition("/")[0]
    return frozenset(names)
