"""Runs git on the project's repository, with none of its hooks."""

import os
import subprocess
from collections.abc import Mapping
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


class Git:
    def __init__(self, root: Path, env: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.env = {**outside_git(), "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **(env or {})}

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
            return subprocess.run(
                ["git", *_OPTIONS, *args],
                cwd=self.root,
                env={**self.env, **(env or {})},
                input=stdin,
                capture_output=True,
                timeout=GIT_SECONDS,
                # Ctrl+C must not cut git off halfway through the user's checkout.
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise GitError(f"Cannot run git: {error.filename} was not found.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {' '.join(args)} took over {GIT_SECONDS} seconds.") from None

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
        return self.ask("show-ref", "--verify", "--hash", f"refs/heads/{branch}")

    def current_branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def branches(self) -> list[str]:
        return self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None
