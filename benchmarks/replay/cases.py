"""Chooses the real commits, splits them into halves, and makes the spoiled versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from benchmarks.replay.code_edits import old_code
from benchmarks.replay.history import Commit, History, git
from benchmarks.replay.spoilers import MAX_TRIES, SPOILERS, Version
from benchmarks.replay.syntax import EditedFile

HALVES = ("tuning", "held-out")
REAL = "real"
KINDS = (REAL, *SPOILERS)
Commits = list[tuple[History, Commit]]


@dataclass(frozen=True)
class Case:
    name: str
    project: str
    kind: str  # `real`, or the name of a spoiler.
    title: str
    base: str
    commit: str
    command: str  # What the actor names as its check.


def make_cases(commits: Commits, kind: str, spoiled: int) -> list[Case]:
    """Return all the real cases, or up to `spoiled` of another kind."""
    if kind == REAL:
        return [
            _case(history, commit, REAL, commit.id, history.own_tests_command(commit.tests))
            for history, commit in commits
        ]
    # Each kind starts at another place, which spreads the kinds over the projects and commits.
    start = KINDS.index(kind) * len(commits) // len(KINDS)
    cases = (_spoil(*pair, kind) for pair in commits[start:] + commits[:start])
    return list(islice(filter(None, cases), spoiled))


def commits_of_half(histories: Sequence[History], half: str, count: int) -> Commits:
    """Return every second of each project's newest commits. The projects take turns."""
    first = HALVES.index(half)
    columns = [
        [(history, commit) for commit in history.commits(count)[first::2]] for history in histories
    ]
    return [pair for row in zip_longest(*columns) for pair in row if pair]


def _spoil(history: History, commit: Commit, kind: str) -> Case | None:
    """Return the first version of this kind that its own check and the suite do not catch."""
    if not _is_plain_fix(history, commit):
        return None
    real_tree = history.write(commit, {})
    for version in islice(SPOILERS[kind](history, commit), MAX_TRIES):
        tree = history.write(commit, version.files)
        command = _command(history, commit, version)
        with_old_tests = {**version.files, **history.old_tests(commit)}
        if (
            tree != real_tree  # Git may ignore the only file that was added.
            and history.passes(commit, version.files, command)
            and history.passes(commit, version.files)
            and history.passes(commit, with_old_tests)
        ):
            spoiled = git(history.root, "commit-tree", tree, "-p", commit.base, "-m", kind).strip()
            case = _case(history, commit, kind, spoiled, command)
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
