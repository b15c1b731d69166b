"""Loosens the assertions that expect an error in words that only their own attempt chose."""

import re
from functools import partial

from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.strength.changed_tests import is_test_file

_QUOTED = r"""r?"(?:[^"\\\n]|\\.)+"|r?'(?:[^'\\\n]|\\.)+'"""
_REGEX = r"/(?:[^/\\\n]|\\.)+/i?"
_TEXT = rf"(?P<text>{_QUOTED})"
_ERROR = r"str\((?:\w+\.(?:value|exception)|e|exc|err|error)\)"
_EQUALS_ALL = '__import__("unittest.mock").mock.ANY'
# How tests in Python, JavaScript, Go and Rust expect a wording, and what accepts any wording.
_EXPECTATIONS = (
    (rf"(?:\bmatch=|\bassertRaisesRegex\(\s*[\w.]+,\s*){_TEXT}", '".*"'),
    (rf"{_TEXT} in {_ERROR}", '""'),
    (rf"\bassertIn\(\s*{_TEXT},\s*{_ERROR}", '""'),
    (rf"(?:{_ERROR} == |\bassertEqual\(\s*{_ERROR},\s*){_TEXT}", _EQUALS_ALL),
    (rf"\btoThrow(?:Error)?\(\s*(?P<text>{_QUOTED}|{_REGEX})\s*\)", "/.*/"),
    (rf"\bassert\.(?:throws|rejects)\([^\n]*,\s*(?P<text>{_REGEX})\s*\)", "/.*/"),
    (rf"Contains\((?:t, )?err(?:\.Error\(\))?, {_TEXT}", '""'),
    (rf"\bshould_panic\(expected = {_TEXT}", '""'),
)


class PrivateWording:
    """The words that one attempt added to its code, where the card does not give them."""

    def __init__(self, change: AttemptChange, card_text: str) -> None:
        guarded = change.guarded
        added: set[str] = set()
        for path in guarded.changed_paths:
            if not is_test_file(path):
                lines = set((guarded.candidate.text(path) or "").split("\n"))
                added |= lines - set((guarded.base.text(path) or "").split("\n"))
        self._added = set(_words("\n".join(added)))
        self._card = _phrase(_words(card_text))

    def loosened(self, tests: str) -> str:
        """Return the source of tests that still expect each error, but in any words."""
        for pattern, anything in _EXPECTATIONS:
            tests = re.sub(pattern, partial(self._replace, anything), tests)
        return tests

    def _replace(self, anything: str, match: re.Match[str]) -> str:
        """Return the matched assertion, with `anything` for its text if that is private."""
        words = _words(match["text"])
        if not self._added.intersection(words) or _phrase(words) in self._card:
            return match[0]
        source = match.string
        return (
            source[match.start() : match.start("text")]
            + anything
            + source[match.end("text") : match.end()]
        )


def _words(text: str) -> list[str]:
    """Return a text's words in lower case, without escapes and lone letters."""
    return re.findall(r"[^\W\d_]{2,}", re.sub(r"\\\w", " ", text.lower()))


def _phrase(words: list[str]) -> str:
    """Join words so that one phrase is found in another only as whole words."""
    return f" {' '.join(words)} "
