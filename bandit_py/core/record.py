"""The bases of all typed data: what the log holds, and what people write in JSON files."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from bandit_py.core.errors import FactoryError, suggest

MAX_JSON_BYTES = 1_000_000
# Where pydantic would name Python's types, and not those that the file is written in.
_SHAPES = {
    "tuple_type": "Input should be a list, in [ ]",
    "dict_type": "Input should be an object, in { }",
    "model_type": "Input should be an object, in { }",
}


class Record(BaseModel):
    # Deferred, so that a command pays only for the types that it meets.
    model_config = ConfigDict(
        frozen=True, defer_build=True, allow_inf_nan=False, serialize_by_alias=True
    )


class Form(Record):
    """A record that a person fills in, so an unknown key is a mistake."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key '{key}'. {suggest(key, known)}")
        return data

    @classmethod
    def read(cls, data: object, source: str) -> Self:
        """Validate `data`, which came from the file or flag named `source`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(part) for part in first["loc"])
            cause = _SHAPES.get(first["type"], first["msg"]).removeprefix("Value error, ")
            if first["type"] == "too_long":
                cause = "has {actual_length} entries, over the limit of {max_length}".format_map(
                    first["ctx"]
                )
            elif first["type"] not in ("value_error", "missing"):
                cause += f", not {json.dumps(first['input'], default=str)[:80]}"
            where = f"{source}: {place}" if place else source
            ending = "" if cause.endswith((".", "?")) else "."
            raise FactoryError(f"{where}: {cause}{ending} Fix it and try again.") from None


def read_json_object(content: bytes, source: str) -> dict[str, Any]:
    if len(content) > MAX_JSON_BYTES:
        raise FactoryError(f"{source} is over {MAX_JSON_BYTES:,} bytes. Is it the right file?")
    try:
        data = json.loads(content) if content.strip() else {}
    except (ValueError, RecursionError) as error:
        raise FactoryError(f"{source} is not valid JSON: {error}. Fix it and try again.") from None
    if not isinstance(data, dict):
        raise FactoryError(f"{source} must hold one JSON object, as in {{}}. Fix it and try again.")
    return data
