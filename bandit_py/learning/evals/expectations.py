"""Checks what a task asserts about the events of its trial."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from bandit_py.core.errors import suggest
from bandit_py.core.events import EVENT_TYPES
from bandit_py.core.record import Form
from bandit_py.core.text import count

Logged = Mapping[str, Any]  # An event, as JSON.


class Pattern(Form):
    """A type of event, with values that its fields must have."""

    event: str
    where: dict[str, JsonValue] = Field(default_factory=dict)  # By dotted path, as `turn.role`.

    def matches(self, event: Logged) -> bool:
        """Tell whether the event has this type and these values."""
        fits = (_at(event, path) == value for path, value in self.where.items())
        return event["type"] == self.event and all(fits)

    def __str__(self) -> str:
        fields = (f"{path}={json.dumps(value)}" for path, value in self.where.items())
        return " ".join([self.event, *fields])

    @model_validator(mode="after")
    def _refuse_what_cannot_match(self) -> Self:
        """Refuse an unknown event or field, since a misspelt `at_most` would hold for ever."""
        if self.event not in EVENT_TYPES:
            raise ValueError(f"unknown event '{self.event}'. {suggest(self.event, EVENT_TYPES)}")
        for path in self.where:
            _require_field(EVENT_TYPES[self.event], path.split("."))
        return self


class Expectation(Pattern):
    """How often a pattern must match. With no bound, it must match at least once."""

    at_least: int | None = Field(None, ge=0)
    at_most: int | None = Field(None, ge=0)
    before: Pattern | None = None  # Only what comes ahead of the first such event counts.

    def breach(self, events: Sequence[Logged]) -> str | None:
        """Return how these events break the expectation, or None if they meet it."""
        found = 0
        for event in events:
            if self.before and self.before.matches(event):
                break
            if self.matches(event):
                found += 1
        least = self.at_least or 0
        if self.at_least is None and self.at_most is None:
            least = 1
        seen = f"{self} came {count(found, 'time')}"
        if self.before:
            seen += f" before {self.before}"
        if found < least:
            return f"{seen}, and at least {least} was expected"
        if self.at_most is not None and found > self.at_most:
            return f"{seen}, and at most {self.at_most} was expected"
        return None


def _at(value: Any, path: str) -> Any:
    """Return the value at a dotted path in JSON, or None if there is none."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _require_field(kind: type[BaseModel], path: list[str]) -> None:
    """Raise unless records of this kind have a field at this path."""
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    if path[0] not in fields:
        raise ValueError(f"unknown field '{path[0]}'. {suggest(path[0], fields)}")
    annotation = fields[path[0]].annotation
    for inner in (annotation, *getattr(annotation, "__args__", ())):
        if path[1:] and isinstance(inner, type) and issubclass(inner, BaseModel):
            _require_field(inner, path[1:])
