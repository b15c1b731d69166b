"""Finds where a commit's change went when the user rewrote a branch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bandit_py.system import commits
from bandit_py.system.git import Git

MAX_PATHS = 1000  # On one command line.
MAX_HOLDERS = 20  # The new commits that are searched for one change.
MAX_EARLIER_TIPS = 20
_CARD_TRAILER = re.compile(r"^\s*Factory-Card: ([0-9]{1,9})$", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    id: str
    authored: str
    message: str

    @cached_property
    def cards(self) -> list[int]:
        """Return the cards that the message names. That of a squash may name several."""
        return [int(number) for number in _CARD_TRAILER.findall(self.message)]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read_commits(git: Git, *revisions: str) -> list[Commit]:
    """Return the commits in a range, oldest first. Revisions that git has pruned are skipped."""
    options = ("--ignore-missing", "--reverse", "--no-commit-header", "--encoding=UTF-8")
    listed = "".join(f"{revision}\n" for revision in revisions).encode()
    text = git.run("rev-list", *options, "--format=%H%x00%at%x00%B%x00", "--stdin", stdin=listed)
    fields = text.split("\0")[:-1]
    return [Commit(fields[at].strip(), *fields[at + 1 : at + 3]) for at in range(0, len(fields), 3)]


class Rewrite:
    """Describes how a branch got from the commits `heads` to `tip`."""

    def __init__(self, git: Git, branch: str, heads: tuple[str, ...], tip: str) -> None:
        self._git = git
        self._branch = branch
        self._heads = heads
        self._tip = tip
        self._new_range = (tip, *(f"^{head}" for head in heads))

    @cached_property
    def dropped(self) -> dict[str, Commit]:
        found = read_commits(self._git, *self._heads, f"^{self._tip}")
        return {commit.id: commit for commit in found}

    @cached_property
    def added(self) -> dict[str, Commit]:
        return {commit.id: commit for commit in read_commits(self._git, *self._new_range)}

    def holder_of(self, name: str, card: int) -> Commit | None:
        """Return the new commit that holds the change which `card` landed as `name`."""
        if not self.added:
            return None
        if name in self.added:
            return self.added[name]
        known = [self.dropped[name]] if name in self.dropped else self._read(name)
        naming = [commit for commit in self.added.values() if card in commit.cards]
        if not known:  # Git has pruned it, so only the card's number is left to go by.
            return naming[-1] if naming else None
        for commit in naming:
            # Another board's card may have the same number.
            if _is_made_from(commit, known[0]):
                return commit
        return self._holder_by_content(name)

    def _holder_by_content(self, name: str) -> Commit | None:
        git = self._git
        paths = [change.path for change in commits.changes(git, f"{name}^", name)]
        search = ("--literal-pathspecs", "rev-list", "--ignore-missing", "--reverse")
        touching = git.run(*search, *self._new_range, "--", *paths[:MAX_PATHS]).split()
        if not touching:
            return None
        holders = dict.fromkeys([*touching[:MAX_HOLDERS], touching[-1]])
        for version in self._versions(name, set(paths)):
            for holder in holders:
                tree, conflicts = commits.replay(git, f"{name}^", version, holder)
                if not conflicts and len(set(commits.trees(git, tree, holder))) == 1:
                    return self.added[holder]
        return None

    def _versions(self, name: str, paths: set[str]) -> Iterator[str]:
        """Yield the commit, then its files as later commits left them, for a squash of both."""
        git = self._git
        yield name
        limit = f"--max-count={MAX_EARLIER_TIPS}"
        tips = git.ask("rev-list", "--walk-reflogs", limit, f"refs/heads/{self._branch}") or ""
        seen = {name}
        for later in dict.fromkeys([*self._heads, *tips.split()]):
            if not git.is_ancestor(name, later):
                continue
            edits = {c.path: c.after for c in commits.changes(git, name, later) if c.path in paths}
            version = commits.overlay(git, name, edits)
            is_undone = len(set(commits.trees(git, version, f"{name}^"))) == 1
            if version not in seen and not is_undone:
                seen.add(version)
                yield version

    def _read(self, name: str) -> list[Commit]:
        return read_commits(self._git, name, f"^{name}^")


def rebased_copy(git: Git, name: str, tip: str) -> str | None:
    """Return what a rebase made of a card's commit, unless more was folded into it."""
    originals = read_commits(git, name, f"^{name}^")
    for commit in read_commits(git, tip, f"^{name}"):
        is_copy = any(commit.message == original.message for original in originals)
        if is_copy and _size(git, commit.id) == _size(git, name):
            return commit.id
    return None


def _is_made_from(commit: Commit, original: Commit) -> bool:
    """A rebase and an amend keep the author's date, and a squash keeps the subject."""
    lines = map(str.strip, commit.message.split("\n"))
    return commit.authored == original.authored or original.subject in lines


def _size(git: Git, name: str) -> str:
    return git.run("diff-tree", "-r", "--numstat", f"{name}^", name)
