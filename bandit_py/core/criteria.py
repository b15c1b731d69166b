"""Finds the criteria that plainly say that a command passes."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from bandit_py.core.spec import Spec

MAX_CRITERION_CHARACTERS = 1_000
_COUNTS = {"twice": 2, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10, "twenty": 20}
_CLAIM = re.compile(
    r"(?:running )?(?P<command>.+?) (?:still |now |must |should )?"
    r"(?:pass(?:es)?|succeeds?|(?:is|be) green|exits? (?:with )?(?:code |status )?(?:0|zero))"
    rf"(?: (?P<count>\d+|{'|'.join(_COUNTS)}) ?(?:x|×|times)?(?: in a row| consecutively)?)?[.!]?",
    re.IGNORECASE,
)
_RUNNER = re.compile(
    r"pytest|tox|nox|mypy|ruff|tsc|jest|vitest|eslint|phpunit|rspec|ctest|python[\d.]*|node|npm|npx"
    r"|pnpm|yarn|bun|deno|uv|poetry|mvn|gradle|dotnet|composer|php|bash|sh|cargo|go|make|just"
    r"|\./\S+|(?:bin|scripts|vendor/bin)/\S+"
)
# Without backticks, one of these words shows that the "command" is a sentence.
_PROSE = frozenset(
    {"a", "an", "the", "and", "or", "that", "sure", "it", "every", "each", "is", "of", "with"}
    | {"in", "on", "for", "to", "no", "not", "never", "always", "also", "longer", "suite", "when"}
    | {"code", "version", "script", "job", "does", "doesn't", "cannot", "too", "again"}
)


@dataclass(frozen=True)
class Adopted:
    command: str
    repeat: int


def adopt_checks(spec: Spec, criteria: Iterable[str]) -> Spec:
    adopted = list(filter(None, map(adopt_check, criteria)))
    checks = dict.fromkeys([*spec.checks, *(check.command for check in adopted)])
    repeat = max([spec.repeat, *(check.repeat for check in adopted)])
    return spec.changed("The card", checks=tuple(checks), repeat=repeat)


def adopt_check(criterion: str) -> Adopted | None:
    if len(criterion) > MAX_CRITERION_CHARACTERS or not (claim := _CLAIM.fullmatch(criterion)):
        return None
    command, times = claim["command"], (claim["count"] or "1").lower()
    repeat = _COUNTS.get(times) or int(times)
    if quoted := re.fullmatch(r"`([^`]+)`", command):
        command = quoted[1].strip()
        # One word in backticks is more often the name of a test than a program.
        plain = bool(_RUNNER.fullmatch(command)) or " " in command
    else:
        plain = _is_bare_command(command)
    return Adopted(command, repeat) if plain and repeat else None


def _is_bare_command(text: str) -> bool:
    try:
        program, *arguments = shlex.split(text)
    except ValueError:
        return False
    if "`" in text or not _RUNNER.fullmatch(program) or _PROSE.intersection(arguments):
        return False
    # "make test" is a command, and "make login tests" a wish.
    words = [argument for argument in arguments if argument.isalpha()]
    has_syntax = len(words) < len(arguments)
    if program in ("make", "just", "go"):
        return has_syntax or (len(words) <= 1 and "tests" not in words)
    if re.fullmatch(r"python[\d.]*|node|php|bash|sh", program):
        return has_syntax or arguments == ["artisan", "test"]
    return has_syntax or len(words) <= 2
