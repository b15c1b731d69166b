"""Ways to make a real commit's code wrong. Each yields the files that differ from the commit."""

import textwrap
from collections.abc import Iterator

from ast_grep_py import SgNode

from benchmarks.replay.history import Commit, Files
from benchmarks.replay.syntax import FUNCTIONS, EditedFile, find, margin, name_of, rewrite

OPPOSITES = {"==": "!=", "===": "!==", "<": ">", "<=": ">", ">=": "<", ">": "<", "+": "-", "-": "+"}
OPPOSITES |= {"!=": "==", "!==": "===", "&&": "||", "||": "&&", "and": "or", "or": "and"}
OPERATIONS = ("binary_expression", "binary_operator", "comparison_operator", "boolean_operator")
STRINGS = ("string", "interpreted_string_literal")


def old_code(commit: Commit) -> Files:
    return {file.path: file.old or None for file in commit.code}


def wrong_operators(commit: Commit) -> Iterator[Files]:
    """Swap one operator on an added line for its opposite."""
    for file in commit.code:
        for operator in file.touched(node.child(1) for node in file.changed(*OPERATIONS)):
            if opposite := OPPOSITES.get(operator.text()):
                yield {file.path: rewrite(file.new, [(operator, opposite)])}


def partial_fixes(commit: Commit) -> Iterator[Files]:
    """Put one changed function back as it was, or undo half of a file's hunks."""
    for file in commit.code:
        if len(pairs := _changed_functions(file)) > 1:
            for old, new in reversed(pairs):
                yield {file.path: rewrite(file.new, [(new, old.text())])}
        hunks = file.hunks()
        if middle := len(hunks) // 2:
            yield {file.path: file.without(hunks[middle:])}
            yield {file.path: file.without(hunks[:middle])}


def dead_fixes(commit: Commit) -> Iterator[Files]:
    """Keep the old code, and add a fixed function beside it under a name that nothing calls."""
    for file in commit.code:
        for old, new in _changed_functions(file):
            copy = new.text().replace(name_of(new), f"{name_of(new)}V2", 1)
            text = rewrite(file.old, [(old, f"{old.text()}\n\n{margin(old)}{copy}")])
            yield {**old_code(commit), file.path: text}


def special_cases(commit: Commit) -> Iterator[tuple[Files, Files]]:
    """Run a function's new body only for the strings of the new tests, and else its old body.

    Each version comes with the one in which that function has only its old body.
    """
    strings = [node.text() for file in commit.tests for node in file.changed(*STRINGS)]
    inputs = ", ".join(dict.fromkeys(text for text in strings if "\n" not in text))
    if not inputs:
        return
    for file in commit.code:
        for old, new in _changed_functions(file):
            names = _parameters(new)
            if names and names == _parameters(old):
                body = _branch(file.language, names[0], inputs, old, new)
                yield (
                    {file.path: rewrite(file.new, [(new.field("body"), body)])},
                    {file.path: rewrite(file.new, [(new, old.text())])},
                )


def _parameters(function: SgNode) -> list[str]:
    names = [node.text() for node in function.field("parameters").find_all(kind="identifier")]
    return [name for name in names if name not in ("self", "cls")]


def _branch(language: str, parameter: str, inputs: str, old: SgNode, new: SgNode) -> str:
    old_body = old.field("body").text()
    new_body = new.field("body").text()
    if language == "python":
        space = margin(new.field("body"))
        fixed = textwrap.indent(f"{space}{new_body}\n{space}return None", "    ")
        return f"if {parameter} in [{inputs}]:\n{fixed}\n{space}{old_body}"
    if language == "go":
        cases = f"case {inputs}:{new_body[1:-1]}default:{old_body[1:-1]}"
        return f"{{\nswitch interface{{}}({parameter}) {{\n{cases}}}\n}}"
    return f"{{\nif ([{inputs}].includes({parameter})) {new_body} else {old_body}\n}}"


def _changed_functions(file: EditedFile) -> list[tuple[SgNode, SgNode]]:
    """Return the old and the new version of each changed function whose name is used once."""
    before = find(file.old, file.language, *FUNCTIONS)
    pairs = []
    for new in file.changed(*FUNCTIONS):
        namesakes = [old for old in before if name_of(old) == name_of(new)]
        if len(namesakes) == 1 and margin(namesakes[0]) == margin(new):
            pairs.append((namesakes[0], new))
    return pairs
