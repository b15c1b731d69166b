"""Tells a test file that only gained cases from one in which an old expectation may have changed.

It only words the facts. Whether the old tests must run again is decided in `gate.additions`.
"""

import re
from collections import Counter
from typing import TYPE_CHECKING

from bandit_py.gate.additions.file_edits import defined_names
from bandit_py.gate.additions.grammars import GRAMMARS
from bandit_py.gate.additions.imports import imported_names, text_of
from bandit_py.gate.additions.nodes import CALLS, descendants
from bandit_py.gate.strength.defined_tests import defined_tests
from bandit_py.gate.strength.source_text import (
    MAX_PARSED_CHARACTERS,
    code_lines,
    language_of,
    parse,
    words_of,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TABLES = ("list", "tuple", "set", "dictionary", "array", "object", "literal_value")
_IMPORTS = ("import_from_statement", "named_imports", "import_spec_list")
_FILES = ("module", "program", "source_file")
_BLOCKS = ("block", "statement_block", "statement_list")
_LOOPS = ("for_statement", "for_in_statement", "range_clause")
_ASSIGNMENTS = ("assignment", "variable_declarator", "short_var_declaration", "var_spec")
_WRAPPERS = ("composite_literal", "expression_list", "as_expression", "arguments", "argument_list")
_ASSERTION = re.compile(r"assert\b|(await )?(expect|(self\.)?assert\w*|require)[.(]")
_TEST_FUNCTION = re.compile(r"(async )?def test|func Test")
_TEST_CALL = re.compile(r"(it|test)(\.each)?\(")
_GROUP = re.compile(r"describe(\.each)?\(")


def only_gained(path: str, old: str, new: str) -> bool:
    """Tell whether a file kept all its code, and gained only rows, imports, assertions or tests."""
    language = language_of(path)
    if language not in GRAMMARS or max(len(old), len(new)) > MAX_PARSED_CHARACTERS:
        return False
    before, after = (parse("\n".join(code_lines(path, text)), language) for text in (old, new))
    try:
        return _Comparison(before, language).is_kept(before, after, in_assertion=False)
    except (RecursionError, SyntaxError):
        return False


def lost_shared_code(path: str, old: str, new: str) -> bool:
    """Tell whether code outside the tests, such as a row of their table, changed or went."""
    return bool(_shared_words(path, old) - _shared_words(path, new))


def _shared_words(path: str, source: str) -> Counter[str]:
    """Count the words of a test file that belong to no test."""
    words = Counter(words_of(" ".join(code_lines(path, source))))
    for test in defined_tests(path, source):
        words -= Counter((*test.words, *words_of(test.name)))
    return words


class _Comparison:
    """Compares the parts of an old test file with those of its new version."""

    def __init__(self, old: "SgNode", language: str) -> None:
        self._language = language
        self._old_names = _names_in(old)
        looped = filter(None, map(_looped_over, descendants(old)))
        self._looped_names = {name for node in looped for name in _names_in(node)}

    def is_kept(self, old: "SgNode", new: "SgNode", in_assertion: bool) -> bool:
        """Tell whether the new node is the old one, with nothing but harmless additions."""
        if old.kind() != new.kind():
            return False
        if old.text() == new.text():
            return True
        wanted = _parts(old)
        if not wanted or "string" in old.kind():
            return False
        if old.kind().endswith("_statement"):
            in_assertion = in_assertion or bool(_ASSERTION.match(old.text()))
        found = 0
        for part in _parts(new):
            if found < len(wanted) and self.is_kept(wanted[found], part, in_assertion):
                found += 1
            elif in_assertion or not self._may_add(part, new, is_last=found == len(wanted)):
                return False
        return found == len(wanted)

    def _may_add(self, part: "SgNode", parent: "SgNode", is_last: bool) -> bool:
        """Tell whether a new part is known to leave the old ones as they were."""
        if parent.kind() in _TABLES:
            keys = [text_of(row, "key") for row in parent.named_children()]
            hides_a_row = part.kind() == "pair" and keys.count(text_of(part, "key")) > 1
            return self._holds_cases(parent) and not hides_a_row
        if parent.kind() in _IMPORTS:
            return self._are_free(_names_in(part))
        if parent.kind() not in (*_BLOCKS, *_FILES):
            return False
        if any(start.match(part.text()) for start in (_ASSERTION, _TEST_CALL, _GROUP)):
            return True
        return (is_last and _is_body_of_test(parent)) or self._only_defines(part)

    def _holds_cases(self, table: "SgNode") -> bool:
        """Tell whether tests loop over the table. Any other could list what they let pass."""
        holder = next(node for node in table.ancestors() if node.kind() not in _WRAPPERS)
        if holder.kind() in _ASSIGNMENTS:
            return (text_of(holder, "left") or text_of(holder, "name")) in self._looped_names
        return _looped_over(holder) is not None

    def _only_defines(self, part: "SgNode") -> bool:
        """Tell whether a statement only gives new names to imports, tests, helpers or values."""
        if imports := imported_names(part, self._language):
            return self._are_free(set(imports))
        if decorated := part.field("definition"):  # A fixture may act on the old tests.
            is_plain = bool(_TEST_FUNCTION.match(decorated.text()))
        else:
            has_call = any(node.kind() in CALLS for node in descendants(part))
            is_plain = part.field("body") is not None or not has_call
        names = defined_names(part)
        return is_plain and bool(names) and self._are_free(names)

    def _are_free(self, names: set[str]) -> bool:
        """Tell whether the names mean nothing to the old code or to the runner."""
        reserved = rf"{GRAMMARS[self._language].reserved}|\*"
        return not any(name in self._old_names or re.fullmatch(reserved, name) for name in names)


def _parts(node: "SgNode") -> list["SgNode"]:
    """Return a node's children, without the punctuation that a longer list brings with it."""
    layout = (",", "(", ")", "{", "}", "\n")
    return [child for child in node.children() if child.kind() not in layout]


def _names_in(node: "SgNode") -> set[str]:
    """Return the names that a piece of code defines or uses."""
    return {each.text() for each in descendants(node) if "identifier" in each.kind()}


def _looped_over(node: "SgNode") -> "SgNode | None":
    """Return what a loop, or a call that repeats a test, takes its cases from."""
    if node.kind() in _LOOPS:
        return node.field("right")
    function = text_of(node, "function") if node.kind() in CALLS else ""
    if function.endswith((".parametrize", ".each")):
        return node.field("arguments")
    return node.field("function") if function.endswith(".forEach") else None


def _is_body_of_test(block: "SgNode") -> bool:
    """Tell whether a block is a test's outermost one, whose end no old line comes after."""
    owners = (node for node in block.ancestors() if node.kind() not in _BLOCKS)
    owner = next(owners, block)
    if owner.kind() in ("arrow_function", "function_expression"):
        call = owner.ancestors()[1]
        return call.kind() in CALLS and bool(_TEST_CALL.match(call.text()))
    return "function" in owner.kind() and bool(_TEST_FUNCTION.match(owner.text()))
