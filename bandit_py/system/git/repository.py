"""Runs git on the project's repository, with none of its hooks."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bandit_py.core.errors import FactoryError

OLDEST_GIT = (2, 38)  # For `merge-tree --write-tree`.
GIT_SECONDS = 1800
# Set when the factory is itself started by git, as from a hook.
_REPOSITORY_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
    | {"GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"}
)
_OPTIONS = ("-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
FACTORY_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "factory"), ("EMAIL", "factory@localhost"))
}


class GitError(FactoryError):
    pass


def outside_git() -> dict[str, str]:
    """This process's environment, less what would point a child's git at the wrong repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """Git has closed its output by now, and a timed wait would sleep between looks."""
        return super().wait()


class Git:
    def __init__(self, root: Path, env: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.env = {**outside_git(), "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **(env or {})}

    def moved(self, root: Path, env: Mapping[str, str]) -> "Git":
        """The same git in another folder. Reading the process's environment again is slow."""
        git = Git.__new__(Git)
        git.root, git.env = root, {**self.env, **env}
        return git

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            name = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
            raise GitError(f"git {name} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output, or None where git answers no."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*args).split("\0")[:-1]

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            process = _Process(
                ["git", *_OPTIONS, *args],
                cwd=self.root,
                env={**self.env, **(env or {})},
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # Ctrl+C must not cut git off halfway through the user's checkout.
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise GitError(f"Cannot run git: {error.filename} was not found.") from None
        with process:
            try:
                output = process.communicate(stdin, GIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise GitError(f"git {' '.join(args)} took over {GIT_SECONDS} seconds.") from None
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    @cached_property
    def common_dir(self) -> Path:
        return Path(self.run("rev-parse", "--path-format=absolute", "--git-common-dir"))

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that stand in for the user's name and address, where git knows none."""
        known = all(self.ask("var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER"))
        return {} if known else FACTORY_IDENTITY

    def require_version(self) -> None:
        version = self.run("version").split()[2]
        if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_GIT:
            oldest = ".".join(map(str, OLDEST_GIT))
            raise GitError(f"git {version} is too old. Install git {oldest} or newer.")

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        if commit := self._loose(ref):
            return commit
        if not self._can_only_be_packed(ref):
            return self.ask("show-ref", "--verify", "--hash", ref)
        before, found, _ = f"{self._read('packed-refs')}\n".partition(f" {ref}\n")
        return before.rpartition("\n")[2] if found else None

    def has_commits(self, names: Iterable[str]) -> bool:
        listed = "".join(f"{name}\n" for name in names).encode()
        return "missing" not in self.run("cat-file", "--batch-check", stdin=listed)

    def current_branch(self) -> str | None:
        ref: str | None = self._read("HEAD").removeprefix("ref: ")
        is_branch = ref and ref.startswith("refs/heads/")
        if not (ref and is_branch and (self._loose(ref) or self._can_only_be_packed(ref))):
            ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def branches(self) -> list[str]:
        names = self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        return list(filter(None, names.split("\n")))  # A name may hold any Unicode space.

    def is_ancestor(self, older: str, newer: str) -> bool:
        if older == self._loose(newer):
            return True
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def _loose(self, ref: str) -> str | None:
        """A ref that is a plain file needs no process. Any other kind is left to git."""
        content = self._read(ref) if ref.startswith("refs/") and ".." not in ref else ""
        return content if OBJECT_ID.fullmatch(content) else None

    def _can_only_be_packed(self, ref: str) -> bool:
        """Git packs a ref before it deletes the file, so the file is looked at first."""
        if "GIT_DIR" in self.env:
            return False
        return self._path("refs/heads").is_dir() and not os.path.lexists(self._path(ref))

    def _path(self, name: str) -> Path:
        """Return where a file of the git folder lies. Linked worktrees share their branches."""
        own = self.root / ".git"
        if name.startswith(("refs/heads", "packed-refs")) and own.is_file():
            return self.common_dir / name
        return own / name

    def _read(self, name: str) -> str:
        if "GIT_DIR" not in self.env:  # In a workspace, `.git` is the agent's.
            with suppress(OSError, ValueError):
                return os.fsdecode(self._path(name).read_bytes()).removesuffix("\n")
        return ""
