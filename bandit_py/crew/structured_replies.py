"""Reads the structured part of a role's reply."""

import re
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from pydantic import model_validator

from bandit_py.core.record import Form, read_json_object

F = TypeVar("F", bound=Form)
_OBJECT = re.compile(r'(?m)^[ \t]*(?=\{)|(?=\{")')


class StructuredReply(Form):
    """A form that a model fills in. A key too many is not worth another turn."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        """By its name it takes the place of the form's own."""
        return {key.lower(): to for key, to in data.items()} if isinstance(data, dict) else data


def read_form(kind: type[F], reply: str) -> F:
    """From the last fenced block that holds an object, or else from amid the prose."""
    fences = [token.content for token in MarkdownIt().parse(reply) if token.type == "fence"]
    text = next((each for each in reversed(fences) if each.lstrip().startswith("{")), reply)
    if text is reply and (start := _OBJECT.search(reply)):
        text = reply[start.end() : reply.rfind("}") + 1]
    return kind.read(
        read_json_object(text.encode(errors="replace") or b"?", "The reply"), "The reply"
    )
