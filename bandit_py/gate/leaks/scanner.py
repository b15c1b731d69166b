"""Finds keys and tokens in text with Kingfisher, offline. Nothing asks whether a key is live."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from bandit_py.core.secrets import Secrets

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MIN_WORD_LENGTH = 16
MIN_ALTERNATIONS = 3
MAX_LETTERS_PER_ALTERNATION = 6  # Random base64 has about 2.5.
# These take any password for a secret, such as that of a local database in a Compose file.
_PASSWORD_RULES = ("generic-credential-uri", "hashicorp-tf-password")
_LONG_WORD = re.compile(rb"[\w+/=-]{%d,}" % MIN_WORD_LENGTH)
_ALTERNATION = re.compile(rb"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_COMMIT_ID = re.compile(r"\b([0-9a-f]{40}|[0-9a-f]{64})\b")
_loading = threading.Lock()


@dataclass(frozen=True, order=True)
class Secret:
    """One secret in a file. The scanner's rule or the value's source gives it its `kind`."""

    line: int
    kind: str
    value: str = field(repr=False)
    # What may be its other half, as an AWS key's id has one. These are redacted, but not reported.
    companions: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def parts(self) -> list[str]:
        """Return the pieces to search for: the value, or the lines of a key that has several.

        A diff or a string literal puts other text between such lines.
        """
        lines = re.split(r"\n|\\n", self.value)
        if len(lines) == 1:
            return lines
        words = (word for line in lines for word in _LONG_WORD.findall(line.encode()))
        # The dashes belong to a key's first and last line, which all keys share.
        return [word.decode() for word in words if b"-----" not in word] or [self.value]


def find_secrets(content: bytes) -> list[Secret]:
    """Return the secrets in the content. A comment that asks it to look away is text."""
    if not _has_random_word(content):
        return []
    with _loading:
        scanner = _scanner()
    findings = scanner.scan(content)
    halves = (each.secret for each in findings if not each.visible)
    companions = tuple(half for half in halves if len(half) >= MIN_WORD_LENGTH)
    found = []
    for finding in findings:
        kind = finding.rule_id.partition(".")[2].removeprefix("secrets/")
        if not finding.visible or kind in _PASSWORD_RULES:
            continue
        place = finding.location
        value = finding.secret
        if finding.is_base64_encoded:
            value = content[place["start_offset"] : place["end_offset"]].decode(errors="replace")
        found.append(Secret(place["line"], kind, value, companions))
    return found


def hide(found: Iterable[Secret], secrets: Secrets) -> None:
    """Have `secrets` redact what was found, from now on."""
    secrets.hide({text for secret in found for text in (*secret.parts, *secret.companions)})


def without_secrets(text: str, secrets: Secrets) -> str:
    """Redact the text, after adding what the scanner finds in it to `secrets`."""
    # Commit ids are in most texts, and are no reason to load the scanner.
    hide(find_secrets(_COMMIT_ID.sub("", text).encode(errors="replace")), secrets)
    return secrets.redact(text)


def without_random_words(text: str) -> str:
    """Leave out long random words, from a text that is cut too short to know a key by its form."""

    def shown(word: re.Match[bytes]) -> bytes:
        """Return the word, or three dots if it may be part of a key."""
        length = len(word[0])
        is_random = len(_ALTERNATION.findall(word[0])) * MAX_LETTERS_PER_ALTERNATION >= length
        is_commit = _COMMIT_ID.fullmatch(word[0].decode())
        return b"..." if is_random and length >= 2 * MIN_WORD_LENGTH and not is_commit else word[0]

    return _LONG_WORD.sub(shown, text.encode(errors="replace")).decode()


def _has_random_word(content: bytes) -> bool:
    """Tell whether a long word alternates between digits, capitals and small letters, as keys do.

    Most changes have none, and are spared the time that the scanner takes to load.
    """
    words = _LONG_WORD.finditer(content.replace(b"\0", b""))  # UTF-16 has a zero after each letter.
    return any(len(_ALTERNATION.findall(word[0])) >= MIN_ALTERNATIONS for word in words)


@cache
def _scanner() -> "Scanner":
    """Load the scanner. It keeps its compiled rules in the user's cache folder."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="medium"))
