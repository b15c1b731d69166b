"""Separates a candidate's edits to guarded files from the rest of its change."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from bandit_py.gate.commit_files import LINK_MODE, CommitFiles, sizes
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.guarded_files import Guard, compile_globs
from bandit_py.gate.guard.manifests import with_base_sections
from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.guard.new_tests import NewTests
from bandit_py.gate.guard.same_syntax import has_same_syntax
from bandit_py.gate.guard.scripts import SOURCE_FILE, CheckScripts
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.gate.strength.source_text import language_of
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change, TreeEntry
from bandit_py.system.git.repository import Git

MAX_DIFFED_BYTES = 8_000_000
# Source among these is what tests read or compare with, so its layout may be what they expect.
_TEST_DATA = ("testdata/", "*fixture*/", "*snapshot*/", "golden/", "expected*", "**/test*/**/data/")
_FILE_HEADER = re.compile(r"^diff --git .* \"?b/(.*?)\"?$", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ )(.*)", re.MULTILINE)


class GuardedChanges:
    """A candidate's changes, sorted into edits of guarded files and edits of the product.

    It also builds the commits that mix one side's code with the other side's tests.
    """

    def __init__(self, git: Git, request: GateRequest) -> None:
        self._git = git
        self.base = CommitFiles(git, request.base)
        self.changes = commits.changes(git, request.base, request.commit)
        self.candidate = self.base.changed_by(request.commit, self.changes)
        commands = [check.command for check in request.checks if check.owner != "actor"]
        self.guard = Guard(self.base, commands, request.guard)
        self._allow = compile_globs(*request.allow)  # Guarded, but this card may edit them.
        self._unguarded = compile_globs(*request.unguard)  # Not guarded at all.
        self._edits: dict[str, TreeEntry] = {}  # What undoes the edit of each guarded file.
        for change in self.changes:
            if entry := self._base_entry(change):
                self._edits[change.path] = entry
        self._reformatted: dict[str, bool] = {}
        # The edited guarded files that the card may edit, and then those that it may not.
        self.allowed = sorted(filter(self._allow.match_file, self._edits))
        # Edits to what was there are the likely cause of a refusal, so they are named first.
        self.touched = sorted(
            self._edits.keys() - self.allowed, key=lambda path: (path not in self.base.files, path)
        )

    @property
    def changed_paths(self) -> list[str]:
        """Return the path of every changed file, guarded or not."""
        return [change.path for change in self.changes]

    @property
    def undoing(self) -> dict[str, TreeEntry]:
        """Return the git entries that undo `touched`."""
        return {path: self._edits[path] for path in self.touched}

    def is_reformatted(self, path: str) -> bool:
        """Tell whether a changed file has the syntax tree that it had on the base."""
        if path not in self._reformatted:
            self._reformatted[path] = self._has_same_syntax(path)
        return self._reformatted[path]

    def _has_same_syntax(self, path: str) -> bool:
        """Compare the two versions of a source file that is not data for tests."""
        before = self.base.files.get(path)
        after = self.candidate.files.get(path)
        if not (before and after and before.mode == after.mode != LINK_MODE):
            return False
        if not language_of(path) or compile_globs(*_TEST_DATA).match_file(path):
            return False
        old = self.base.exact_text(path)
        new = self.candidate.exact_text(path)
        return old is not None and new is not None and has_same_syntax(path, old, new)

    @cached_property
    def restored(self) -> str:
        """Return a commit with the candidate's code and the base's tests: `touched` is undone."""
        return commits.overlay(self._git, self.candidate.commit, self.undoing)

    @cached_property
    def new_lines(self) -> dict[str, str]:
        """Return the lines that the candidate added to the product, by file, less `too_large`."""
        skipped = {change.path: change.before for change in self._not_diffed}
        commit = commits.overlay(self._git, self.candidate.commit, skipped)
        patch = commits.diff(self._git, self.base.commit, commit, "--text", "-U0")
        touched = set(self.touched)
        _, *parts = _FILE_HEADER.split(patch.decode(errors="replace"))
        return {
            path: "\n".join(_ADDED_LINE.findall(hunks))
            for path, hunks in zip(parts[::2], parts[1::2], strict=True)
            if path not in touched and not conventions.PROSE.search(path)
        }

    @property
    def too_large(self) -> list[str]:
        """Return the changed files of the product whose new lines were not read."""
        paths = (change.path for change in self._not_diffed if change.after.exists)
        return [p for p in paths if p not in self._edits and not conventions.PROSE.search(p)]

    @property
    def unread(self) -> list[str]:
        """Return the changed files that the gate needed to read, and that are too large for it."""
        missed = self.base.unread | self.candidate.unread
        missed |= set(filter(SOURCE_FILE.fullmatch, self.too_large))
        return [change.path for change in self.changes if change.path in missed]

    @cached_property
    def _not_diffed(self) -> list[Change]:
        """Return the changes that do not fit in one diff, which takes the smallest first."""
        entries = (entry for c in self.changes for entry in (c.before, c.after) if entry.exists)
        known = sizes(self._git, (entry.object for entry in entries))

        def size(change: Change) -> int:
            """Return the bytes of the file's old and new versions together."""
            return known.get(change.before.object, 0) + known.get(change.after.object, 0)

        room = MAX_DIFFED_BYTES
        left_out = []
        for change in sorted(self.changes, key=size):
            room -= size(change)
            if room < 0:
                left_out.append(change)
        return left_out

    def unguarded_names(self, check: Check, hidden_files: Mapping[str, bytes]) -> list[str]:
        """List the changed files that the check may run, and that no guard puts back."""
        tree = CommitFiles(self._git, self.base.commit, hidden_files)
        changes = {
            change.path: change for change in self.changes if change.path not in hidden_files
        }
        return [
            path
            for path in NamedFiles(tree, check.command).among(changes)
            if not (self._unguarded.match_file(path) or self.guard.covers(changes[path]))
        ]

    @property
    def touches_only_tests(self) -> bool:
        """Tell whether `touched` has only tests and CI files, and no settings or scripts."""
        harmless = compile_globs(*conventions.TESTS, *conventions.CI)
        scripts = self.guard.scripts.paths
        return all(harmless.match_file(path) and path not in scripts for path in self.touched)

    def base_with_new_tests(self, check: Check) -> str:
        """Return a commit with the base's code, the candidate's tests and the check's new scripts.

        A test that proves the change is red there.
        """
        scripts = CheckScripts(self.candidate, [check.command]).paths
        entries = {}
        for change in self.changes:
            if change.path in scripts and not change.before.exists:
                entries[change.path] = change.after
            elif change.path in self._edits:
                part = self._guarded_part(self.candidate, self.base, change, change.after)
                entries[change.path] = part or change.after
        return commits.overlay(self._git, self.base.commit, entries)

    def old_part(self, check: Check, hidden_files: Collection[str] = ()) -> Check | None:
        """Return the check without the tests that the candidate added, or None if all are new."""
        if not self.touched:
            return check
        command = self._new_tests.old_part(check.command, hidden_files)
        return None if command is None else replace(check, command=command)

    def is_allowed_test(self, name: str) -> bool:
        """Tell whether a test of this name was in a changed file that the card may edit."""
        named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return any(named.search(self.base.text(path) or "") for path in self.editable)

    @cached_property
    def editable(self) -> list[str]:
        """Return the changed files that the user has allowed the card to edit."""
        return [change.path for change in self.changes if self.may_edit(change.path)]

    def may_edit(self, path: str) -> bool:
        """Tell whether the card's or the project's `allow` covers the path."""
        return self._unguarded.match_file(path) or self._allow.match_file(path)

    @cached_property
    def _new_tests(self) -> NewTests:
        """Return what tells the candidate's new tests from the base's in a command."""
        touched = set(self.touched)
        new = (c for c in self.changes if c.path in touched and not c.before.exists)
        added = [change.path for change in new if not self.guard.shadows_module(change)]
        return NewTests(self.base, self.guard, added, self.candidate, self.touched)

    def _base_entry(self, change: Change) -> TreeEntry | None:
        """Return the git entry that undoes the guarded part of a change, or None if it has none."""
        if self._unguarded.match_file(change.path):
            return None
        return self._guarded_part(self.base, self.candidate, change, change.before)

    def _guarded_part(
        self, source: CommitFiles, destination: CommitFiles, change: Change, whole: TreeEntry
    ) -> TreeEntry | None:
        """Return the entry that gives `destination` the guarded part of a file in `source`.

        That is `whole`, the source's own entry, for a guarded file. A manifest gives only its test
        settings, since its dependencies go with its own lock file. None means nothing guarded
        differs.
        """
        path = change.path
        if self.guard.covers(change):
            return whole
        if posixpath.basename(path) not in conventions.SECTIONS:
            return None
        texts = (source.text(path) or "", destination.text(path) or "")
        if path in source.unread | destination.unread:
            return whole
        try:
            merged = with_base_sections(path, *texts)
        except ValueError:
            return whole
        if merged is None:
            return None
        if path not in destination.files:
            return whole
        return commits.store_file(self._git, path, merged.encode(), executable=False)
