"""Stores a card's hidden checks where no actor looks."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.spec import GivenFile, Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.shell import shell_commands
from bandit_py.store.files import read_file

MAX_HIDDEN_BYTES = 10_000_000


def store_hidden_checks(
    factory: Factory, settings: Settings, spec: Spec, commands: Sequence[str], files: Sequence[str]
) -> dict[str, object]:
    """Store hidden commands and files as blobs, and return the card's fields that name them.

    Files with no command are run by the project's `test` check, or else by the card's checks.
    """
    if files and not commands:
        suite = [check.command for check in settings.checks if check.name == "test"]
        commands = suite or spec.checks
        if not commands:
            raise FactoryError("No command would run the --holdout-file. Add --holdout CMD.")
    commands = spec.changed("--holdout", checks=commands).checks
    blobs = factory.store.blobs
    return {
        "holdouts": [blobs.put(blobs.marked(command.encode())) for command in commands],
        "holdout_files": [_hidden_file(factory, spec, text, commands) for text in files],
    }


def _hidden_file(factory: Factory, spec: Spec, text: str, commands: Sequence[str]) -> GivenFile:
    """Store the file that `text` names, as SOURCE or SOURCE:DESTINATION, and return its record."""
    source = text
    wanted = ""
    if not os.path.lexists(text):
        source, _, wanted = text.partition(":")
    origin = Path(source).resolve()
    if (content := read_file(origin, MAX_HIDDEN_BYTES)) is None:
        raise FactoryError(f"--holdout-file {source} is not a file. Name each hidden test's file.")
    path = posixpath.normpath(wanted or _destination(factory.project.root, origin, commands))
    if path.startswith("/") or {".", "..", ".git"}.intersection(path.lower().split("/")):
        raise FactoryError(f"--holdout-file: '{wanted}' is no place inside the repository.")
    committed = factory.git.ask("rev-parse", "-q", "--verify", f"refs/heads/{spec.onto}:{path}")
    if committed and committed == factory.git.ask("hash-object", "--", str(origin)):
        raise FactoryError(f"{path} is committed, so the actor can read it. Use --check for it.")
    return GivenFile(path=path, blob=factory.store.blobs.put(content), origin=str(origin))


def _destination(root: Path, origin: Path, commands: Sequence[str]) -> str:
    """Choose the path in the repository at which a hidden file is put for the gate.

    That is its own path in the project, or else where a hidden command names such a file.
    """
    if origin.is_relative_to(root) and ".bandit" not in origin.parts:
        return str(origin.relative_to(root))
    for command in commands:
        for call in shell_commands(command):
            for word in call.words:
                path = call.path(word.partition("::")[0])
                if path and posixpath.basename(path) == origin.name:
                    return path
    is_test = origin.name.startswith("test_") and (root / "tests").is_dir()
    return f"tests/{origin.name}" if is_test else origin.name
