"""The JSON Schema of config.json, and the reference that is read off it."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from bandit_py.core import settings

INTRODUCTION = """\
# Config

<!-- Written by bin/generate-docs. Change the settings' docstrings and run it again. -->

`.bandit/config.json` is one JSON object. Every key is optional, and an unknown key is an error that
suggests the nearest. A running daemon takes a change at once. A key in `config.local.json` replaces
the same key whole, for settings that you keep from [your team](unattended.md). `init` puts a JSON
Schema beside them, for completion in editors. Keep API keys out of both: they go into the log.
"""


def schema() -> dict[str, Any]:
    whole = settings.Settings.model_json_schema()
    for name, part in {"Settings": whole, **whole["$defs"]}.items():
        part["additionalProperties"] = False
        model = _model(name)
        for key, words in _docstrings(model):
            field = part["properties"][model.model_fields[key].alias or key]
            field.pop("title", None)
            field["description"] = words
    one_or_more = [{"type": "string"}, whole["properties"]["hooks"]["additionalProperties"]]
    whole["properties"]["hooks"]["additionalProperties"] = {"anyOf": one_or_more}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return head | whole | {"title": "factory", "description": "The settings of one factory."}


def schema_file() -> str:
    return json.dumps(schema(), indent=2) + "\n"


def page() -> str:
    whole = schema()
    tables = (f"## {name}\n\n{_table(part)}" for name, part in whole["$defs"].items())
    return "\n".join([INTRODUCTION, _table(whole), *tables])


def _table(part: dict[str, Any]) -> str:
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in part["properties"].items():
        default = field.get("default")
        shown = "" if default in (None, []) else f"`{json.dumps(default)}`"
        shown = "required" if key in part.get("required", ()) else shown
        rows.append(f"| `{key}` | {_kind(field)} | {shown} | {field['description']} |")
    return "\n".join(rows) + "\n"


def _kind(field: dict[str, Any]) -> str:
    match field:
        case {"$ref": str(place)}:
            name = place.rpartition("/")[2]
            return f"[{name}](#{name.lower()})"
        case {"enum": list(words)}:
            return ", ".join(f"`{word}`" for word in words)
        case {"anyOf": list(options)}:
            return " or ".join(_kind(each) for each in options if each.get("type") != "null")
        case {"items": dict(item)} | {"prefixItems": [dict(item), *_]}:
            return f"list of {_kind(item)}"
        case {"additionalProperties": dict(item)}:
            return f"map to {_kind(item)}"
    return {"string": "text", "boolean": "true or false"}.get(field["type"], field["type"])


def _model(name: str) -> type[BaseModel]:
    known = [BaseModel]
    for model in known:
        known += model.__subclasses__()
    return next(
        m for m in known if m.__name__ == name and m.__module__.startswith("bandit_py.core")
    )


def _docstrings(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    [definition] = ast.parse(inspect.getsource(model)).body
    for field, after in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
            yield field.target.id, " ".join(after.value.value.split())
