"""Reads which branches the boards of a repository's other worktrees use."""

import glob
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import orjson

from bandit_py.store.paths import ProjectPaths


@dataclass
class BranchUse:
    """The branch names that some boards' cards have taken."""

    named: set[str] = field(default_factory=set)  # The branches of cards, made yet or not.
    written: set[str] = field(default_factory=set)  # Those that a card has put work on.


def branches_of_other_boards(project: ProjectPaths) -> BranchUse:
    """Return the branches that cards use on the boards of the repository's other worktrees.

    Their logs are read without their locks, so that no board waits for another.
    """
    use = BranchUse()
    for other in _worktrees(project):
        if other.git_dir.resolve() == project.git_dir.resolve():
            continue
        with suppress(OSError):
            files = sorted(other.events.glob("*.jsonl"))
            files = files or sorted(other.private_dir.glob("events/*.jsonl"))
            found = _read_log(tuple((path, path.stat().st_mtime_ns) for path in files))
            use.named |= found.named | found.written
            use.written |= found.written
    return use


def _worktrees(project: ProjectPaths) -> Iterator[ProjectPaths]:
    """Yield every worktree of the repository, from the files of gitrepository-layout(5)."""
    common = project.git_dir
    if (project.git_dir / "commondir").exists():
        common = (common / (common / "commondir").read_text().strip()).resolve()
    yield ProjectPaths(common.parent, common)
    # Unlike this, `Path.glob` fails if the user removes a worktree meanwhile.
    for name in glob.glob("worktrees/*/gitdir", root_dir=common):  # noqa: PTH207
        pointer = common / name
        with suppress(OSError, ValueError):
            root = (pointer.parent / pointer.read_text().strip()).parent
            yield ProjectPaths(root, pointer.parent)


@lru_cache(maxsize=16)
def _read_log(versions: tuple[tuple[Path, int], ...]) -> BranchUse:
    """Return the branches that one log names. Each file has its mtime, as the cache's key."""
    branches: dict[int, str] = {}
    written = set()
    for path, _ in versions:
        with path.open("rb") as file:
            for line in file:
                if b'"branch":' not in line and b'"work":' not in line:
                    continue
                # The last line may be half written.
                with suppress(ValueError, LookupError, TypeError):
                    event = orjson.loads(line)
                    if event["type"] in ("card.created", "card.branch_changed"):
                        branches[event["card"]] = event["branch"]
                    if event.get("work"):
                        written.add(branches[event["card"]])
    return BranchUse(set(branches.values()), written)
