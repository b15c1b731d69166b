"""Reads the structured part of a role's reply."""

from typing import TypeVar

from markdown_it import MarkdownIt

from bandit_py.core.record import Form, read_json_object

F = TypeVar("F", bound=Form)


def read_form(kind: type[F], reply: str) -> F:
    """From the last fenced block, or else the whole reply."""
    fences = [token.content for token in MarkdownIt().parse(reply) if token.type == "fence"]
    content = (fences[-1] if fences else reply).encode(errors="replace")
    return kind.read(read_json_object(content or b"?", "The reply"), "The reply")
