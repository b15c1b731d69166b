"""Holds what detection can ask of a repository, and what it finds for one language."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.gate.toml_data import parse_toml

MAX_READ_BYTES = 8_000_000


@dataclass
class DetectedStack:
    """The checks and `setup` that were found for one language or build tool."""

    name: str
    checks: list[ProjectCheck] = field(default_factory=list)
    setup: str | None = None
    keep: tuple[str, ...] = ()
    missing: list[str] = field(default_factory=list)  # Programs that it needs, and are not here.

    def add(self, name: str, command: str, *reports: str) -> None:
        """Add a check, unless there is one of that name already."""
        if all(check.name != name for check in self.checks):
            self.checks.append(ProjectCheck(name=name, command=command, reports=reports))

    def require(self, program: str) -> bool:
        """Tell whether the program is on PATH, and list it in `missing` if it is not."""
        if shutil.which(program):
            return True
        if program not in self.missing:
            self.missing.append(program)
        return False


@dataclass(frozen=True)
class RepositoryFacts:
    """Answers questions about the files in a repository's working tree."""

    root: Path
    files: frozenset[str]  # What git has or would add: ignored files are in no workspace.

    def has(self, *names: str) -> bool:
        """Tell whether the repository has any of these files."""
        return not self.files.isdisjoint(names)

    def matching(self, *globs: str) -> list[str]:
        """Return the files that match any of these .gitignore patterns, sorted."""
        return sorted(map(str, GitIgnoreSpec.from_lines(globs).match_files(self.files)))

    def text(self, name: str) -> str:
        """Return a file's text up to the size limit, or "" if the repository lacks it."""
        if name not in self.files or not (self.root / name).is_file():
            return ""
        with (self.root / name).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_READ_BYTES)

    def toml(self, name: str) -> dict[str, Any]:
        """Return a TOML file's data, which is empty if the file is missing or invalid."""
        return parse_toml(self.text(name)) or {}

    def contains(self, pattern: str, *names: str) -> bool:
        """Tell whether the regular expression matches in any of these files."""
        return any(re.search(pattern, self.text(name), re.MULTILINE) for name in names)
