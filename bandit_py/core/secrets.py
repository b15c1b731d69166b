"""Keeps the values of an environment's keys out of stored text, and puts them back for use.

Text that is only read is *redacted*: a value becomes `${NAME}`, for good. Text that may be run is
*marked*: a value becomes `%redacted:NAME:FINGERPRINT%`, which `restore` turns back exactly.
"""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from bandit_py.core.errors import FactoryError

_SECRET_NAME = re.compile(r"API_?KEY|(^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|HEADERS)$")
_MARKER = re.compile(r"%redacted:(?P<name>\w+):(?P<fingerprint>[0-9a-f]{8})%")
_hiding = threading.Lock()

Redact = Callable[[str], str]


class MissingKeyError(FactoryError):
    """A marker stands for a value that this process does not have."""


class Secrets:
    """The values of secret environment variables, which it can cut out of text and put back."""

    def __init__(self, *environments: Mapping[str, str]) -> None:
        self._names: dict[str, str] = {}  # The name of each value's variable.
        self._hidden: dict[str, str] = {}  # Values from elsewhere, which are only ever redacted.
        for environment in environments:
            self.learn(environment)

    @property
    def known(self) -> Mapping[str, str]:
        """Return the name of each secret variable, by its value."""
        return self._names

    def hide(self, values: Iterable[str]) -> None:
        """Redact these values too. They are never marked, since no process could restore them."""
        with _hiding:
            self._hidden = self._hidden | dict.fromkeys(filter(None, values), "SECRET")

    def learn(self, environment: Mapping[str, str]) -> None:
        """Remember the value of each variable whose name and value look like a key's."""
        # Where two variables hold one value, the later one names it.
        for name, value in reversed(list(environment.items())):
            if _SECRET_NAME.search(name.upper()) and _could_be_secret(value):
                self._add(value, name)

    def learn_from_original(self, marked: str, original: str) -> None:
        """Learn the values that another process cut out of `original` to make `marked`."""
        markers = list(_MARKER.finditer(marked))
        if all(self._value(marker) for marker in markers):
            return
        position = 0
        previous_end = 0
        following = _MARKER.split(marked)[3::3]
        for marker, text in zip(markers, following, strict=True):
            position += marker.start() - previous_end
            end = original.find(text, position + 1) if text else len(original)
            value = original[position:end]
            if _fingerprint(value) != marker["fingerprint"]:
                return
            self._add(value, marker["name"])
            position = end
            previous_end = marker.end()

    def redact(self, text: str) -> str:
        """Replace each value with `${NAME}`."""
        return _replace(text, self._hidden | self._names, lambda value, name: f"${{{name}}}")

    def mark(self, text: str) -> str:
        """Replace each value with a marker."""
        return _replace(
            text, self._names, lambda value, name: f"%redacted:{name}:{_fingerprint(value)}%"
        )

    def restore(self, text: str) -> str:
        """Replace each marker with its value, or raise `MissingKeyError`."""

        def value_of(marker: re.Match[str]) -> str:
            """Return the marker's value, or raise an error that names its variable."""
            if value := self._value(marker):
                return value
            name = marker["name"]
            raise MissingKeyError(
                f"The value of {name} was kept out of the log, and it is needed here, where {name} "
                f"is unset or has another value. Start the factory with the earlier {name}, or "
                f"write the text again in place of {marker[0]}."
            )

        return _MARKER.sub(value_of, text)

    def _add(self, value: str, name: str) -> None:
        """Remember a secret value under its variable's name, in each way that it may be printed."""
        spellings = [value, json.dumps(value, ensure_ascii=False)[1:-1]]
        # A command that holds the value prints it without the quotes that the shell took.
        if _could_be_secret(unquoted := re.sub(r"""["'\\]""", "", value)):
            spellings.append(unquoted)
        # A new dictionary, since other threads may be reading the old one.
        self._names = dict.fromkeys(spellings, re.sub(r"\W", "_", name)) | self._names

    def _value(self, marker: re.Match[str]) -> str | None:
        """Return the known value that has the marker's fingerprint, if there is one."""
        matching = (value for value in self._names if _fingerprint(value) == marker["fingerprint"])
        return next(matching, None)


def _replace(text: str, names: Mapping[str, str], substitute: Callable[[str, str], str]) -> str:
    """Replace each value of `names` in the text with `substitute(value, name)`."""
    found = {value: name for value, name in names.items() if value in text}
    if not found:
        return text
    # Markers first, so that they stay whole. Then the longest, since one key may hold another.
    values = map(re.escape, sorted(found, key=len, reverse=True))
    return re.sub(
        "|".join([_MARKER.pattern, *values]),
        lambda match: match[0] if match["name"] else substitute(match[0], found[match[0]]),
        text,
    )


def without_markers(text: str) -> str:
    """Replace each marker with `${NAME}`, for text that is only read from here on."""
    return _MARKER.sub(r"${\g<name>}", text)


@cache
def _fingerprint(value: str) -> str:
    """Return a hash of the value that is slow and short, so that it is poor help in guessing."""
    content = value.encode(errors="replace")
    return hashlib.pbkdf2_hmac("sha256", content, b"factory", 20_000, dklen=4).hex()


def _could_be_secret(value: str) -> bool:
    """Tell whether the value is long enough to be a key, and is no path or reference.

    A short word such as `postgres` would be cut out of innocent text everywhere.
    """
    is_mixed = any(c.isdigit() or c in "-_" for c in value) and any(c.isalpha() for c in value)
    return len(value) >= (10 if is_mixed else 16) and not value.startswith(("/", "${"))
