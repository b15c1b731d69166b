"""Splits an attempt's change into tests and code, and joins its tests to another's code."""

from functools import cached_property

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.request import GateRequest
from bandit_py.gate.strength.changed_tests import changed_tests, is_test_file, split_source
from bandit_py.gate.strength.defined_tests import split_rust
from bandit_py.system.git import commits
from bandit_py.system.git.commits import TreeEntry
from bandit_py.system.git.repository import Git

MAX_DIFF_BYTES = 40_000


class AttemptChange:
    """What one attempt changed. `request` has its commits, and no hidden check."""

    def __init__(self, git: Git, number: int, request: GateRequest) -> None:
        self.git = git
        self.number = number
        self.request = request
        self.guarded = GuardedChanges(git, request)
        self.tests = changed_tests(self.guarded)

    def changed_lines(self) -> int:
        """Count the lines that it adds and removes outside of its tests."""
        base = self.request.base
        entries = {c.path: c.after for c in self.guarded.changes if not is_test_file(c.path)}
        code = commits.overlay(self.git, base, entries | self._inline_tests_of_base())
        rows = self.git.run("diff-tree", "-r", "-M", "--numstat", base, code).split("\n")
        return sum(int(n) for row in rows for n in row.split("\t")[:2] if n.isdecimal())

    def tests_diff(self) -> str:
        """Return the start of the patch of its tests."""
        base = self.request.base
        tests = commits.overlay(self.git, base, self._tests_for(self.guarded.base))
        patch = commits.diff(self.git, base, tests, limit_bytes=MAX_DIFF_BYTES)
        if len(patch) == MAX_DIFF_BYTES:
            patch = patch.rpartition(b"\n")[0]  # Half of a key would not be redacted.
        return patch.decode(errors="replace")

    @cached_property
    def tests_text(self) -> str:
        """Return the source of the test files that it changed."""
        read = self.guarded.candidate.text
        return "\n".join(split_source(path, read(path) or "")[1] for path in self.tests.files)

    def on_code_of(self, other: "AttemptChange") -> str | None:
        """Return a commit with these tests and the other's code, or None if the bases conflict."""
        code = other.request.commit
        base = self.request.base
        if other.request.base != base:
            # These test files may need what has landed between the two bases.
            tree, conflicts = commits.replay(self.git, other.request.base, code, base)
            if conflicts:
                return None
            code = commits.repeatable_commit(self.git, tree, [base], "factory")
        changes = commits.changes(self.git, base, code)
        undone = {change.path: change.before for change in changes if is_test_file(change.path)}
        entries = undone | self._tests_for(CommitFiles(self.git, code))
        return commits.overlay(self.git, code, entries)

    def _tests_for(self, code: CommitFiles) -> dict[str, TreeEntry]:
        """Return the entries that put these tests into `code`, inline ones too."""
        entries = {c.path: c.after for c in self.guarded.changes if is_test_file(c.path)}
        return entries | self._with_inline_tests(code, self.guarded.candidate)

    def _inline_tests_of_base(self) -> dict[str, TreeEntry]:
        """Return the entries that undo its edits to inline tests."""
        return self._with_inline_tests(self.guarded.candidate, self.guarded.base)

    def _with_inline_tests(self, code: CommitFiles, tests: CommitFiles) -> dict[str, TreeEntry]:
        """Return the Rust files of `code` whose tests it changed, with the tests of `tests`."""
        entries = {}
        for path in self.tests.files:
            if not is_test_file(path) and path in code.files:
                text = split_rust(code.text(path) or "")[0] + split_rust(tests.text(path) or "")[1]
                entries[path] = commits.store_file(self.git, path, text.encode(), executable=False)
        return entries
