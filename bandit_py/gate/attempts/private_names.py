"""Tells when a test fails only for a name that its own attempt made up."""

import re

from bandit_py.core.text import without_colour
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.strength.changed_tests import is_test_file, split_source
from bandit_py.gate.strength.source_text import code_lines

_WORD = re.compile(r"[\w$]+")
_BUILT_IN = r"(?:NoneType|str|bytes|int|float|bool|list|tuple|dict|set)"
# How Python, Node, TypeScript, Go and Rust say which name is missing.
_MISSING = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?:No module named|cannot import name|NameError: name|unexpected keyword argument) "
        r"'(?:\w+\.)*(\w+)'",
        rf"(?<![\w'])(?!'{_BUILT_IN}' )(?:'[\w.]+'(?: object)?|<[^\n]*>) "
        r"(?:has no|does not have the) attribute '(\w+)'",
        r"(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) "
        r"['\"]?(?:[^'\"\s]*/)?([\w$-]+)",
        r"(?:an export named|Named export|no exported member(?: named)?|Property) '([\w$]+)'",
        r"\b([\w$]+)\)? is not (?:defined|a function|a constructor)",
        r"(?:undefined: |has no field or method |unknown field )(?:\w+\.)?(\w+)",
        r"error\[E0(?:40[57]|412|42[25]|43[23]|531|599|609)\][^`\n]*`(?:\w+::)*(\w+)`",
        r"(?:has no field named|no) `(\w+)`",
    )
)


def private_names(change: AttemptChange, card_text: str) -> set[str]:
    """Return the names in the attempt's tests that it brought into a file, unasked by the card."""
    guarded = change.guarded
    introduced: set[str] = set()
    for path in guarded.changed_paths:
        if is_test_file(path):
            continue
        before = _code_words(path, guarded.base.text(path))
        introduced |= _code_words(path, guarded.candidate.text(path)) - before
        if path not in guarded.base.files:
            introduced |= words_in(path) - words_in(" ".join(guarded.base.files))
    return (introduced & words_in(change.tests_text)) - words_in(card_text)


def missing_private_names(message: str, private: set[str]) -> set[str]:
    """Return the private names that a failure says are missing, unless it lacks others too."""
    text = without_colour(message)
    missing = [words_in(name) for pattern in _MISSING for name in pattern.findall(text)]
    if not all(words & private for words in missing):
        return set()
    return {word for words in missing for word in words & private}


def words_in(text: str) -> set[str]:
    """Return the words of a text that could be names."""
    return set(_WORD.findall(text))


def _code_words(path: str, source: str | None) -> set[str]:
    """Return the words of a file's product code, without its comments."""
    code, _ = split_source(path, source or "")
    return words_in("\n".join(code_lines(path, code)))
