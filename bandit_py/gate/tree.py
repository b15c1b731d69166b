"""Reads a commit's files without a checkout."""

from functools import lru_cache

from bandit_py.system.git import Git


class Tree:
    def __init__(self, git: Git, commit: str) -> None:
        self.git, self.commit = git, commit

    def text(self, path: str) -> str | None:
        """None if there is no such file."""
        return _text(self.git, self.commit, path)

    def has(self, path: str) -> bool:
        """True for a folder too."""
        return self.git.ask("cat-file", "-e", f"{self.commit}:{path}") is not None


@lru_cache(maxsize=128)
def _text(git: Git, commit: str, path: str) -> str | None:
    done = git.attempt("cat-file", "blob", f"{commit}:{path}")
    return None if done.returncode else done.stdout.decode("utf-8-sig", errors="replace")
