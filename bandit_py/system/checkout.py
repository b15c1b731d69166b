"""A folder that git fills and reads through a repository elsewhere and an index of its own.

The `.git` inside is only for the agent's use, and is put back as new each time, so nothing that an
agent does to it (hooks, config, commits) is ever run or trusted.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git import Git

BYTECODE = ("__pycache__/", "*.pyc")
# Never a part of anybody's work, even where no .gitignore says so.
LITTER = (
    *(*BYTECODE, ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
    *("node_modules", ".venv", ".DS_Store", "/.bandit/"),
)
# The user's choices for their own checkout, which would make this one partial or stale.
_PLAIN_INDEX = {
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.fsmonitor": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.trustCtime": "true",
    "core.checkStat": "default",
    "core.safecrlf": "false",
    "submodule.recurse": "false",
}
_PLAIN = [word for key, value in _PLAIN_INDEX.items() for word in ("-c", f"{key}={value}")]


class Checkout:
    """Patterns are those of .gitignore."""

    def __init__(self, source: Git, path: Path, index: Path) -> None:
        self.source, self.path, self.index = source, path, index
        place = {
            "GIT_DIR": str(source.git_dir),
            "GIT_WORK_TREE": str(path),
            "GIT_INDEX_FILE": str(index),
        }
        self._git = source.moved(path, place)

    @property
    def exists(self) -> bool:
        return self.index.exists() and not self.path.is_symlink() and self.path.is_dir()

    def fill(self, commit: str, spare: Sequence[str]) -> None:
        is_new = not self.exists
        for leftover in (self.path, self.index) if is_new else ():
            disk.remove(leftover)
        for folder in (self.path, self.index.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self._unlock()
        self._git.run(*_PLAIN, "read-tree", "--reset", "-u", commit)
        if not is_new:
            self._run_fully("clean", "-ffdxq", *_excluding(spare))
        self._make_repository(commit)

    def list_files(self, *options: str, patterns: Iterable[str] = ()) -> list[str]:
        return self._run_fully("ls-files", "-z", *options, *_excluding(patterns)).split("\0")[:-1]

    def tracked(self, patterns: Sequence[str]) -> list[str]:
        """The mode, blob and path of each tracked file that matches."""
        return self.list_files("--stage", "--ignored", "--cached", patterns=patterns)

    def changed(self, leave_out: Sequence[str]) -> list[str]:
        kinds = ("--deleted", "--modified", "--others", "--deduplicate", "--exclude-standard")
        paths = self.list_files(*kinds, patterns=leave_out)
        # What lay in a folder that is now a link leaves the index when the link enters it.
        return [path for path in paths if disk.is_direct(self.path, path)]

    def stage(self, paths: Iterable[str]) -> None:
        # A tracked file that became a folder, or the reverse, has to leave the index first.
        ordered = sorted(paths, key=lambda path: (os.path.lexists(self.path / path), path))
        listing = os.fsencode("".join(f"{path}\0" for path in ordered))
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        self._unlock()
        if listing:
            self._run_fully("update-index", *options, stdin=listing)

    def write_tree(self) -> str:
        self._unlock()
        return self.source.run(*_PLAIN, "write-tree", env={"GIT_INDEX_FILE": str(self.index)})

    def _run_fully(self, *args: str, stdin: bytes = b"") -> str:
        """Git skips a folder that it cannot read with only a warning, and fails on a pipe."""
        done = self._git.attempt(*_PLAIN, *args, stdin=stdin)
        if not (done.returncode or b"Permission denied" in done.stderr):
            return os.fsdecode(done.stdout)
        disk.make_readable(self.path)
        return self._git.run(*_PLAIN, *args, stdin=stdin)

    def _make_repository(self, commit: str) -> None:
        """What `git clone --shared` would make, with no process started."""
        common = self.source.common_dir
        is_sha256 = len(commit) == 64
        config = (
            f"[core]\nrepositoryformatversion = {int(is_sha256)}\n"
            + ("[extensions]\nobjectformat = sha256\n" if is_sha256 else "")
            + "[user]\nname = factory\nemail = factory@localhost\n[commit]\ngpgsign = false\n"
        )
        layout: disk.Layout = {
            "HEAD": f"{commit}\n".encode(),
            "config": config.encode(),
            "info": {"exclude": "\n".join((*LITTER, "")).encode()},
            "objects": {"info": {"alternates": os.fsencode(f"{common / 'objects'}\n")}},
            "refs": {},
        }
        disk.lay_out(str(own := self.path / ".git"), layout)
        shutil.copy2(self.index, own / "index")
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", own)

    def _unlock(self) -> None:
        """A workspace has one user at a time, so a lock is what a killed git left."""
        Path(f"{self.index}.lock").unlink(missing_ok=True)


def exactly(path: str) -> str:
    """The pattern for this path alone."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.removesuffix("/"))


def _excluding(patterns: Iterable[str]) -> list[str]:
    return [f"--exclude={pattern}" for pattern in patterns]
