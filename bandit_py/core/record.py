"""The bases of all typed data: what the log holds, and what people write in JSON files."""

import json
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator
from pydantic_core import core_schema

from bandit_py.core.errors import FactoryError, suggest

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import ErrorDetails

MAX_JSON_BYTES = 1_000_000
# Pass this as pydantic's `context` to read what a factory wrote, and not a person. See `Form`.
STORED = object()
# Where pydantic would name Python's types, and not those that the file is written in.
_WRONG_TYPE_MESSAGES = {
    "tuple_type": "Input should be a list, in [ ]",
    "dict_type": "Input should be an object, in { }",
    "model_type": "Input should be an object, in { }",
}


class Record(BaseModel):
    """Typed data that cannot be changed. It ignores the keys that it does not know."""

    # Deferred, so that a command pays only for the types that it meets.
    model_config = ConfigDict(
        frozen=True, defer_build=True, allow_inf_nan=False, serialize_by_alias=True
    )


class Form(Record):
    """A record that a person fills in, so an unknown key or a value past a limit is an error.

    Under the context `STORED`, only the types of its fields are checked. Another release, with
    other keys and limits, may have accepted it, and the log that holds it must stay readable.
    """

    @classmethod
    def read(cls, data: object, source: str) -> Self:
        """Return `data` as this form, or raise an error that names `source`, its file or flag."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise FactoryError(_describe_error(error.errors()[0], source)) from None

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: "GetCoreSchemaHandler", /
    ) -> core_schema.CoreSchema:
        """Put `_validate` around all other validation, which a `model_validator` here cannot."""
        strict: Any = dict(handler(source))
        ref = strict.pop("ref", None)  # It names the form in a JSON Schema, so it goes outermost.
        return core_schema.with_info_wrap_validator_function(cls._validate, strict, ref=ref)

    @classmethod
    def _validate(
        cls,
        data: Any,
        validate_strictly: core_schema.ValidatorFunctionWrapHandler,
        info: core_schema.ValidationInfo,
    ) -> Any:
        """Validate `data` strictly, unless it is stored or is already such a form."""
        if isinstance(data, cls):
            return data
        if info.context is not STORED:
            return validate_strictly(data)
        try:
            return validate_strictly(data)  # Nearly always it passes, and this is the quick way.
        except ValidationError:
            plain = _without_limits(cls).model_validate(data, context=STORED)
        values = {name: getattr(plain, name) for name in plain.model_fields_set}
        return cls.model_construct(**values)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any, info: core_schema.ValidationInfo) -> Any:
        """Refuse a key that is no field and suggest the nearest, unless `data` is stored."""
        if info.context is STORED or not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known:
                raise ValueError(f"unknown key '{key}'. {suggest(key, known)}")
        return data


def read_json_object(content: bytes, source: str) -> dict[str, Any]:
    """Return the JSON object in the file named `source`. A blank file counts as an empty object."""
    if len(content) > MAX_JSON_BYTES:
        raise FactoryError(f"{source} is over {MAX_JSON_BYTES:,} bytes. Is it the right file?")
    try:
        data = json.loads(content) if content.strip() else {}
    except (ValueError, RecursionError) as error:
        raise FactoryError(f"{source} is not valid JSON: {error}. Fix it and try again.") from None
    if not isinstance(data, dict):
        raise FactoryError(f"{source} must hold one JSON object, as in {{}}. Fix it and try again.")
    return data


@cache
def _without_limits(form: type[Form]) -> type[Record]:
    """Return a model with the fields and types of `form`, but none of its limits or validators."""
    annotated = {name: field.annotation for name, field in form.model_fields.items()}
    # This takes `Annotated` off at every depth, and the limits with it.
    types = get_type_hints(SimpleNamespace(__annotations__=annotated))
    fields: dict[str, Any] = {}
    for name, field in form.model_fields.items():
        default: Any = ... if field.is_required() else None
        fields[name] = (types[name], Field(default, alias=field.alias))
    return create_model(form.__name__, __base__=Record, **fields)


def _describe_error(error: "ErrorDetails", source: str) -> str:
    """Return one of pydantic's errors as a message that says where the mistake is and what."""
    cause = _WRONG_TYPE_MESSAGES.get(error["type"], error["msg"]).removeprefix("Value error, ")
    if error["type"] == "too_long":
        sizes = error["ctx"]
        cause = f"has {sizes['actual_length']} entries, over the limit of {sizes['max_length']}"
    elif error["type"] not in ("value_error", "missing"):
        cause += f", not {json.dumps(error['input'], default=str)[:80]}"
    if not cause.endswith((".", "?")):
        cause += "."
    place = ".".join(str(part) for part in error["loc"])
    where = f"{source}: {place}" if place else source
    return f"{where}: {cause} Fix it and try again."
