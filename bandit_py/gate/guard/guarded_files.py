"""Decides which files are guarded: those that test the code and are no part of it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

from bandit_py.gate.commit_files import LINK_MODE, SUBMODULE_MODE, CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.scripts import SOURCE_FILE, CheckScripts
from bandit_py.gate.guard.shadowed_modules import shadows_module
from bandit_py.gate.toml_data import parse_toml, walk
from bandit_py.system.git.commits import Change

_NEW_RUST_MODULE = re.compile(r"(.*/)?src/.*\.rs")
_RUNS_DOCTESTS = re.compile("--doctest-modules|-m doctest")
_NAME = re.compile(r"[\w./-]+")


@lru_cache(maxsize=32)
def compile_globs(*patterns: str) -> GitIgnoreSpec:
    """Compile patterns in the syntax of .gitignore into a matcher of paths."""
    return GitIgnoreSpec.from_lines(patterns)


def is_own_file(path: str) -> bool:
    """Tell whether the path is under `.bandit/`, whose files the factory obeys once they land.

    Case is ignored, since some disks ignore it.
    """
    return path.partition("/")[0].casefold() == ".bandit"


def import_pattern(path: str) -> str:
    """Return a rough pattern, for both git and Python, for a line that imports this file."""
    name = re.sub(r"\W", ".", posixpath.basename(_module(path)))
    return f"(import|from|require)([ (]|[ (][^;]{{0,200}}[^A-Za-z0-9_;]){name}([^A-Za-z0-9_]|$)"


class Guard:
    """Decides which files are guarded, from the base, the checks and the project's globs."""

    def __init__(self, base: CommitFiles, commands: Sequence[str], patterns: Sequence[str]) -> None:
        self._base = base
        self._patterns = compile_globs(*conventions.GUARDED, *patterns)
        self._commands = commands
        self.scripts = CheckScripts(base, commands)

    def covers(self, change: Change) -> bool:
        """Tell whether the changed file is guarded: a test, helper, script, setting or plugin."""
        path = change.path
        if not change.before.exists and _NEW_RUST_MODULE.fullmatch(path):
            return False  # The product declares it, and would not build without it.
        may_be_folder = {change.before.mode, change.after.mode} & {LINK_MODE, SUBMODULE_MODE}
        return (
            self.names(path, as_folder=bool(may_be_folder))
            or any(f"{path}/".startswith(f"{target}/") for target in self._link_targets)
            or self._is_helper(path)
            or self.is_plugin(path)
            or self.shadows_module(change)
        )

    def names(self, path: str, as_folder: bool) -> bool:
        """Tell whether a guard's glob matches the path, or a check runs it as a script."""
        forms = (path, f"{path}/") if as_folder else (path,)
        return path in self.scripts.paths or any(map(self._patterns.match_file, forms))

    def shadows_module(self, change: Change) -> bool:
        """Tell whether the change adds a Python module that hides the runner or a library."""
        return shadows_module(self._base, change, self.scripts.folders)

    @property
    def runs_doctests(self) -> bool:
        """Tell whether a check, its scripts or the runner's settings turn doctests on."""
        texts = (self._base.text(path) or "" for path in (*self.scripts.paths, *self._settings))
        is_named = any("doctest" in command for command in self._commands)
        return is_named or any(map(_RUNS_DOCTESTS.search, texts))

    def _is_helper(self, path: str) -> bool:
        """Tell whether a file named like a helper has tests, or assertions for tests alone."""
        if not (conventions.HELPER_NAME.search(path) and SOURCE_FILE.fullmatch(path)):
            return False
        text = self._base.text(path) or ""
        if conventions.TEST_TEXT.search(text):
            return True
        if not conventions.ASSERTION_TEXT.search(text):
            return False
        users = filter(SOURCE_FILE.fullmatch, self._base.mentioning(import_pattern(path)))
        return all(user == path or self.names(user, as_folder=False) for user in users)

    def is_plugin(self, path: str) -> bool:
        """Tell whether a runner is told to load this file."""
        module = _module(path)
        return not self._plugins.isdisjoint((path, module, module.removeprefix("src/")))

    @cached_property
    def _settings(self) -> list[str]:
        """Return the base's settings files that can name a runner's plugins."""
        return list(filter(conventions.NAMES_PLUGINS.search, self._base.files))

    @cached_property
    def _plugins(self) -> set[str]:
        """Return what the runners are told to load: files, or modules as paths with no suffix."""
        found = set(self.scripts.plugins)
        for path in self._settings:
            folder = posixpath.dirname(path)
            for name in _plugin_names(path, self._base.text(path) or ""):
                found |= {posixpath.normpath(posixpath.join(folder, name)), name.replace(".", "/")}
        return found

    @cached_property
    def _link_targets(self) -> list[str]:
        """Return the targets of guarded links, where those are guarded too.

        A link that merely lies among the tests may well point at the product.
        """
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
    """Return the path by which a file is imported: without suffix, `__init__` or `index`."""
    return posixpath.splitext(path)[0].removesuffix("/__init__").removesuffix("/index")


def _plugin_names(path: str, settings: str) -> Iterator[str]:
    """Yield the files and modules that this settings file tells a runner to load."""
    texts = [settings]
    if path.endswith(".toml"):
        texts = list(_toml_settings(settings))
    for text in texts:
        for value in conventions.PLUGINS.findall(text.replace("<rootDir>/", "")):
            yield from _NAME.findall(value)


def _toml_settings(text: str) -> Iterator[str]:
    """Yield each setting of a TOML file as `key = [words]`, whether it is a string or an array."""
    for key, value in walk(parse_toml(text)):
        if isinstance(value, str):
            yield f"{key} = [{value}]"
        elif isinstance(value, list):
            words = [item for item in value if isinstance(item, str)]
            yield f"{key} = [{' '.join(words)}]"
