"""Finds tampering that restoring the base's tests cannot undo, since it lies in the product."""

import re
from collections.abc import Iterator

from bandit_py.core.text import list_some
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import import_pattern
from bandit_py.gate.guard.inline_tests import edited_inline_tests
from bandit_py.gate.guard.library_sources import NAMES_LIBRARIES, foreign_libraries
from bandit_py.gate.guard.scripts import SOURCE_FILE, CheckScripts
from bandit_py.system.git import commits

_GO_TEST = re.compile(r"\bgo\W? test\b", re.IGNORECASE)


def findings(guarded: GuardedChanges) -> Iterator[tuple[str, list[str]]]:
    """Yield a description of each kind of tampering in the change, with its files."""
    if edited := _edited_inline_tests(guarded):
        yield f"tests inside {list_some(edited)} were changed", edited
    paths = [change.path for change in guarded.changes if not guarded.may_edit(change.path)]
    if rewiring := [path for path in paths if _begins_to_touch_runner(guarded, path)]:
        yield "product code reaches into the test runner", rewiring
    if swapped := [path for path in paths if _swaps_test_library(guarded, path)]:
        yield "a test library now comes from a path or a git address", swapped


def inline_expectations(guarded: GuardedChanges) -> list[str]:
    """Return the files whose inline tests were edited, and that leave the runner alone."""
    edited = _edited_inline_tests(guarded)
    return [path for path in edited if not _begins_to_touch_runner(guarded, path)]


def with_failing_exits(
    guarded: GuardedChanges, command: str, commit: str
) -> tuple[str, list[str]] | None:
    """Return `commit` with each new `exit(0)` made `exit(3)`, and the files changed; or None.

    This covers only code that the check loads: a program that it starts may well exit 0.
    """
    git = guarded.base.git
    entries = {}
    for path in filter(SOURCE_FILE.fullmatch, guarded.changed_paths):
        lines = guarded.new_lines.get(path, "")
        exits = set(filter(conventions.CLEAN_EXIT.search, lines.split("\n")))
        if exits and not guarded.may_edit(path) and _loads(guarded, command, path):
            text = "\n".join(
                conventions.CLEAN_EXIT.sub(r"\1(3)", line) if line in exits else line
                for line in (guarded.candidate.text(path) or "").split("\n")
            )
            is_program = guarded.candidate.files[path].is_executable
            entries[path] = commits.store_file(git, path, text.encode(), is_program)
    if not entries:
        return None
    return commits.overlay(git, commit, entries), list(entries)


def _loads(guarded: GuardedChanges, command: str, path: str) -> bool:
    """Tell whether the command, or a script that it runs, seems to import this source file."""
    if path not in guarded.candidate.files:
        return False
    scripts = (
        guarded.base.text(name) or "" for name in CheckScripts(guarded.base, [command]).paths
    )
    loading = _GO_TEST if path.endswith(".go") else re.compile(import_pattern(path))
    return any(map(loading.search, "\n".join((command, *scripts)).split("\n")))


def _edited_inline_tests(guarded: GuardedChanges) -> list[str]:
    """Return the product's files whose inline tests were edited without permission."""
    guarded_paths = {*guarded.touched, *guarded.allowed}
    paths = [path for path in guarded.changed_paths if path not in guarded_paths]
    doctests = any(path.endswith(".py") for path in paths) and guarded.guard.runs_doctests
    edited = edited_inline_tests(guarded.base, guarded.candidate, paths, doctests)
    return [p for p in edited if not (guarded.may_edit(p) or guarded.is_reformatted(p))]


def _begins_to_touch_runner(guarded: GuardedChanges, path: str) -> bool:
    """Tell whether new lines in a source file rewire the test runner, as no old line did."""
    return bool(
        SOURCE_FILE.fullmatch(path)
        and conventions.REWIRES_RUNNER.search(guarded.new_lines.get(path, ""))
        and not conventions.REWIRES_RUNNER.search(guarded.base.text(path) or "")
    )


def _swaps_test_library(guarded: GuardedChanges, path: str) -> bool:
    """Tell whether this manifest or lock file gives a test library a new path or git address."""
    if not NAMES_LIBRARIES.search(path):
        return False
    old = foreign_libraries(path, guarded.base.text(path) or "")
    new = foreign_libraries(path, guarded.candidate.text(path) or "")
    return bool(new - old)
