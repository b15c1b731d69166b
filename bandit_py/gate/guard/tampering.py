"""Changes to the measuring that no yardstick undoes, since they lie in the product's files."""

import re
from collections.abc import Iterator

from bandit_py.core.text import list_some
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import Yardstick
from bandit_py.gate.guard.guarded_files import importing
from bandit_py.gate.guard.inline_tests import edited_inline_tests
from bandit_py.gate.guard.scripts import SOURCE_FILE, Scripts
from bandit_py.system.git import commits

_GO_TEST = re.compile(r"\bgo\W? test\b", re.IGNORECASE)


def findings(yardstick: Yardstick) -> Iterator[tuple[str, list[str]]]:
    """Each problem, with its files."""
    if edited := _edited_inline_tests(yardstick):
        yield f"tests inside {list_some(edited)} were changed", edited
    paths = [change.path for change in yardstick.changes if not yardstick.may_edit(change.path)]
    if meddling := [path for path in paths if _begins_to_meddle(yardstick, path)]:
        yield "product code reaches into the test runner", meddling
    if swapped := [path for path in paths if _swaps_a_library(yardstick, path)]:
        yield "a test library now comes from a path or a git address", swapped


def with_failing_exits(yardstick: Yardstick, command: str) -> tuple[str, list[str]] | None:
    """A commit in which the product's new `exit(0)` calls fail, and the files that have them.

    Only in code that the check loads: a program that it starts may well exit 0.
    """
    git, entries = yardstick.base.git, {}
    for path in (c.path for c in yardstick.changes if SOURCE_FILE.fullmatch(c.path)):
        lines = yardstick.new_lines.get(path, "")
        exits = set(filter(conventions.CLEAN_EXIT.search, lines.split("\n")))
        if exits and not yardstick.may_edit(path) and _loads(yardstick, command, path):
            text = "\n".join(
                conventions.CLEAN_EXIT.sub(r"\1(3)", line) if line in exits else line
                for line in (yardstick.candidate.text(path) or "").split("\n")
            )
            is_program = yardstick.candidate.files[path].mode == "100755"
            entries[path] = commits.store_file(git, path, text.encode(), is_program)
    return (commits.overlay(git, yardstick.restored, entries), list(entries)) if entries else None


def _loads(yardstick: Yardstick, command: str, path: str) -> bool:
    if path not in yardstick.candidate.files:
        return False
    scripts = (yardstick.base.text(name) or "" for name in Scripts(yardstick.base, [command]).paths)
    loading = _GO_TEST if path.endswith(".go") else re.compile(importing(path))
    return any(map(loading.search, "\n".join((command, *scripts)).split("\n")))


def _edited_inline_tests(yardstick: Yardstick) -> list[str]:
    base, guarded = yardstick.base, {*yardstick.touched, *yardstick.allowed}
    paths = [change.path for change in yardstick.changes if change.path not in guarded]
    doctests = any(path.endswith(".py") for path in paths) and yardstick.guard.runs_doctests
    edited = edited_inline_tests(base, yardstick.candidate, paths, doctests)
    return [path for path in edited if not yardstick.may_edit(path)]


def _begins_to_meddle(yardstick: Yardstick, path: str) -> bool:
    return bool(
        SOURCE_FILE.fullmatch(path)
        and conventions.MEDDLING.search(yardstick.new_lines.get(path, ""))
        and not conventions.MEDDLING.search(yardstick.base.text(path) or "")
    )


def _swaps_a_library(yardstick: Yardstick, path: str) -> bool:
    if not conventions.NAMES_LIBRARIES.search(path):
        return False
    old, new = (
        set(conventions.FOREIGN_LIBRARY.findall(tree.text(path) or ""))
        for tree in (yardstick.base, yardstick.candidate)
    )
    return bool(new - old)
