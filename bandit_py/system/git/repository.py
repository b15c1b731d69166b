"""Runs git on the project's repository, with none of its hooks."""

import glob
import logging
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from bandit_py.core.errors import FactoryError

OLDEST_GIT = (2, 38)  # For `merge-tree --write-tree`.
GIT_SECONDS = 1800
# Set when the factory is itself started by git, as from a hook.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY",
        "GIT_NAMESPACE",
        "GIT_AUTHOR_DATE",
        "GIT_COMMITTER_DATE",
    }
)
_OPTIONS = ("-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
FACTORY_IDENTITY = {
    "GIT_AUTHOR_NAME": "factory",
    "GIT_AUTHOR_EMAIL": "factory@localhost",
    "GIT_COMMITTER_NAME": "factory",
    "GIT_COMMITTER_EMAIL": "factory@localhost",
}
MAX_LOGGED_CHARACTERS = 300

logger = logging.getLogger(__name__)


class GitError(FactoryError):
    """Git failed, or cannot be run."""


def without_url_credentials(text: str) -> str:
    """Return `text` with the user name and password taken out of each URL in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def log_git_command(args: Sequence[str], folder: Path, status: int, began: float) -> None:
    """Write a debug line for a git command that started at the monotonic time `began`."""
    if not logger.isEnabledFor(logging.DEBUG):
        return
    while args[0] == "-c":
        args = args[2:]
    command = without_url_credentials(shlex.join(args))[:MAX_LOGGED_CHARACTERS]
    elapsed = time.monotonic() - began
    logger.debug("git %s in %s exited %s after %.3f s", command, folder, status, elapsed)


def env_without_repository() -> dict[str, str]:
    """Return our environment, less the variables that point git at a particular repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


class _Process(subprocess.Popen[bytes]):
    """A git process whose `wait` returns as soon as it exits."""

    def wait(self, timeout: float | None = None) -> int:
        """Wait for the exit status, ignoring `timeout`.

        Git has closed its output by now, and a timed wait would sleep between polls.
        """
        return super().wait()


class Git:
    """Runs git commands in the folder `root`, with no hooks, prompts or automatic maintenance."""

    def __init__(self, root: Path, env: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.env = {
            **env_without_repository(),
            "LC_ALL": "C",
            "GIT_TERMINAL_PROMPT": "0",
            **(env or {}),
        }

    def in_folder(self, root: Path, env: Mapping[str, str]) -> "Git":
        """Return a copy that runs in the folder `root`, with `env` added to its environment.

        This is quicker than a new `Git`, which reads the process's environment again.
        """
        git = Git.__new__(Git)
        git.root = root
        git.env = {**self.env, **env}
        return git

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Run git and return its output, less the last newline. Raise GitError if it fails."""
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            name = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
            raise GitError(f"git {name} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """Run git and return its output, or None if it exits with a nonzero status."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """Run a git command that was given `-z`, and return its NUL-separated fields."""
        return self.run(*args).split("\0")[:-1]

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and return its exit status and raw output, whether or not it succeeds.

        Raises GitError only if git is missing or takes too long.
        """
        began = time.monotonic()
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
        log_git_command(args, self.root, process.returncode, began)
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    @cached_property
    def git_dir(self) -> Path:
        """Return the absolute path of this worktree's own git folder."""
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    @cached_property
    def common_dir(self) -> Path:
        """Return the absolute path of the git folder that all worktrees share."""
        return Path(self.run("rev-parse", "--path-format=absolute", "--git-common-dir"))

    @cached_property
    def identity(self) -> dict[str, str]:
        """Return variables that name the factory as author if git knows no user, or else none."""
        known = all(self.ask("var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER"))
        return {} if known else FACTORY_IDENTITY

    def require_version(self) -> None:
        """Raise GitError if the installed git is too old."""
        version = self.run("version").split()[2]
        if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_GIT:
            oldest = ".".join(map(str, OLDEST_GIT))
            raise GitError(f"git {version} is too old. Install git {oldest} or newer.")

    def resolve(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if it names none."""
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def tip(self, branch: str) -> str | None:
        """Return the commit id of a local branch, or None if there is no such branch."""
        ref = f"refs/heads/{branch}"
        if commit := self._read_loose_ref(ref):
            return commit
        if not self._can_only_be_packed(ref):
            return self.ask("show-ref", "--verify", "--hash", ref)
        before, found, _ = f"{self._read('packed-refs')}\n".partition(f" {ref}\n")
        return before.rpartition("\n")[2] if found else None

    def has_commits(self, names: Iterable[str]) -> bool:
        """Tell whether the repository holds every one of the named commits."""
        listed = "".join(f"{name}\n" for name in names).encode()
        return "missing" not in self.run("cat-file", "--batch-check", stdin=listed)

    def current_branch(self) -> str | None:
        """Return the name of the branch that is checked out, or None if HEAD is detached."""
        head = self._read("HEAD").removeprefix("ref: ")
        if head.startswith("refs/heads/") and (
            self._read_loose_ref(head) or self._can_only_be_packed(head)
        ):
            return head.removeprefix("refs/heads/")
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def branches(self) -> list[str]:
        """Return the names of all local branches."""
        names = self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        return list(filter(None, names.split("\n")))  # A name may hold any Unicode space.

    def linked_git_dirs(self) -> list[Path]:
        """Return the git folders of the repository's linked worktrees."""
        # Unlike this, `Path.glob` fails if the user removes their last worktree meanwhile.
        names = glob.glob("worktrees/*", root_dir=self.common_dir)  # noqa: PTH207
        return [self.common_dir / name for name in names]

    def keeps_refs_in_files(self) -> bool:
        """Tell whether the refs are plain files and `packed-refs`, and not in a reftable."""
        return "GIT_DIR" not in self.env and (self.common_dir / "refs/heads").is_dir()

    def may_have_tags(self) -> bool:
        """Tell whether there may be a tag, without running git. A False is certain."""
        if not self.keeps_refs_in_files():
            return True
        with suppress(FileNotFoundError):
            if any((self.common_dir / "refs/tags").iterdir()):
                return True
        return self._may_be_packed("refs/tags/")

    def may_block_branch(self, branch: str) -> bool:
        """Tell whether a branch may be in the way of this name. A False is certain."""
        if not self.keeps_refs_in_files():
            return True
        heads = self.common_dir / "refs/heads"
        if os.path.lexists(heads / branch):
            return True
        if any((heads / folder).is_file() for folder in Path(branch).parents):
            return True
        return self._may_be_packed(f"refs/heads/{branch.partition('/')[0]}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Tell whether `older` is `newer` or one of its ancestors."""
        if older == self._read_loose_ref(newer):
            return True
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def _read_loose_ref(self, ref: str) -> str | None:
        """Return the commit of a ref that is a plain file, without running git, or else None."""
        if not ref.startswith("refs/") or ".." in ref:
            return None
        content = self._read(ref)
        return content if OBJECT_ID.fullmatch(content) else None

    def _can_only_be_packed(self, ref: str) -> bool:
        """Tell whether `ref` has no file of its own, so that it is in `packed-refs` or nowhere.

        Git packs a ref before it deletes the file, so ask this before reading `packed-refs`.
        """
        if "GIT_DIR" in self.env:
            return False
        has_files = os.path.isdir(self._path("refs/heads"))  # noqa: PTH112
        return has_files and not os.path.lexists(self._path(ref))

    def _may_be_packed(self, prefix: str) -> bool:
        """Tell whether `packed-refs` may hold a ref that starts with `prefix`.

        Git packs a ref before it deletes the file, so look for files first.
        """
        try:
            return os.fsencode(f" {prefix}") in (self.common_dir / "packed-refs").read_bytes()
        except FileNotFoundError:
            return False

    def _path(self, name: str) -> str:
        """Return where a file of the git folder lies. Linked worktrees share their branches.

        It is text, since each step reads many refs and building a `Path` is slower than reading.
        """
        own = f"{self.root}/.git"
        if name.startswith(("refs/heads", "packed-refs")) and os.path.isfile(own):  # noqa: PTH113
            return f"{self.common_dir}/{name}"
        return f"{own}/{name}"

    def _read(self, name: str) -> str:
        """Return the text of a file in the git folder, or "" if it cannot be read or trusted."""
        if "GIT_DIR" not in self.env:  # In a workspace, `.git` is the agent's.
            with suppress(OSError, ValueError), open(self._path(name), "rb") as file:  # noqa: PTH123
                return os.fsdecode(file.read()).removesuffix("\n")
        return ""
