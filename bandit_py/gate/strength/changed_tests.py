"""Works out which tests a change adds, changes, moves and removes, and which code it changes."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import pairwise

from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.guard.scripts import SOURCE_FILE
from bandit_py.gate.strength.defined_tests import DefinedTest, defined_tests, split_rust
from bandit_py.gate.strength.source_text import code_lines, words_of
from bandit_py.system.git.commits import Change

NOT_PRODUCT = (
    *("docs/", "examples/", "benches/", "benchmarks/", "vendor/", "/dist/"),
    *("*.d.ts", "*.min.js", "*.config.*", "/setup.py", "/build.rs"),
)
MAX_FILES_READ = 300  # The files past this count as changed, and their tests are not listed.
KEPT_SHARE = 0.7  # Of a test's words, and of its calls, for it to live on in another test.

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
    """What a change does to tests. One that only moved or changed its name is in no list."""

    files: list[str] = field(default_factory=list)  # New or edited: tests, helpers, their data.
    code_files: list[str] = field(default_factory=list)  # Product code, changed beyond comments.
    added: list[DefinedTest] = field(default_factory=list)
    changed: list[DefinedTest] = field(default_factory=list)  # As they are now.
    removed: list[DefinedTest] = field(default_factory=list)  # Not those merged into others.
    newly_skipped: list[DefinedTest] = field(default_factory=list)  # Old tests, now marked so.
    has_grown: bool = False  # The tests' source is longer, as with a new row in a shared table.

    @property
    def own(self) -> list[DefinedTest]:
        """Return the card's own tests: those that it added or changed."""
        return self.added + self.changed


def changed_tests(guarded: GuardedChanges) -> ChangedTests:
    """Compare the tests in the changed files of the base and of the candidate."""
    found = ChangedTests()
    old: list[DefinedTest] = []
    new: list[DefinedTest] = []
    gained: Counter[str] = Counter()  # The tests' words now, less those before.
    for change in _changes_to_read(guarded, found):
        path = change.path
        old_code, old_tests = split_source(path, guarded.base.text(path) or "")
        new_code, new_tests = split_source(path, guarded.candidate.text(path) or "")
        if code_lines(path, old_code) != code_lines(path, new_code):
            found.code_files.append(path)
        if old_tests == new_tests:
            continue
        if change.after.exists:
            found.files.append(path)
        old += defined_tests(path, old_tests)
        new += defined_tests(path, new_tests)
        gained.update(words_of(" ".join(code_lines(path, new_tests))))
        gained.subtract(words_of(" ".join(code_lines(path, old_tests))))
    _sort_tests(found, old, new)
    found.has_grown = gained.total() > 0
    found.removed = _not_merged(found, gained)
    return found


def is_test_file(path: str) -> bool:
    """Tell whether the path is that of a test, or of a helper or data among the tests."""
    return compile_globs(*conventions.TESTS).match_file(path)


def _changes_to_read(guarded: GuardedChanges, found: ChangedTests) -> list[Change]:
    """Return the source files to compare, tests first. The rest go straight into `found`."""
    tests = [
        change
        for change in guarded.changes
        if is_test_file(change.path) and not guarded.is_reformatted(change.path)
    ]
    code = [change for change in guarded.changes if is_product_code(guarded, change)]
    to_read: list[Change] = []
    for change in tests + code:
        if SOURCE_FILE.fullmatch(change.path) and len(to_read) < MAX_FILES_READ:
            to_read.append(change)
        elif not is_test_file(change.path):
            found.code_files.append(change.path)
        elif change.after.exists:
            found.files.append(change.path)
    return to_read


def is_product_code(guarded: GuardedChanges, change: Change) -> bool:
    """Tell whether a changed file is source that tests could run, changed beyond its layout."""
    if not SOURCE_FILE.fullmatch(change.path) or guarded.guard.covers(change):
        return False
    if compile_globs(*NOT_PRODUCT, *conventions.TESTS).match_file(change.path):
        return False
    return not guarded.is_reformatted(change.path)


def split_source(path: str, source: str) -> tuple[str, str]:
    """Return the part of a source file that is product code, and the part that is tests."""
    if is_test_file(path):
        return "", source
    if path.endswith(".rs"):
        return split_rust(source)
    return source, ""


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


def _not_merged(found: ChangedTests, gained: Counter[str]) -> list[DefinedTest]:
    """Return the removed tests that were not rewritten as other tests, or as rows of a table."""
    freed = Counter(word for test in found.removed for word in test.words)
    # A test that gained a row of parameters already had the calls that the row needs.
    rewritten = {*(gained + freed), *(word for test in found.own for word in test.words)}
    return [test for test in found.removed if not _lives_on(test, rewritten)]


def _lives_on(test: DefinedTest, rewritten: set[str]) -> bool:
    """Tell whether most of what a test called and used is found in what was rewritten."""
    words = {word for word in test.words if word[0].isalnum() or word[0] == "_"}
    calls = words & {word for word, following in pairwise(test.words) if following == "("}
    return all(len(part & rewritten) >= KEPT_SHARE * len(part) for part in (words, calls))
