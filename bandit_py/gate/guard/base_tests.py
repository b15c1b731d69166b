"""Which of a candidate's changes touch the yardstick, and the commits that take them apart."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from bandit_py.gate.commit_files import CommitFiles, sizes
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.guarded_files import Guard, globs
from bandit_py.gate.guard.manifests import with_base_sections
from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.guard.new_tests import NewTests
from bandit_py.gate.guard.scripts import SOURCE_FILE, Scripts
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change, Entry
from bandit_py.system.git.repository import Git

MAX_DIFFED_BYTES = 8_000_000
_FILE_HEADER = re.compile(r"^diff --git .* \"?b/(.*?)\"?$", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ )(.*)", re.MULTILINE)


class Yardstick:
    def __init__(self, git: Git, request: GateRequest) -> None:
        """`unguard` is no part of the yardstick at all; `allow` is, but this card may edit it."""
        self._git, self.base = git, CommitFiles(git, request.base)
        self.changes = commits.changes(git, request.base, request.commit)
        self.candidate = self.base.changed_by(request.commit, self.changes)
        commands = [check.command for check in request.checks if check.owner != "actor"]
        self.guard = Guard(self.base, commands, request.guard)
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
        """What the candidate added to the product, by file. It lacks the files of `too_large`."""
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
        """The changed files of the product whose new lines were not read."""
        paths = (change.path for change in self._not_diffed if change.after.exists)
        return [p for p in paths if p not in self._edits and not conventions.PROSE.search(p)]

    @property
    def unread(self) -> list[str]:
        """The changed files that the gate needed to read, and that are too large for it."""
        missed = self.base.unread | self.candidate.unread
        missed |= set(filter(SOURCE_FILE.fullmatch, self.too_large))
        return [change.path for change in self.changes if change.path in missed]

    @cached_property
    def _not_diffed(self) -> list[Change]:
        """The changes that do not fit in one diff, which takes the smallest first."""
        entries = (entry for c in self.changes for entry in (c.before, c.after) if entry.exists)
        known = sizes(self._git, (entry.object for entry in entries))

        def size(change: Change) -> int:
            return known.get(change.before.object, 0) + known.get(change.after.object, 0)

        room = MAX_DIFFED_BYTES
        left_out = []
        for change in sorted(self.changes, key=size):
            room -= size(change)
            if room < 0:
                left_out.append(change)
        return left_out

    def unguarded_names(self, check: Check, laid: Mapping[str, bytes]) -> list[str]:
        """List the changed files that the check may run, and that no guard puts back."""
        tree = CommitFiles(self._git, self.base.commit, laid)
        changes = {change.path: change for change in self.changes if change.path not in laid}
        return [
            path
            for path in NamedFiles(tree, check.command).among(changes)
            if not (self._freed.match_file(path) or self.guard.covers(changes[path]))
        ]

    @property
    def touches_only_tests(self) -> bool:
        harmless = globs(*conventions.TESTS, *conventions.CI)
        scripts = self.guard.scripts.paths
        return all(harmless.match_file(path) and path not in scripts for path in self.touched)

    def base_with_new_tests(self, check: Check) -> str:
        """The base with the candidate's yardstick, where a test that proves something is red."""
        own = Scripts(self.candidate, [check.command]).paths
        entries = {
            c.path: self._yardstick_of(self.candidate, self.base, c, c.after) or c.after
            for c in self.changes
            if c.path in self._edits
        }
        entries |= {c.path: c.after for c in self.changes if c.path in own and not c.before.exists}
        return commits.overlay(self._git, self.base.commit, entries)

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
        return [change.path for change in self.changes if self.may_edit(change.path)]

    def may_edit(self, path: str) -> bool:
        return self._freed.match_file(path) or self._allow.match_file(path)

    @cached_property
    def _novelty(self) -> NewTests:
        touched = set(self.touched)
        new = (c for c in self.changes if c.path in touched and not c.before.exists)
        added = [change.path for change in new if not self.guard.shadows(change)]
        return NewTests(self.base, self.guard, added, self.candidate, self.touched)

    def _restoration(self, change: Change) -> Entry | None:
        if self._freed.match_file(change.path):
            return None
        return self._yardstick_of(self.base, self.candidate, change, change.before)

    def _yardstick_of(
        self, giver: CommitFiles, taker: CommitFiles, change: Change, whole: Entry
    ) -> Entry | None:
        """What `taker` needs in order to measure as `giver` does, whose file is `whole`.

        A manifest gives only its test settings: its dependencies go with its own lock file.
        """
        path = change.path
        if self.guard.covers(change):
            return whole
        if posixpath.basename(path) not in conventions.SECTIONS:
            return None
        texts = (giver.text(path) or "", taker.text(path) or "")
        if path in giver.unread | taker.unread:
            return whole
        try:
            merged = with_base_sections(path, *texts)
        except ValueError:
            return whole
        if merged is None:
            return None
        if path not in taker.files:
            return whole
        return commits.store_file(self._git, path, merged.encode(), executable=False)
