"""Takes out of a check the tests that the base never had, so that the rest can run on the base."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from bandit_py.core.shell import ShellCommand, shell_commands
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.command_edits import FILTER_OPTIONS, without_tests
from bandit_py.gate.guard.guarded_files import Guard
from bandit_py.gate.guard.scripts import SELECTING_RUNNERS, CheckScripts

_DEFINES = "(def|class|func|fn|function) "


class NewTests:
    """Tells the tests that a candidate added from those that the base had, in a check's command."""

    def __init__(
        self,
        base: CommitFiles,
        guard: Guard,
        added: list[str],
        candidate: CommitFiles,
        touched: list[str],
    ) -> None:
        """Take the guarded files that the candidate changed (`touched`), and its new ones."""
        self._base = base
        self._guard = guard
        self._candidate = candidate
        self._touched = touched
        self._new_paths = _with_folders(added)

    def old_part(self, command: str, hidden_files: Collection[str] = ()) -> str | None:
        """Return the command without the new tests that it names, or None if it runs no others.

        Hidden files are never the actor's, so they count as old.
        """
        named = [
            (_paths(call, word), word)
            for call in shell_commands(command)
            for word in _selectors(call)
        ]
        hidden = {word for paths, word in named if any(path in hidden_files for path in paths)}
        new = {word for paths, word in named if word not in hidden and self._is_new(paths, word)}
        if not new:
            return command
        old = {word for paths, word in named if word not in new and self._is_old(paths)} | hidden
        rest = without_tests(command, new, old)
        if old or CheckScripts(self._base, [rest]).runs_tests_or_scripts:
            return rest
        return None

    def _is_new(self, paths: list[str], word: str) -> bool:
        """Tell whether the word names a test file, folder or function that the candidate added."""
        if any(path in self._new_paths and path not in self._old_paths for path in paths):
            return True
        name = re.split(r"::|\.", word)[-1].partition("[")[0]
        if not re.fullmatch(r"(?i)test\w+", name, re.ASCII) or name == "tests":
            return False
        if name not in self._defined_names:
            return False
        return not self._base.mentioning(f"{_DEFINES}{name}[^[:alnum:]_]")

    def _is_old(self, paths: list[str]) -> bool:
        """Tell whether one of the paths is a guarded file or folder of the base."""
        return any(p in self._old_paths and self._guard.names(p, as_folder=True) for p in paths)

    @cached_property
    def _old_paths(self) -> set[str]:
        """Return every file and folder of the base."""
        return _with_folders(self._base.files)

    @cached_property
    def _defined_names(self) -> set[str]:
        """Return the functions and classes in the guarded files that the candidate changed."""
        texts = (self._candidate.text(path) or "" for path in self._touched)
        return {name for text in texts for _, name in re.findall(rf"{_DEFINES}(\w+)", text)}


def _with_folders(paths: Iterable[str]) -> set[str]:
    """Return the paths together with all the folders above them."""
    found = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return found


def _selectors(call: ShellCommand) -> Iterator[str]:
    """Yield the words of a command that may choose tests. The `test` of `make test` does not."""
    is_after_runner = False
    for previous, word in zip(("", *call.words), call.words, strict=False):
        if SELECTING_RUNNERS.fullmatch(posixpath.basename(word)):
            is_after_runner = True
        elif is_after_runner or previous in (*FILTER_OPTIONS, "-m") or re.search("[./]", word):
            yield word


def _paths(call: ShellCommand, word: str) -> list[str]:
    """Return the files that a word may mean: as a path, and as a dotted Python module."""
    file = word.partition("::")[0]
    return list(filter(None, (call.path(file), call.path(file.replace(".", "/") + ".py"))))
