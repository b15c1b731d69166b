"""Takes out of a check the tests that the base never had, since those have nothing to answer."""

import posixpath
import re
from collections.abc import Collection, Iterator

from bandit_py.core.shell import Call, calls
from bandit_py.gate.guard import Guard
from bandit_py.gate.scripts import SELECTING_RUNNERS, Scripts
from bandit_py.gate.tree import Tree

_STEP = re.compile(
    r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|(?<![|&])[|&](?![|&])|[^"'\\;&|\n])+""", re.S
)
# Between what opens a group or a branch, and what closes it.
_INSIDE_STEP = re.compile(r"\A((?:[\s({]|(?:if|then|else|do)\s)*).*?((?<=[^\s(])\)*)\s*\Z", re.S)
_FILTERS = ("-k", "-t", "-run", "--filter")
_DEFINES = "(def|class|func|fn|function) "


class Novelty:
    def __init__(
        self, base: Tree, guard: Guard, added: list[str], candidate: Tree, touched: list[str]
    ) -> None:
        """`touched` are the guarded files that the candidate changed; `added`, the new ones."""
        self._base, self._guard, self._added = base, guard, added
        self._candidate, self._touched = candidate, touched

    def old_part(self, command: str, laid: Collection[str] = ()) -> str | None:
        """None if all that it runs is new. `laid` are hidden files, which are never the actor's."""
        named = [(call, word) for call in calls(command) for word in _selectors(call)]
        given = {word for call, word in named if any(p in laid for p in _paths(call, word))}
        new = {word for call, word in named if word not in given and self._is_new(call, word)}
        if not new:
            return command
        old = {word for call, word in named if word not in new and self._is_old(call, word)} | given
        rest = _STEP.sub(lambda step: _without(step[0], new, old), command)
        return rest if old or Scripts(self._base, [rest]).measures else None

    def _is_new(self, call: Call, word: str) -> bool:
        for path in _paths(call, word):
            is_added = any(f"{added}/".startswith(f"{path}/") for added in self._added)
            if is_added and not self._base.has(path):
                return True
        name = re.split(r"::|\.", word)[-1].partition("[")[0]
        if not re.fullmatch(r"(?i)test\w+", name, re.ASCII) or name == "tests":
            return False
        texts = (self._candidate.text(path) or "" for path in self._touched)
        is_written = any(re.search(rf"{_DEFINES}{name}\b", text) for text in texts)
        return is_written and not self._base.mentions(f"{_DEFINES}{name}[^[:alnum:]_]")

    def _is_old(self, call: Call, word: str) -> bool:
        paths = _paths(call, word)
        return any(self._guard.names(p, as_folder=True) and self._base.has(p) for p in paths)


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
        return _INSIDE_STEP.sub(r"\1true\2 ", step)
    options, names = "|".join(_FILTERS), "|".join(map(re.escape, new))
    return re.sub(rf"""(?<!\S)(?:(?:{options})\s+)?(["']?)(?:{names})\1(?![^\s)])""", "", step)
