"""Keeps the keys in an agent's environment out of what is recorded of its turn."""

import re
from collections.abc import Callable, Mapping

SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
MIN_SECRET_LENGTH = 12  # Shorter values, such as `ollama` or `test`, are also ordinary words.

Redact = Callable[[str], str]


def redactor(env: Mapping[str, str]) -> Redact:
    """A function that puts each key's name, as in `${OPENAI_API_KEY}`, in place of its value."""
    names = {
        value: name
        for name, value in env.items()
        if len(value) >= MIN_SECRET_LENGTH and SECRET_NAME.search(name)
    }
    longest_first = sorted(names, key=len, reverse=True)

    def redact(text: str) -> str:
        for value in longest_first:
            text = text.replace(value, f"${{{names[value]}}}")
        return text

    return redact
