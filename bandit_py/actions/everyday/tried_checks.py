"""Remembers how the project's checks ended when `init` last tried them, for `doctor`."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress

from bandit_py.actions.factory import Factory
from bandit_py.core.errors import FactoryError
from bandit_py.core.record import read_json_object
from bandit_py.store.files import read_file, write_file

# Not in the log: it tells of this machine, and nothing is decided by it.
TRIED_FILE = "tried-checks.json"


def remember(factory: Factory, commit: str, setup: str | None, green: Mapping[str, bool]) -> None:
    """Save whether each command was green on `commit` after `setup`."""
    record = {"commit": commit} | {_key(setup, command): green[command] for command in green}
    write_file(factory.project.private_dir / TRIED_FILE, json.dumps(record).encode())


def last_results(factory: Factory) -> dict[str, bool | None]:
    """Tell by name whether each check is known to be green or red. None means that it never ran.

    A card's green gate overrules a red try, unless that try was of HEAD as it is now.
    """
    state = factory.store.state
    tried = {}
    with suppress(FactoryError):  # A missing or damaged file says nothing.
        content = read_file(factory.project.private_dir / TRIED_FILE) or b""
        tried = read_json_object(content, TRIED_FILE)
    gates = (card.attempt.gate for card in state.all_cards())
    passed = {run.command for gate in gates if gate for run in gate.runs if run.green}
    is_current = tried.get("commit") == factory.git.resolve("HEAD")
    results: dict[str, bool | None] = {}
    for check in state.settings.checks:
        result = tried.get(_key(state.settings.setup, check.command))
        is_overruled = check.command in passed and (result is None or not is_current)
        results[check.name] = True if is_overruled else result
    return results


def _key(setup: str | None, command: str) -> str:
    """Return a hash that stands for the commands, since they may hold a key."""
    return hashlib.sha256(json.dumps([setup, command]).encode()).hexdigest()
