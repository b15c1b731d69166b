"""Which of a candidate's changes touch the yardstick, and the commits that take them apart."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from bandit_py.gate import conventions
from bandit_py.gate.checks import Check
from bandit_py.gate.guard import Guard, globs
from bandit_py.gate.inline import edited_inline_tests
from bandit_py.gate.manifests import with_base_sections
from bandit_py.gate.novelty import Novelty
from bandit_py.gate.request import GateRequest
from bandit_py.gate.scripts import SOURCE_FILE, Scripts
from bandit_py.gate.tree import Tree
from bandit_py.system import commits
from bandit_py.system.commits import Change, Entry
from bandit_py.system.git import Git

_FILE_HEADER = re.compile(r"^diff --git .* \"?b/(.*?)\"?$", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ )(.*)", re.MULTILINE)


class Yardstick:
    def __init__(self, git: Git, request: GateRequest) -> None:
        """`unguard` is no part of the yardstick at all; `allow` is, but this card may edit it."""
        self._git, self.base = git, Tree(git, request.base)
        self.changes = commits.changes(git, request.base, request.commit)
        self.candidate = self.base.changed_by(request.commit, self.changes)
        self._commands = [check.command for check in request.checks if check.owner != "actor"]
        self._guard = Guard(self.base, self._commands, request.guard)
        self._allow, self._freed = globs(*request.allow), globs(*request.unguard)
        self._edits = {c.path: entry for c in self.changes if (entry := self._restoration(c))}
        self.allowed = sorted(filter(self._allow.match_file, self._edits))
        # Edits to what was there are the likely cause of a refusal, so they are named first.
        self.touched = sorted(
            self._edits.keys() - self.allowed, key=lambda path: (path not in self.base.files, path)
        )

    @cached_property
    def restored(self) -> str:
        """The candidate with exactly the base's yardstick."""
        entries = {path: self._edits[path] for path in self.touched}
        return commits.overlay(self._git, self.candidate.commit, entries)

    @cached_property
    def new_lines(self) -> dict[str, str]:
        """What the candidate added to the product, by file."""
        if all(c.path in self.touched or conventions.PROSE.search(c.path) for c in self.changes):
            return {}
        patch = commits.diff(self._git, self.base.commit, self.candidate.commit, "--text", "-U0")
        _, *parts = _FILE_HEADER.split(patch.decode(errors="replace"))
        return {
            path: "\n".join(_ADDED_LINE.findall(hunks))
            for path, hunks in zip(parts[::2], parts[1::2], strict=True)
            if path not in self.touched and not conventions.PROSE.search(path)
        }

    @property
    def touches_only_tests(self) -> bool:
        harmless = globs(*conventions.TESTS, *conventions.CI)
        scripts = self._guard.scripts.paths
        return all(harmless.match_file(path) and path not in scripts for path in self.touched)

    def base_with_new_tests(self, check: Check) -> str:
        """The base with the candidate's yardstick, where a test that proves something is red."""
        own = Scripts(self.candidate, [check.command]).paths
        entries = {
            change.path: change.after
            for change in self.changes
            if change.path in self._edits or (change.path in own and not change.before.exists)
        }
        return commits.overlay(self._git, self.base.commit, entries)

    def edited_inline_tests(self) -> list[str]:
        paths = [c.path for c in self.changes if c.path not in self._edits]
        doctests = any("doctest" in command for command in self._commands)
        edited = edited_inline_tests(self.base, self.candidate, paths, doctests)
        return [path for path in edited if not self._may_edit(path)]

    def meddling(self) -> list[str]:
        """The product's files that have begun to reach into the test runner."""
        return [
            path
            for path, lines in self.new_lines.items()
            if SOURCE_FILE.fullmatch(path)
            and not self._may_edit(path)
            and conventions.MEDDLING.search(lines)
            and not conventions.MEDDLING.search(self.base.text(path) or "")
        ]

    def old_part(self, check: Check, laid: Collection[str] = ()) -> Check | None:
        """The check less the tests that the candidate added. None: all that it names are new."""
        command = self._novelty.old_part(check.command, laid) if self.touched else check.command
        return None if command is None else replace(check, command=command)

    def is_allowed_test(self, name: str) -> bool:
        named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return any(named.search(self.base.text(path) or "") for path in self.editable)

    @cached_property
    def editable(self) -> list[str]:
        """The changed files whose tests the user has given up."""
        return [change.path for change in self.changes if self._may_edit(change.path)]

    @cached_property
    def _novelty(self) -> Novelty:
        new = (c for c in self.changes if c.path in self.touched and not c.before.exists)
        added = [change.path for change in new if not self._guard.shadows(change)]
        return Novelty(self.base, self._guard, added, self.candidate, self.touched)

    def _may_edit(self, path: str) -> bool:
        return self._freed.match_file(path) or self._allow.match_file(path)

    def _restoration(self, change: Change) -> Entry | None:
        path = change.path
        if self._freed.match_file(path):
            return None
        if self._guard.covers(change):
            return change.before
        if posixpath.basename(path) not in conventions.SECTIONS:
            return None
        try:
            old, new = self.base.text(path) or "", self.candidate.text(path) or ""
            merged = with_base_sections(path, old, new)
        except ValueError:
            return change.before
        if merged is None:
            return None
        if not change.after.exists:
            return change.before
        return commits.store_file(self._git, path, merged.encode(), executable=False)
