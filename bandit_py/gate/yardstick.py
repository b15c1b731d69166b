"""Which of a candidate's changes touch the yardstick, and the commits that take them apart."""

import posixpath
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

from bandit_py.core.shell import Call, calls
from bandit_py.gate import conventions
from bandit_py.gate.checks import Check
from bandit_py.gate.inline import edited_inline_tests
from bandit_py.gate.manifests import with_base_sections
from bandit_py.gate.scripts import Scripts
from bandit_py.gate.tree import Tree
from bandit_py.system import commits
from bandit_py.system.commits import Change, Entry

_NEW_MODULE = re.compile(r"((?:src/|lib/)?)([A-Za-z_]\w*)(?:\.py|/__init__\.py|/__main__\.py)")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


@lru_cache(maxsize=32)
def globs(*patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


class Yardstick:
    def __init__(
        self,
        base: Tree,
        candidate: Tree,
        commands: Sequence[str],
        guard: Sequence[str],
        unguard: Sequence[str],
        allow: Sequence[str],
    ) -> None:
        """`unguard` is no part of the yardstick at all; `allow` is, but this card may edit it."""
        self.base, self.candidate, self._git = base, candidate, base.git
        self.changes = commits.changes(self._git, base.commit, candidate.commit)
        self._commands, self._allow = commands, globs(*allow)
        self._guard, self._freed = globs(*conventions.GUARDED, *guard), globs(*unguard)
        self._scripts = Scripts(base, commands).paths
        edits = {c.path: entry for c in self.changes if (entry := self._restoration(c))}
        self.allowed = sorted(filter(self._allow.match_file, edits))
        self._edits = edits
        self.touched = sorted(edits.keys() - self.allowed)

    @cached_property
    def restored(self) -> str:
        """The candidate with exactly the base's yardstick."""
        entries = {path: self._edits[path] for path in self.touched}
        return commits.overlay(self._git, self.candidate.commit, entries)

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
        return [p for p in edited if not (self._freed.match_file(p) or self._allow.match_file(p))]

    def old_part(self, check: Check) -> Check | None:
        """The check less the tests that the candidate added. None: all that it names are new."""
        if not self.touched:
            return check
        named = [(call, word) for call in calls(check.command) for word in call.words]
        new = {word for call, word in named if self._is_new(call, word)}
        if not new:
            return check
        if not any(word not in new and self._is_old(call, word) for call, word in named):
            return None
        words = "|".join(map(re.escape, new))
        pattern = rf"""(?<!\S)(?:(?:-k|-t|-run|--filter)\s+)?(["']?)(?:{words})\1(?!\S)"""
        return replace(check, command=re.sub(pattern, "", check.command))

    def is_allowed_test(self, name: str) -> bool:
        return any(name in (self.base.text(path) or "") for path in self.allowed)

    def _restoration(self, change: Change) -> Entry | None:
        path = change.path
        if self._freed.match_file(path):
            return None
        if self._guard.match_file(path) or path in self._scripts or self._shadows(change):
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

    def _shadows(self, change: Change) -> bool:
        module = None if change.before.exists else _NEW_MODULE.fullmatch(change.path)
        if not module:
            return False
        folder, name = module.groups()
        if self.base.has(folder + name) or self.base.has(f"{folder}{name}.py"):
            return False
        spelled = name.replace("_", "[-_]")
        required = re.compile(rf"""(?im)(^\s*|[\[,]\s*["']){spelled}\s*([<>=~!\[;"']|$)""")
        return (
            name in conventions.PYTHON_RUNNERS
            or any(required.search(self.base.text(manifest) or "") for manifest in _MANIFESTS)
            or _is_installed(name)
        )

    def _is_new(self, call: Call, word: str) -> bool:
        file, _, test = word.partition("::")
        added = [c.path for c in self.changes if c.path in self.touched and not c.before.exists]
        for path in filter(None, (call.path(file), call.path(file.replace(".", "/") + ".py"))):
            if path in added or (
                any(a.startswith(f"{path}/") for a in added) and not self.base.has(path)
            ):
                return True
        name = re.split(r"::|\.", test or word)[-1].partition("[")[0]
        if not re.fullmatch(r"(?i)test\w+", name) or name == "tests":
            return False
        defined = re.compile(rf"(?:def|class|func|fn|function) {name}\b")
        old, new = (
            any(defined.search(tree.text(path) or "") for path in self.touched)
            for tree in (self.base, self.candidate)
        )
        return new and not old

    def _is_old(self, call: Call, word: str) -> bool:
        file = word.partition("::")[0]
        for path in filter(None, (call.path(file), call.path(file.replace(".", "/") + ".py"))):
            guarded = self._guard.match_file(path) or self._guard.match_file(f"{path}/")
            if (guarded or path in self._scripts) and self.base.has(path):
                return True
        return False


def _is_installed(module: str) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which("python3") or "python3", "-I", "-c", _FIND_MODULE, module]
        return subprocess.run(command, capture_output=True, timeout=10).returncode == 0
    return False
