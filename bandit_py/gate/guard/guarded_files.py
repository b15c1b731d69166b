"""Which files are the yardstick: they measure the code and are no part of it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

from bandit_py.gate.commit_files import LINK_MODE, SUBMODULE_MODE, CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.scripts import SOURCE_FILE, Scripts
from bandit_py.gate.guard.shadowed_modules import shadows
from bandit_py.system.git.commits import Change

_NEW_RUST_MODULE = re.compile(r"(.*/)?src/.*\.rs")
_RUNS_DOCTESTS = re.compile("--doctest-modules|-m doctest")
_NAME = re.compile(r"[\w./-]+")


@lru_cache(maxsize=32)
def globs(*patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def is_own_file(path: str) -> bool:
    """The factory obeys these once they land, and some disks ignore the case of a name."""
    return path.partition("/")[0].casefold() == ".bandit"


def importing(path: str) -> str:
    """Roughly, a line that imports this file. Both git and Python can read the pattern."""
    name = re.sub(r"\W", ".", posixpath.basename(_module(path)))
    return f"(import|from|require)([ (]|[ (][^;]{{0,200}}[^A-Za-z0-9_;]){name}([^A-Za-z0-9_]|$)"


class Guard:
    def __init__(self, base: CommitFiles, commands: Sequence[str], patterns: Sequence[str]) -> None:
        self._base, self._patterns = base, globs(*conventions.GUARDED, *patterns)
        self._commands, self.scripts = commands, Scripts(base, commands)

    def covers(self, change: Change) -> bool:
        path = change.path
        if not change.before.exists and _NEW_RUST_MODULE.fullmatch(path):
            return False  # The product declares it, and would not build without it.
        may_be_folder = {change.before.mode, change.after.mode} & {LINK_MODE, SUBMODULE_MODE}
        return (
            self.names(path, as_folder=bool(may_be_folder))
            or any(f"{path}/".startswith(f"{target}/") for target in self._link_targets)
            or self._is_helper(path)
            or self._is_plugin(path)
            or self.shadows(change)
        )

    def names(self, path: str, as_folder: bool) -> bool:
        forms = (path, f"{path}/") if as_folder else (path,)
        return path in self.scripts.paths or any(map(self._patterns.match_file, forms))

    def shadows(self, change: Change) -> bool:
        return shadows(self._base, change, self.scripts.folders)

    @property
    def runs_doctests(self) -> bool:
        texts = (self._base.text(path) or "" for path in (*self.scripts.paths, *self._settings))
        is_named = any("doctest" in command for command in self._commands)
        return is_named or any(map(_RUNS_DOCTESTS.search, texts))

    def _is_helper(self, path: str) -> bool:
        if not (conventions.HELPER_NAME.search(path) and SOURCE_FILE.fullmatch(path)):
            return False
        text = self._base.text(path) or ""
        if not conventions.ASSERTION_TEXT.search(text) or conventions.TEST_TEXT.search(text):
            return bool(conventions.TEST_TEXT.search(text))
        users = filter(SOURCE_FILE.fullmatch, self._base.mentioning(importing(path)))
        return all(user == path or self.names(user, as_folder=False) for user in users)

    def _is_plugin(self, path: str) -> bool:
        module = _module(path)
        return not self._plugins.isdisjoint((path, module, module.removeprefix("src/")))

    @cached_property
    def _settings(self) -> list[str]:
        return list(filter(conventions.NAMES_PLUGINS.search, self._base.files))

    @cached_property
    def _plugins(self) -> set[str]:
        """What the runners' settings have them load: files, or modules with no suffix."""
        found = set(self.scripts.plugins)
        for path in self._settings:
            folder = posixpath.dirname(path)
            for name in _plugin_names(self._base.text(path) or ""):
                found |= {posixpath.normpath(posixpath.join(folder, name)), name.replace(".", "/")}
        return found

    @cached_property
    def _link_targets(self) -> list[str]:
        """A link that merely lies among the tests may well point at the product."""
        targets = []
        for path, entry in self._base.files.items():
            if entry.mode == LINK_MODE and self.names(path, as_folder=True):
                target = self._base.target(path) or ""
                is_data = target in self._base.files and not SOURCE_FILE.fullmatch(target)
                is_named = self.names(posixpath.basename(path), as_folder=True)
                if is_data or is_named or path in self.scripts.paths:
                    targets.append(target)
        return targets


def _module(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/__init__").removesuffix("/index")


def _plugin_names(settings: str) -> Iterator[str]:
    for value in conventions.PLUGINS.findall(settings.replace("<rootDir>/", "")):
        yield from _NAME.findall(value)
