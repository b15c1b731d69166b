"""Tells a user in a subfolder that a card's commands and paths start at the project's top."""

import posixpath
import shlex
from pathlib import Path

import typer

from bandit_py.actions.factory import find_project
from bandit_py.cli.output import warn
from bandit_py.core.text import one_line


def notice_commands(option: typer.CallbackParam, commands: list[str] | None) -> list[str] | None:
    """Warn of each command that neither changes folder nor names the current one from the top."""
    if commands and (folder := _subfolder()):
        flag = option.opts[0]
        for command in commands:
            if not command.startswith("cd ") and f" {folder}/" not in f" {command}":
                moved = shlex.quote(f"cd {shlex.quote(folder)} && {command}")
                warn(
                    f"Note: {flag} '{one_line(command, 60)}' runs at the top of the project, "
                    f"not in {folder}/. To run it here, give: {flag} {moved}"
                )
    return commands


def notice_paths(option: typer.CallbackParam, paths: list[str] | None) -> list[str] | None:
    """Warn of each path or glob that does not lead from the top into the current folder."""
    if paths and (folder := _subfolder()):
        flag = option.opts[0]
        for path in paths:
            if not path.startswith((f"{folder}/", "**", "/")):
                moved = shlex.quote(posixpath.normpath(f"{folder}/{path}"))
                warn(
                    f"Note: {flag} '{path}' is read from the top of the project, "
                    f"not from {folder}/. For the one here, give: {flag} {moved}"
                )
    return paths


def _subfolder() -> str | None:
    """Return the current folder from the project's top, if it is one that a workspace has."""
    current = Path.cwd()
    root = find_project(current).root.resolve()
    if current == root or not current.is_relative_to(root):
        return None
    folder = current.relative_to(root)
    return None if folder.parts[0] in (".bandit", ".git") else folder.as_posix()
