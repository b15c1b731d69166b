"""Takes keys out of whole records, field by field, and puts them back before a record is used."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from bandit_py.core.secrets import Secrets, without_markers

T = TypeVar("T")

# These name a branch, a commit, a file or a part of the factory. Such a name is visible
# already, and every command has to resolve it, so it is stored as it is.
_NAMES = frozenset(
    {"type", "ts", "token", "column", "bond", "from_parent", "url"}
    | {"onto", "branch", "base", "head", "commit", "parent", "on", "reverts", "replaces"}
    | {"path", "paths", "origin", "source", "outputs", "conflicts", "guarded", "own_files"}
    | {"expectations", "new_since_approval", "edits"}
    | {"context_files", "sandbox_writable", "sandbox_hidden", "sandbox_network"}
    | {"name", "role", "serf", "skills", "visible", "agent", "transport", "first_installed"}
    | {"address", "namespace", "queue", "tls_ca", "tls_cert", "tls_key", "tls_server_name"}
    | {"lever", "measure", "to", "lineage"}
)
# These are only ever read. Any field in neither set may be run, so it is marked.
_PROSE = frozenset(
    {"title", "body", "accept", "text", "note", "notes", "message", "reason", "cause", "problem"}
    | {"summary", "gist", "action", "mission", "blocked", "test_change", "artifacts"}
    | {"question", "no_change", "commit_message"}
)


def for_log(record: T, secrets: Secrets) -> T:
    """Return `record` with no key's value in it."""

    def hide(field: str, text: str) -> str:
        """Return the text as its field stores it: unchanged, redacted or marked."""
        if field in _NAMES:
            return text
        if field in _PROSE:
            return without_markers(secrets.redact(text))
        return secrets.mark(text)

    return cast("T", _map_text(record, hide))


def for_use(record: T, secrets: Secrets) -> T:
    """Return `record` with every marked value back in place, or raise `MissingKeyError`."""
    return cast("T", _map_text(record, lambda field, text: secrets.restore(text)))


def _map_text(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """Apply `change` to each string in `value`, with the name of the field that holds it."""
    if isinstance(value, str):
        return change(field, value)
    if isinstance(value, tuple | list):
        return type(value)(_map_text(item, change, field) for item in value)
    if isinstance(value, dict):
        return {
            change(field, key) if field in _PROSE else key: _map_text(item, change, field)
            for key, item in value.items()
        }
    if isinstance(value, BaseModel):
        return value.model_copy(update=_map_fields(value, change))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **_map_fields(value, change))
    return value


def _map_fields(record: Any, change: Callable[[str, str], str]) -> dict[str, Any]:
    """Return the record's fields by name, with `change` applied to each string in them."""
    return {name: _map_text(item, change, name) for name, item in vars(record).items()}
