"""Follows a command through package scripts and make targets, to the programs that it runs."""

import fnmatch
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bandit_py.core.errors import FactoryError
from bandit_py.core.record import read_json_object
from bandit_py.core.shell import ShellCommand, shell_commands
from bandit_py.gate.detect.repository import RepositoryFacts
from bandit_py.gate.guard.makefiles import recipes

MANAGERS = ("npm", "pnpm", "yarn", "bun")
SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def read_package(facts: RepositoryFacts) -> dict[str, Any] | None:
    """Return the data of package.json, or None if it is missing or invalid."""
    with suppress(FactoryError):
        return read_json_object(facts.text("package.json").encode(), "package.json")
    return None


def package_scripts(facts: RepositoryFacts) -> dict[str, str]:
    """Return the scripts of package.json by name."""
    listed = (read_package(facts) or {}).get("scripts")
    if not isinstance(listed, dict):
        return {}
    return {name: text for name, text in listed.items() if isinstance(text, str)}


def script_called(call: ShellCommand) -> str | None:
    """Return the name of the script that a package manager's command asks for."""
    manager, *words = call.words
    names = [word for word in words if word not in ("run", "run-script") and word[:1] != "-"]
    return names[0] if manager.partition("@")[0] in MANAGERS and names else None


def programs_run(facts: RepositoryFacts, command: str) -> frozenset[str]:
    """Return the commands, each with its arguments, that `command` runs in the end."""
    calls = final_calls(facts, command)
    return frozenset(" ".join((posixpath.basename(c.words[0]), *c.words[1:])) for c in calls)


def final_calls(facts: RepositoryFacts, command: str) -> Iterator[ShellCommand]:
    """Yield the calls that `command` comes down to, once scripts and targets are followed."""
    texts = [command]
    for text in texts:  # The list grows as scripts are found.
        for call in shell_commands(text):
            inner = _scripts_behind(facts, call)
            texts += [script for script in inner if script not in texts]
            if not inner:
                yield call


def _scripts_behind(facts: RepositoryFacts, call: ShellCommand) -> list[str]:
    """Return the text of the package scripts or make recipes that a call runs."""
    if call.folder:
        return []
    if call.words[0] == "make" and "-C" not in call.words:
        return recipes("\n".join(map(facts.text, MAKEFILES)), call.words[1:])
    scripts = package_scripts(facts)
    names = []
    if name := script_called(call):
        names = [name] if name in scripts else []
    elif call.words[0] in SCRIPT_RUNNERS:
        patterns = [word.removeprefix("npm:") for word in call.words[1:]]
        names = [name for pattern in patterns for name in fnmatch.filter(scripts, pattern)]
    hooked = (f"{hook}{name}" for name in names for hook in ("pre", "", "post"))
    return [scripts[name] for name in hooked if name in scripts]
