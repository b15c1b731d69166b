"""A private checkout that borrows the project's objects.

The factory fills and reads it through the project's git folder and an index of its own. The
`.git` inside is only for the agent's use, and is made anew each time, so nothing that an agent
does to it (hooks, config, commits) is ever run or trusted.
"""

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from bandit_py.system.git import Git, GitError

# Never a part of anybody's work, even where no .gitignore says so.
LITTER = (
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
    *("node_modules/", ".venv/", ".DS_Store", "/.bandit/"),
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
    "submodule.recurse": "false",
}
_PLAIN_OPTIONS = [word for key, value in _PLAIN_INDEX.items() for word in ("-c", f"{key}={value}")]


class Workspace:
    def __init__(self, project: Git, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.path = folder / "tree"
        self.scratch = folder / "scratch"
        self._index = folder / "index"
        place = {
            "GIT_DIR": str(project.git_dir),
            "GIT_WORK_TREE": str(self.path),
            "GIT_INDEX_FILE": str(self._index),
        }
        self._git = Git(self.path, project.env | place)

    def check_out(self, commit: str) -> None:
        """Make the files exactly those of `commit`, and empty the scratch folder."""
        try:
            self._fill(commit)
        except (GitError, OSError):
            # The last user may have left anything here, such as a folder without permissions.
            self.remove()
            try:
                self._fill(commit)
            except GitError:
                self.remove()
                raise

    def read_tree(self) -> str:
        """Store the files as they are now, less what is ignored, and return their tree."""
        self._unlock()
        paths = self._changed_paths()
        # Git would record a nested repository as a bare pointer, and lose its files.
        while nested := [path for path in paths if path.endswith("/")]:
            for path in nested:
                remove(self.path / path / ".git")
            paths = self._changed_paths()
        if paths:
            listing = os.fsencode("".join(f"{path}\0" for path in paths))
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            self._git.run(*_PLAIN_OPTIONS, "update-index", *options, stdin=listing)
        return self._git.run("write-tree")

    def remove(self) -> None:
        remove(self.folder)

    def _fill(self, commit: str) -> None:
        for leftover in (self.path / ".git", self.scratch):
            remove(leftover)
        is_new = not self._index.exists()
        if is_new:
            remove(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.scratch.mkdir()
        self._unlock()
        self._git.run(*_PLAIN_OPTIONS, "read-tree", "--reset", "-u", commit)
        if not is_new:
            self._git.run(*_PLAIN_OPTIONS, "clean", "-ffdxq")
        self._make_repository(commit)

    def _make_repository(self, commit: str) -> None:
        """What `git clone --shared` would make, with no process started."""
        common = self.project.common_dir
        is_sha256 = len(commit) == 64
        files = {
            "HEAD": f"{commit}\n",
            "objects/info/alternates": f"{common / 'objects'}\n",
            "info/exclude": "\n".join(LITTER) + "\n",
            "config": f"[core]\nrepositoryformatversion = {int(is_sha256)}\n"
            + ("[extensions]\nobjectformat = sha256\n" if is_sha256 else "")
            + "[user]\nname = factory\nemail = factory@localhost\n[commit]\ngpgsign = false\n",
        }
        own = self.path / ".git"
        for folder in ("refs", "objects/info", "info"):
            (own / folder).mkdir(parents=True)
        for name, content in files.items():
            (own / name).write_bytes(os.fsencode(content))
        shutil.copy2(self._index, own / "index")
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", own)

    def _changed_paths(self, leave_out: Sequence[str] = LITTER) -> list[str]:
        kinds = ("--deleted", "--modified", "--others", "--deduplicate", "--exclude-standard")
        excludes = (f"--exclude={pattern}" for pattern in leave_out)
        paths = self._git.fields(*_PLAIN_OPTIONS, "ls-files", "-z", *kinds, *excludes)
        # A tracked file that became a folder, or the reverse, has to leave the index first.
        return sorted(paths, key=lambda path: os.path.lexists(self.path / path))

    def _unlock(self) -> None:
        """A workspace has one user at a time, so a lock is what a killed git left."""
        self._index.with_suffix(".lock").unlink(missing_ok=True)


def remove(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
