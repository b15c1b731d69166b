"""Reads the structured part of a role's reply."""

import re
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from pydantic import model_validator

from bandit_py.core.record import Form, read_json_object

F = TypeVar("F", bound=Form)
_OBJECT = re.compile(r'(?m)^[ \t]*(?=\{)|(?=\{")')


class StructuredReply(Form):
    """A form that a model fills in. Unknown keys are ignored, since a retry costs a turn."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        """Lower the keys' case and accept unknown ones. This overrides the check in `Form`."""
        if not isinstance(data, dict):
            return data
        return {key.lower(): value for key, value in data.items()}


def read_form(kind: type[F], reply: str) -> F:
    """Read the JSON object in a model's reply as a `kind`, or raise `FactoryError`."""
    content = _object_text(reply).encode(errors="replace")
    return kind.read(read_json_object(content or b"?", "The reply"), "The reply")


def _object_text(reply: str) -> str:
    """Return the last fenced block that holds an object, or else the object amid the prose."""
    for token in reversed(MarkdownIt().parse(reply)):
        if token.type == "fence" and token.content.lstrip().startswith("{"):
            return token.content
    if start := _OBJECT.search(reply):
        return reply[start.end() : reply.rfind("}") + 1]
    return reply
