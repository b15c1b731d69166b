"""Finds where a commit's change went when the user rewrote a branch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

MAX_PATHS = 1000  # On one command line.
MAX_CANDIDATES = 20  # The new commits that are searched for one change.
MAX_EARLIER_TIPS = 20
_CARD_TRAILER = re.compile(r"^\s*Factory-Card: ([0-9]{1,9})$", re.MULTILINE)


@dataclass(frozen=True)
class HistoryCommit:
    """A commit as read from the history. `authored` is its author date, in Unix seconds."""

    id: str
    tree: str
    authored: str
    message: str

    @cached_property
    def cards(self) -> list[int]:
        """Return the card numbers in the message's trailers. A squash may have several."""
        return [int(number) for number in _CARD_TRAILER.findall(self.message)]

    @property
    def origin(self) -> tuple[str, str]:
        """Return the author date and the message, which a rebase leaves unchanged."""
        return self.authored, self.message

    @property
    def subject(self) -> str:
        """Return the first line of the message."""
        return self.message.partition("\n")[0]


def read_commits(git: Git, *revisions: str) -> list[HistoryCommit]:
    """Return the commits in a range, oldest first. Revisions that git has pruned are skipped."""
    options = ("--ignore-missing", "--reverse", "--no-commit-header", "--encoding=UTF-8")
    listed = "".join(f"{revision}\n" for revision in revisions).encode()
    layout = "--format=%H %T %at %B%x00"
    text = git.run("rev-list", *options, layout, "--stdin", stdin=listed)
    return [HistoryCommit(*entry.lstrip().split(" ", 3)) for entry in text.split("\0")[:-1]]


class HistoryRewrite:
    """Compares a branch's earlier tips, `heads`, with its `tip` after the user rewrote it."""

    def __init__(self, git: Git, branch: str, heads: tuple[str, ...], tip: str) -> None:
        self._git = git
        self._branch = branch
        self._heads = heads
        self._tip = tip

    @cached_property
    def is_pruned(self) -> bool:
        """Tell whether git has pruned a head, so that the dropped commits cannot all be listed."""
        return not self._git.has_commits(self._heads)

    @cached_property
    def _new_range(self) -> tuple[str, ...]:
        """Return the revisions that select each commit to which a change can have moved."""
        if self.is_pruned:
            return (self._tip,)
        if dropped := [head for head in self._heads if head in self.dropped]:
            # A later head may stand on the rewritten commits, and must not hide them.
            forks = (self._git.ask("merge-base", "--octopus", self._tip, *dropped) or "").split()
            return (self._tip, *(f"^{fork}" for fork in forks))
        return (self._tip, *(f"^{head}" for head in self._heads))

    @cached_property
    def dropped(self) -> dict[str, HistoryCommit]:
        """Return the commits that the earlier tips had and the new tip lacks, by id."""
        found = read_commits(self._git, *self._heads, f"^{self._tip}")
        return {commit.id: commit for commit in found}

    @cached_property
    def added(self) -> dict[str, HistoryCommit]:
        """Return the commits that the rewrite put on the branch, by id."""
        return {commit.id: commit for commit in read_commits(self._git, *self._new_range)}

    def find_new_commit(self, card: int, name: str, former: str) -> HistoryCommit | None:
        """Return the new commit that holds a landed card's change, or None if it was dropped.

        `name` is the commit that the card landed as, and `former` the last one known to hold it.
        """
        if not self.added:
            return None
        if name in self.added:
            return self.added[name]
        before = self.dropped.get(former) or _read_commit(self._git, former)
        naming = [commit for commit in self.added.values() if card in commit.cards]
        if before is None:  # Git has pruned it, so only the card's number is left to go by.
            return naming[-1] if naming else None
        # Another board's card may have the same number, so the number alone is not enough.
        for commit in naming:
            if _is_made_from(commit, before):
                return commit
        for commit in self.added.values():
            if commit.origin == before.origin:
                return commit
        return self._find_by_change(name, former) or self._find_by_tree(former)

    @cached_property
    def _earlier_tips(self) -> list[str]:
        """Return the branch's earlier tips. It may have moved several times since the check."""
        limit = f"--max-count={MAX_EARLIER_TIPS}"
        tips = self._git.ask("rev-list", "--walk-reflogs", limit, f"refs/heads/{self._branch}")
        heads = (head for head in self._heads if head in self.dropped)
        return list(dict.fromkeys([*heads, *(tips or "").split()]))

    def _find_by_change(self, name: str, former: str) -> HistoryCommit | None:
        """Return a new commit that already holds the change of commit `name`, if there is one."""
        git = self._git
        if not git.has_commits([name]):
            return None
        paths = [change.path for change in commits.changes(git, f"{name}^", name)]
        search = ("--literal-pathspecs", "rev-list", "--reverse")
        touching = git.run(*search, *self._new_range, "--", *paths[:MAX_PATHS]).split()
        if not touching:
            return None
        candidates = dict.fromkeys([*touching[:MAX_CANDIDATES], touching[-1]])
        for version in self._versions(name, former, set(paths)):
            for candidate in candidates:
                tree, conflicts = commits.replay(git, f"{name}^", version, candidate)
                if not conflicts and _have_same_tree(git, tree, candidate):
                    return self.added[candidate]
        return None

    def _find_by_tree(self, former: str) -> HistoryCommit | None:
        """Return a new commit with the same files as an earlier tip that included `former`.

        That is what a plain squash makes.
        """
        by_tree = {commit.tree: commit for commit in self.added.values()}
        tips = self._earlier_tips
        for tip, tree in zip(tips, commits.trees(self._git, *tips), strict=True):
            if tree in by_tree and self._git.is_ancestor(former, tip):
                return by_tree[tree]
        return None

    def _versions(self, name: str, former: str, paths: set[str]) -> Iterator[str]:
        """Yield the commit `name`, then variants with its `paths` as later tips changed them.

        A squash of the commit with later ones matches one of the variants.
        """
        git = self._git
        yield name
        seen = {name}
        for later in self._earlier_tips:
            if not git.is_ancestor(former, later):
                continue
            edits = {c.path: c.after for c in commits.changes(git, name, later) if c.path in paths}
            version = commits.overlay(git, name, edits)
            is_undone = _have_same_tree(git, version, f"{name}^")
            if version not in seen and not is_undone:
                seen.add(version)
                yield version


def rebased_copy(git: Git, name: str, tip: str) -> str | None:
    """Return the commit that a rebase onto `tip` made of a card's commit `name`, or None.

    A commit into which more changes were squashed does not count.
    """
    if git.is_ancestor(name, tip) or not (original := _read_commit(git, name)):
        return None
    for commit in read_commits(git, tip, f"^{name}"):
        is_copy = commit.cards == original.cards and _is_made_from(commit, original)
        if is_copy and original.cards and _numstat(git, commit.id) == _numstat(git, name):
            return commit.id
    return None


def _have_same_tree(git: Git, one: str, other: str) -> bool:
    """Tell whether two commits or trees hold exactly the same files."""
    return len(set(commits.trees(git, one, other))) == 1


def _read_commit(git: Git, name: str) -> HistoryCommit | None:
    """Return the named commit, or None if git has pruned it."""
    return next(iter(read_commits(git, f"{name}^!")), None)


def _is_made_from(commit: HistoryCommit, original: HistoryCommit) -> bool:
    """Tell whether `commit` looks like a rebase, amend or squash of `original`.

    A rebase and an amend keep the author's date, and a squash keeps the subject.
    """
    lines = map(str.strip, commit.message.split("\n"))
    return commit.authored == original.authored or original.subject in lines


def _numstat(git: Git, name: str) -> str:
    """Return git's count of the lines that a commit adds and deletes in each file."""
    return git.run("diff-tree", "-r", "--numstat", f"{name}^", name)
