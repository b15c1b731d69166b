"""Tells a test file that only gained cases from one in which an old expectation may have changed.

It only words the facts. Whether the old tests must run again is decided in `gate.additions`.
"""

import re
from collections import Counter
from typing import TYPE_CHECKING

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
_ASSERTION = re.compile(r"(await )?(assert|expect|self\.assert|require\.)")
_TEST = re.compile(r"@|(async )?def test|(it|test|describe)(\.each)?\(")


def only_gained(path: str, old: str, new: str) -> bool:
    """Tell whether a file kept all its code, and gained only rows, imports, assertions or tests."""
    language = language_of(path)
    if not language or max(len(old), len(new)) > MAX_PARSED_CHARACTERS:
        return False
    before, after = (parse("\n".join(code_lines(path, text)), language) for text in (old, new))
    try:
        return _is_kept(before, after, in_assertion=False)
    except RecursionError:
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


def _is_kept(old: "SgNode", new: "SgNode", in_assertion: bool) -> bool:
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
        if found < len(wanted) and _is_kept(wanted[found], part, in_assertion):
            found += 1
        elif in_assertion or not _may_add(part, new, is_last=found == len(wanted)):
            return False
    return found == len(wanted)


def _parts(node: "SgNode") -> list["SgNode"]:
    """Return a node's children, without the punctuation that a longer list brings with it."""
    layout = (",", "(", ")", "{", "}", "\n")
    return [child for child in node.children() if child.kind() not in layout]


def _may_add(part: "SgNode", parent: "SgNode", is_last: bool) -> bool:
    """Tell whether a new part leaves the old ones as they were. A `return` above them does not."""
    if parent.kind() in _BLOCKS:
        return is_last or bool(_ASSERTION.match(part.text()) or _TEST.match(part.text()))
    return parent.kind() in (*_TABLES, *_IMPORTS, *_FILES)
