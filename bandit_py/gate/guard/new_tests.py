"""Takes out of a check the tests that the base never had, since those have nothing to answer."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from bandit_py.core.shell import Call, calls
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.guarded_files import Guard
from bandit_py.gate.guard.scripts import SELECTING_RUNNERS, Scripts

_STEP = re.compile(
    r"""(?:"(?:\\.|[^"\\])*+"?|'[^']*+'?|\\.|(?<![|&])[|&](?![|&])|[^"'\\;&|\n])++""", re.S
)
_OPENING = re.compile(r"(?:[\s({]|(?:if|then|else|do)\s)*+")  # Of a group or a branch.
_FILTERS = ("-k", "-t", "-run", "--filter")
_SELECTOR = re.compile(
    rf"""(?<!\S)(?:(?:{"|".join(_FILTERS)})\s++)?(?:(["'])([^"']*+)\1|([^\s)]++))(?![^\s)])"""
)
_DEFINES = "(def|class|func|fn|function) "


class NewTests:
    def __init__(
        self,
        base: CommitFiles,
        guard: Guard,
        added: list[str],
        candidate: CommitFiles,
        touched: list[str],
    ) -> None:
        """`touched` are the guarded files that the candidate changed; `added`, the new ones."""
        self._base, self._guard, self._candidate, self._touched = base, guard, candidate, touched
        self._new_places = _with_folders(added)

    def old_part(self, command: str, laid: Collection[str] = ()) -> str | None:
        """None if all that it runs is new. `laid` are hidden files, which are never the actor's."""
        named = [(_paths(call, word), word) for call in calls(command) for word in _selectors(call)]
        given = {word for paths, word in named if any(path in laid for path in paths)}
        new = {word for paths, word in named if word not in given and self._is_new(paths, word)}
        if not new:
            return command
        old = {word for paths, word in named if word not in new and self._is_old(paths)} | given
        rest = _STEP.sub(lambda step: _without(step[0], new, old), command)
        return rest if old or Scripts(self._base, [rest]).measures else None

    def _is_new(self, paths: list[str], word: str) -> bool:
        if any(path in self._new_places and path not in self._old_places for path in paths):
            return True
        name = re.split(r"::|\.", word)[-1].partition("[")[0]
        if not re.fullmatch(r"(?i)test\w+", name, re.ASCII) or name == "tests":
            return False
        return name in self._written and not self._base.mentioning(f"{_DEFINES}{name}[^[:alnum:]_]")

    def _is_old(self, paths: list[str]) -> bool:
        return any(p in self._old_places and self._guard.names(p, as_folder=True) for p in paths)

    @cached_property
    def _old_places(self) -> set[str]:
        return _with_folders(self._base.files)

    @cached_property
    def _written(self) -> set[str]:
        texts = (self._candidate.text(path) or "" for path in self._touched)
        return {name for text in texts for _, name in re.findall(rf"{_DEFINES}(\w+)", text)}


def _with_folders(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return found


def _selectors(call: Call) -> Iterator[str]:
    """The words that choose tests. In `make test`, a new folder `test/` changes nothing."""
    takes_names = False
    for before, word in zip(("", *call.words), call.words, strict=False):
        is_runner = bool(SELECTING_RUNNERS.fullmatch(posixpath.basename(word)))
        if not is_runner and (
            takes_names or before in (*_FILTERS, "-m") or re.search("[./]", word)
        ):
            yield word
        takes_names |= is_runner


def _paths(call: Call, word: str) -> list[str]:
    file = word.partition("::")[0]
    return list(filter(None, (call.path(file), call.path(file.replace(".", "/") + ".py"))))


def _without(step: str, new: set[str], old: set[str]) -> str:
    words = {word for call in calls(step) for word in call.words}
    if not words & new:
        return step
    if not words & old:
        rest, text = _OPENING.sub("", step, count=1), step.rstrip()
        inside = text.rstrip(")")
        closing = "" if inside.endswith("(") else text[len(inside) :]
        return f"{step.removesuffix(rest)}true{closing} "
    return _SELECTOR.sub(lambda found: "" if (found[2] or found[3]) in new else found[0], step)
