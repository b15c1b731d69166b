"""The JSON Schema of config.json, and the reference that is read off it."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from bandit_py.core.config import settings

INTRODUCTION = """\
# Config

<!-- Written by bin/generate-docs. Change the settings' docstrings and run it again. -->

`.bandit/config.json` is one JSON object. Every key is optional, and an unknown key is an error that
suggests the nearest. A running daemon takes a change at once. A key in `config.local.json` replaces
the same key whole, for settings that you keep from [your team](../start/unattended.md).
`init` puts a JSON
Schema beside them, for completion in editors. Keep API keys out of both: [only some](#keys) are
kept out of the log.
"""
SECTIONS = """\
## Shared files

After `init --share`, each branch has its own version of the config, the plan, the prompts, the
profiles and the skills. A card's turns and gates use those of its target, whatever is checked out.
A file on disk counts, with its uncommitted edits, while the checked-out commit holds the same
version of it as the target. Otherwise the version that is committed on the target is used, or the
last one that the factory read if the target has none. A tracked file is never restored or upgraded
for you.

One config schedules all cards: that of the target of the oldest card at work, or else in review.
It sets the seats, `workers`, `rounds`, `approval`, `land`, the budgets and `hooks`. With no open
card and no daemon, the files on disk hold. A card whose own target asks for an approval that this
config does not, or has another `land`, goes to review and says what to run.

## Keys

The value of an environment variable whose name ends in a word such as `KEY`, `TOKEN` or `PASSWORD`
is kept out of the log, unless it is as short as an ordinary word.

- In text that is only read, such as a card's body or a check's output, it becomes `${NAME}`.
- In text that may be run, such as a check, `setup` or a hook, it becomes a marker like
  `%redacted:NAME:1a2b3c4d%`. The value is put back just before use, so the command is the one that
  you wrote. If the daemon or a worker lacks that same value, the step does not run, and the message
  names the variable. A deleted config comes back only through a command that has the value.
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
    tables = (f"## {name}\n\n{_table(part)}" for name, part in whole["$defs"].items())
    return "\n".join([INTRODUCTION, _table(whole), *tables, SECTIONS])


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
