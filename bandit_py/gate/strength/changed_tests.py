"""Works out which tests a change adds, changes, moves and removes, and which code it changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.guard.scripts import SOURCE_FILE
from bandit_py.gate.strength.defined_tests import DefinedTest, defined_tests, split_rust

# The ways in which a test stays the same test, surest first.
_IDENTITIES: tuple[Callable[[DefinedTest], Hashable], ...] = (
    lambda test: (test.id, test.words),
    lambda test: test.id,
    lambda test: (test.name, test.words),  # Moved.
    lambda test: test.words,  # Renamed.
    lambda test: (test.scope, test.name),  # Moved and changed.
)


@dataclass
class ChangedTests:
    """What a change does to tests. A test that only moved or changed its name is in no list."""

    files: list[str] = field(default_factory=list)  # New or edited: tests, helpers, their data.
    code_files: list[str] = field(default_factory=list)  # New, edited or deleted product code.
    added: list[DefinedTest] = field(default_factory=list)
    changed: list[DefinedTest] = field(default_factory=list)  # As they are now.
    removed: list[DefinedTest] = field(default_factory=list)
    newly_skipped: list[DefinedTest] = field(default_factory=list)  # Old tests, now marked so.

    @property
    def own(self) -> list[DefinedTest]:
        """Return the card's own tests: those that it added or changed."""
        return self.added + self.changed


def changed_tests(guarded: GuardedChanges) -> ChangedTests:
    """Compare the tests in the changed files of the base and of the candidate."""
    found = ChangedTests()
    old: list[DefinedTest] = []
    new: list[DefinedTest] = []
    for change in guarded.changes:
        path = change.path
        if is_test_file(path):
            has_tests = True
        elif guarded.guard.covers(change) or not SOURCE_FILE.fullmatch(path):
            continue
        elif path.endswith(".rs"):
            old_code, old_tests = split_rust(guarded.base.text(path) or "")
            new_code, new_tests = split_rust(guarded.candidate.text(path) or "")
            has_tests = old_tests != new_tests
            if old_code != new_code:
                found.code_files.append(path)
        else:
            has_tests = False
            found.code_files.append(path)
        if has_tests:
            old += _tests_in(guarded.base, path)
            new += _tests_in(guarded.candidate, path)
        if has_tests and change.after.exists:
            found.files.append(path)
    _sort_tests(found, old, new)
    return found


def is_test_file(path: str) -> bool:
    """Tell whether the path is that of a test, or of a helper or data among the tests."""
    return compile_globs(*conventions.TESTS).match_file(path)


def _tests_in(commit: CommitFiles, path: str) -> list[DefinedTest]:
    """Return the tests that a commit has in this file."""
    if not SOURCE_FILE.fullmatch(path):
        return []
    return defined_tests(path, commit.text(path) or "")


def _sort_tests(found: ChangedTests, old: list[DefinedTest], new: list[DefinedTest]) -> None:
    """Pair each old test with the new one that it became, and fill the lists of `found`."""
    for identity in _IDENTITIES:
        unpaired: dict[Hashable, list[DefinedTest]] = {}
        for test in old:
            unpaired.setdefault(identity(test), []).append(test)
        left = []
        for test in new:
            if not unpaired.get(identity(test)):
                left.append(test)
                continue
            before = unpaired[identity(test)].pop(0)
            if before.words != test.words:
                found.changed.append(test)
            if test.is_skipped and not before.is_skipped:
                found.newly_skipped.append(test)
        old = [test for tests in unpaired.values() for test in tests]
        new = left
    found.added = new
    found.removed = old
