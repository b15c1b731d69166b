"""Turns a criterion that plainly says that a command passes into a check."""

import itertools
import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from bandit_py.core.cards.spec import Spec

MAX_CRITERION_CHARACTERS = 1_000
_COUNTS = {"twice": 2, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10, "twenty": 20}
PASSES = (
    r"(?:still |now )?(?P<modal>must |should |has to |needs to )?(?:still )?"
    r"(?P<verb>pass(?:es)?|succeeds?|(?:is|be) green|exits? (?:with )?(?:code |status )?(?:0|zero))"
    rf"(?: (?P<count>\d+|{'|'.join(_COUNTS)}) ?(?:x|×|times)?(?: in a row| consecutively)?)?"
)
_CLAIM = rf"(?ai)(?:running )?(?P<command>.+?) {PASSES}[.!]?"
# Quoted text, escapes, comments and here-documents, in which any character is meant as it is.
_LITERAL = r"""(?s)'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|(?<!\S)#[^\n]*|<<.*"""
_TYPESET = r"[“”„‘’\xa0]|(?<!\S)[–—](?=\w)"
# Programs by what may follow them: paths, a subcommand, or a script.
_TOOL = r"pytest|tox|nox|mypy|tsc|jest|eslint|phpunit|rspec|ctest"
_DRIVER = (
    r"npm|npx|pnpm|yarn|bun|deno|uv|poetry|mvn|gradle|dotnet|composer|cargo|go|make|just|ruff"
    r"|vitest|\./\S+|(?:bin|scripts|vendor/bin)/\S+"
)
_INTERPRETER = r"python[\d.]*|node|php|bash|sh"
_SUBCOMMAND = r"test|check|build|run|exec|lint|vet|fmt|format|clippy|verify|ci|typecheck|artisan"
_ARGUMENT = r"-+\w.*|--|\.|(?![\d.]+$)[\w./*:=@-]*[./:=][\w./*:=@\[\]-]*"
_FLAG_WITH_VALUE = r"-[cekmnpt]|-run|--(?:filter|grep|package|test|features)"
_ASSIGNMENTS = r"\A(?:[A-Z_]+=\S* )*"


class AdoptedCheck(NamedTuple):
    """A command found in a criterion, and how many times in a row it must pass."""

    command: str
    repeat: int


def adopt_checks(spec: Spec, criteria: Iterable[str]) -> Spec:
    """Return the spec with a check added for each criterion that says that a command passes."""
    adopted = list(filter(None, map(adopt_check, criteria)))
    checks = dict.fromkeys([*spec.checks, *(check.command for check in adopted)])
    repeat = max([spec.repeat, *(check.repeat for check in adopted)])
    return spec.changed("The card", checks=tuple(checks), repeat=repeat)


def adopt_check(criterion: str) -> AdoptedCheck | None:
    """Return the command that a criterion says must pass, or None if there is any doubt.

    A wrong check can never be met, whereas a criterion that gets no check is still graded.
    """
    if len(criterion) > MAX_CRITERION_CHARACTERS or not (claim := re.fullmatch(_CLAIM, criterion)):
        return None
    command = claim["command"]
    repeat = repeat_count(claim["count"])
    if quoted := re.fullmatch(r"`([^`]+)`", command):
        command = quoted[1].strip().removeprefix("$ ")
        is_command = _is_quoted_command(_words(command), claim["verb"].lower().startswith("exit"))
    else:
        # "pytest tests pass" speaks of tests, and "make login pass" is a wish.
        is_plural = claim["verb"].lower() in ("pass", "succeed", "be green") and not claim["modal"]
        is_command = "`" not in command and not is_plural and _is_bare_command(_words(command))
    if not (is_command and repeat) or typeset_character(command):
        return None
    return AdoptedCheck(command, repeat)


def repeat_count(count: str | None) -> int:
    """Return the number in a count such as "3", "five" or "twice". No count means 1."""
    word = (count or "1").lower()
    if word in _COUNTS:
        return _COUNTS[word]
    return int(word)


def looks_like_command(code: str) -> bool:
    """Tell whether a code span holds a command, when nothing around it says so."""
    return _is_quoted_command(_words(code), exits=False)


def typeset_character(command: str) -> str | None:
    """Return a curly quote, dash or space that an editor has put in place of shell syntax."""
    found = re.search(_TYPESET, re.sub(_LITERAL, "_", command))
    return found[0] if found else None


def _words(command: str) -> list[str]:
    """Split a command into shell words, without the assignments before its program.

    A command with a `<placeholder>` or an unclosed quote gives no words.
    """
    if re.search(r"<[\w -]+>", command):
        return []
    try:
        return shlex.split(re.sub(_ASSIGNMENTS, "", command))
    except ValueError:
        return []


def _is_quoted_command(words: list[str], exits: bool) -> bool:
    """Tell whether words in backticks are a command, and not the name of a test or a call.

    They are if they have a flag or a known program, or if the text says that it `exits`.
    """
    if not words or not re.fullmatch(r"[a-z./][\w./-]*|\[", words[0]):
        return False
    has_flag = any(re.match(r"--?[A-Za-z]", word) for word in words[1:])
    return exits or has_flag or _is_runner(words[0])


def _is_bare_command(words: list[str]) -> bool:
    """Tell whether words with no backticks are a known program and only plausible arguments."""
    if not words or not _is_runner(words[0]) or re.fullmatch(_INTERPRETER, " ".join(words)):
        return False
    return all(
        re.fullmatch(_ARGUMENT, word)
        or re.fullmatch(_FLAG_WITH_VALUE, before)
        or word == "&&"
        or (word in ("src", "test", "tests") and not re.fullmatch(_DRIVER, before))
        or (before in ("&&", "npx", "run", "exec") and _is_runner(word))
        or (before == "run" and word.isidentifier())
        or (
            re.fullmatch(_SUBCOMMAND, word)
            and _is_runner(before)
            and not re.fullmatch(_TOOL, before)
        )
        for before, word in itertools.pairwise(words)
    )


def _is_runner(word: str) -> bool:
    """Tell whether a word names a known test tool, build tool or interpreter."""
    return any(re.fullmatch(kind, word) for kind in (_TOOL, _DRIVER, _INTERPRETER))
