"""What a task asserts about its run's events."""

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
    event: str
    where: dict[str, JsonValue] = Field(default_factory=dict)  # By dotted path, as `turn.role`.

    def matches(self, event: Logged) -> bool:
        fits = (_at(event, path) == value for path, value in self.where.items())
        return event["type"] == self.event and all(fits)

    def __str__(self) -> str:
        fields = (f"{path}={json.dumps(value)}" for path, value in self.where.items())
        return " ".join([self.event, *fields])

    @model_validator(mode="after")
    def _refuse_what_cannot_match(self) -> Self:
        """A misspelt `at_most` assertion would hold for ever."""
        if self.event not in EVENT_TYPES:
            raise ValueError(f"unknown event '{self.event}'. {suggest(self.event, EVENT_TYPES)}")
        for path in self.where:
            _require_field(EVENT_TYPES[self.event], path.split("."))
        return self


class Expectation(Pattern):
    """With no bound, the event must come at least once."""

    at_least: int | None = Field(None, ge=0)
    at_most: int | None = Field(None, ge=0)
    before: Pattern | None = None  # Only what comes ahead of the first such event counts.

    def breach(self, events: Sequence[Logged]) -> str | None:
        found = 0
        for event in events:
            if self.before and self.before.matches(event):
                break
            found += self.matches(event)
        least = int(self.at_most is None) if self.at_least is None else self.at_least
        seen = f"{self} came {count(found, 'time')}" + (
            f" before {self.before}" * bool(self.before)
        )
        if found < least:
            return f"{seen}, and at least {least} was expected"
        if self.at_most is not None and found > self.at_most:
            return f"{seen}, and at most {self.at_most} was expected"
        return None


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _require_field(kind: type[BaseModel], path: list[str]) -> None:
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    if path[0] not in fields:
        raise ValueError(f"unknown field '{path[0]}'. {suggest(path[0], fields)}")
    annotation = fields[path[0]].annotation
    for inner in (annotation, *getattr(annotation, "__args__", ())):
        if path[1:] and isinstance(inner, type) and issubclass(inner, BaseModel):
            _require_field(inner, path[1:])
