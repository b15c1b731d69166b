"""The JSON Schema of config.json, and the reference that is read off it."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from bandit_py.core.config import settings
from bandit_py.core.config.sources import SourceOptions

INTRODUCTION = """\
# Config

<!-- Written by bin/generate-docs. Change the settings' docstrings and run it again. -->

`.bandit/config.json` is one JSON object. Every key is optional, and an unknown key is an error. A
running daemon applies a change at once. A key in `config.local.json`, which is never
[shared](#shared-files), replaces the whole value of the same key. Keep API keys out of both, since
[only some](#keys) are kept out of the log.
"""
SECTIONS = """\
## Shared files

After `init --share`, each branch has its own version of the config, the plan, the prompts, the
profiles and the skills. A card's turns and gates use the versions of its target branch, whatever is
checked out. For each file, the factory takes the first of these that applies:

1. The file on disk, with its uncommitted edits, if the checked-out commit and the target hold the
   same version of it.
2. The version that is committed on the target.
3. The last version that the factory read, if the target has none.

A tracked file is never restored or upgraded for you.

The seats, `workers`, `rounds`, `approval`, `land`, the budgets and `hooks` come from one config for
all cards. That is the config on the target of the oldest card in progress or, if there is none, of
the oldest card in review. With no open card and no daemon, the files on disk apply. A card's own
target may ask for an approval that this config does not, or have a different `land`. That card goes
to review and says what to run.

## Keys

The value of an environment variable whose name ends in `KEY`, `TOKEN`, `SECRET`, `PASSWORD`,
`CREDENTIALS` or `HEADERS` is kept out of the log, unless it could be ordinary text: under 16
characters, or 10 if it mixes letters with digits, `-` or `_`.

- In text that is only read, such as a card's body or a check's output, it becomes `${NAME}`.
- In text that may be run, such as a check, `setup` or a hook, it becomes a marker like
  `%redacted:NAME:1a2b3c4d%`. The daemon or worker that runs it, or a command that restores a
  deleted config, needs that same value in its environment.
- Names of branches, files, roles and profiles are stored as they are.

A `${NAME}` that you write yourself is left to the shell.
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
    parts = whole["$defs"]
    # This kind changes none of the options that every source has.
    shared = {key: parts["IssuesSource"]["properties"][key] for key in SourceOptions.model_fields}
    for name, part in parts.items():
        if issubclass(_model(name), SourceOptions):
            own = part["properties"].items()
            part["properties"] = {key: field for key, field in own if shared.get(key) != field}
    parts = {"Every source": {"properties": shared}} | parts
    tables = (f"## {name}\n\n{_table(part)}" for name, part in sorted(parts.items()))
    return "\n".join([INTRODUCTION, _table(whole), *tables, SECTIONS])


def _table(part: dict[str, Any]) -> str:
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in part["properties"].items():
        default = field.get("default")
        shown = "" if default in (None, []) else f"`{json.dumps(default)}`"
        shown = "required" if key in part.get("required", ()) else shown
        rows.append(f"| `{key}` | {_kind(field)} | {shown} | {field.get('description', '')} |")
    return "\n".join(rows) + "\n"


def _kind(field: dict[str, Any]) -> str:
    match field:
        case {"$ref": str(place)}:
            name = place.rpartition("/")[2]
            return f"[{name}](#{name.lower()})"
        case {"enum": list(words)}:
            return ", ".join(f"`{word}`" for word in words)
        case {"const": str(word)}:
            return f"`{word}`"
        case {"anyOf": list(options)} | {"oneOf": list(options)}:
            return " or ".join(_kind(each) for each in options if each.get("type") != "null")
        case {"items": dict(item)} | {"prefixItems": [dict(item), *_]}:
            return f"list of {_kind(item)}"
        case {"additionalProperties": dict(item)}:
            return f"map to {_kind(item)}"
    return {"string": "text", "boolean": "boolean"}.get(field["type"], field["type"])


def _model(name: str) -> type[BaseModel]:
    known = [BaseModel]
    for model in known:
        known += model.__subclasses__()
    return next(
        m for m in known if m.__name__ == name and m.__module__.startswith("bandit_py.core")
    )


def _docstrings(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    if issubclass(model.__base__, SourceOptions):
        yield from _docstrings(model.__base__)
    [definition] = ast.parse(inspect.getsource(model)).body
    for field, after in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
            yield field.target.id, " ".join(after.value.value.split())
