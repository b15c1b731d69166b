"""Reads out of a makefile the shell recipes that its targets run."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MAX_VARIABLE_NESTING = 3
_ASSIGNMENT = r"(?m)^(?:export )?(\w+)\s*[:?]?=[ \t]*(.*)"
_VARIABLE = r"(?<!\$)\$[({](\w+)[)}]"
_RULE = r"(?m)^([^\s:=#.][^:=\n]*):(?!=)([^;\n]*);?(.*)((?:\n+\t.*)*)"


class _Rule(NamedTuple):
    """What a target needs first, and the shell script that makes it."""

    prerequisites: list[str]
    recipe: str


def included_files(makefile: str) -> list[str]:
    """Return the files that the makefile's `include` lines name."""
    return " ".join(re.findall(r"(?m)^[-s]?include (.*)", makefile)).split()


def recipes(makefile: str, words: Iterable[str]) -> list[str]:
    """Return the recipes of the targets among `words`, or of the first, and of all they need."""
    rules = _rules(_with_variables_expanded(makefile))
    targets = [word for word in words if word in rules]
    if not targets:
        targets = list(rules)[:1]
    for target in targets:  # The list grows as prerequisites are found.
        needs = rules[target].prerequisites
        targets += [need for need in needs if need in rules and need not in targets]
    return [rules[target].recipe for target in targets]


def _with_variables_expanded(makefile: str) -> str:
    """Join continued lines and expand variables. An unknown one becomes a shell variable."""
    makefile = makefile.replace("\r\n", "\n").replace("\\\n", " ")
    variables = dict(re.findall(_ASSIGNMENT, makefile))
    variables["MAKE"] = "make"
    for _ in range(MAX_VARIABLE_NESTING):
        makefile = re.sub(_VARIABLE, lambda use: variables.get(use[1], f"$_{use[1]}"), makefile)
    return makefile


def _rules(makefile: str) -> dict[str, _Rule]:
    """Return the makefile's rules by target, with each recipe as plain shell."""
    rules: dict[str, _Rule] = {}
    for names, needs, inline, body in re.findall(_RULE, makefile):
        recipe = re.sub(r"(?m)^[ \t]*[@+-]+", "", inline + body)
        recipe = recipe.replace("$<", "".join(needs.split()[:1])).replace("$^", needs.strip())
        recipe = recipe.replace("$$", "$")
        rules.update(dict.fromkeys(names.split(), _Rule(needs.split(), recipe)))
    return rules
