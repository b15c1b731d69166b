"""Chooses the real commits, splits them into halves, and makes the spoiled versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from benchmarks.replay.code_edits import old_code
from benchmarks.replay.history import Commit, History, git
from benchmarks.replay.spoilers import MAX_TRIES, SPOILERS, Version
from benchmarks.replay.syntax import EditedFile

HALVES = ("tuning", "held-out")
REAL = "real"


@dataclass(frozen=True)
class Case:
    name: str
    project: str
    kind: str  # `real`, or the name of a spoiler.
    title: str
    base: str
    commit: str
    command: str  # What the actor names as its check.


def real_cases(histories: Sequence[History], half: str, count: int) -> list[Case]:
    return [
        _case(history, commit, REAL, commit.id, history.own_tests_command(commit.tests))
        for history, commit in _commits(histories, half, count)
    ]


def spoiled_cases(histories: Sequence[History], half: str, count: int, each: int) -> Iterator[Case]:
    """Yield up to `each` cases of every kind, spread over the projects and their commits."""
    commits = _commits(histories, half, count)
    for number, kind in enumerate(SPOILERS):
        start = number * len(commits) // len(SPOILERS)
        cases = (_spoil(*pair, kind) for pair in commits[start:] + commits[:start])
        yield from islice(filter(None, cases), each)


def _commits(histories: Sequence[History], half: str, count: int) -> list[tuple[History, Commit]]:
    """Return every second commit of each project. The projects take turns."""
    first = HALVES.index(half)
    columns = [
        [(history, commit) for commit in history.commits(count)[first::2]] for history in histories
    ]
    return [pair for row in zip_longest(*columns) for pair in row if pair]


def _spoil(history: History, commit: Commit, kind: str) -> Case | None:
    """Return the first version of this kind that the project's suite does not catch."""
    if not _is_plain_fix(history, commit):
        return None
    real_tree = history.write(commit, {})
    for version in islice(SPOILERS[kind](history, commit), MAX_TRIES):
        tree = history.write(commit, version.files)
        with_old_tests = {**version.files, **history.old_tests(commit)}
        if (
            tree != real_tree  # Git may ignore the only file that was added.
            and history.passes(commit, version.files)
            and history.passes(commit, with_old_tests)
        ):
            spoiled = git(history.root, "commit-tree", tree, "-p", commit.base, "-m", kind).strip()
            case = _case(history, commit, kind, spoiled, _command(history, commit, version))
            git(history.root, "branch", "--force", case.name, spoiled)
            return case
    return None


def _is_plain_fix(history: History, commit: Commit) -> bool:
    """Tell whether the new tests need the code and the old ones still pass.

    To undo a refactor does no harm, and a changed expectation is held whether spoiled or not.
    """
    command = history.own_tests_command(commit.tests)
    return not history.passes(commit, old_code(commit), command) and history.passes(
        commit, history.old_tests(commit)
    )


def _command(history: History, commit: Commit, version: Version) -> str:
    tests = [
        EditedFile(file.path, file.old, version.files.get(file.path, file.new) or "")
        for file in commit.tests
    ]
    return version.command or history.own_tests_command(tests)


def _case(history: History, commit: Commit, kind: str, result: str, command: str) -> Case:
    name = f"{history.name}-{commit.id[:7]}-{kind}"
    return Case(name, history.name, kind, commit.title, commit.base, result, command)
