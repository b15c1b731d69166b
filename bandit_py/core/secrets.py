"""Keeps the keys in an environment out of what is stored."""

import json
import re
from collections.abc import Callable, Mapping

_SECRET_NAME = re.compile(r"API_?KEY|(^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|HEADERS)$")

Redact = Callable[[str], str]


class Secrets:
    def __init__(self, *environments: Mapping[str, str]) -> None:
        self._names: dict[str, str] = {}
        for environment in environments:
            self.learn(environment)

    def learn(self, environment: Mapping[str, str]) -> None:
        found = {
            value: name
            for name, value in environment.items()
            if _SECRET_NAME.search(name.upper()) and _could_be_secret(value)
        }
        found = {value: name for value, name in found.items() if value not in self._names}
        # Longest first, since one key may hold another.
        self._names = dict(sorted((self._names | found).items(), key=lambda pair: -len(pair[0])))

    def redact(self, text: str) -> str:
        for value, name in self._names.items():
            for spelling in {value, json.dumps(value, ensure_ascii=False)[1:-1]}:
                text = text.replace(spelling, f"${{{name}}}")
        return text


def _could_be_secret(value: str) -> bool:
    """A short word such as `postgres` would be cut out of innocent text everywhere."""
    is_mixed = any(c.isdigit() or c in "-_" for c in value) and any(c.isalpha() for c in value)
    return len(value) >= (10 if is_mixed else 16) and not value.startswith(("/", "${"))
