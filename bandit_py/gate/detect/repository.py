"""Holds what detection can ask of a repository, and what it finds for one language."""

import configparser
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.gate.toml_data import parse_toml

MAX_READ_BYTES = 8_000_000


@dataclass(frozen=True)
class Candidate:
    """One command that may serve as a check."""

    check: ProjectCheck
    is_test: bool = False
    programs: frozenset[str] = frozenset()  # What it runs in the end, behind any scripts.

    def is_run_by(self, others: Iterable["Candidate"]) -> bool:
        """Tell whether this is a lint, type or build check that the tests among `others` run."""
        run = {program for other in others if other.is_test for program in other.programs}
        return not self.is_test and bool(self.programs) and self.programs <= run


@dataclass
class DetectedStack:
    """One way to install the tools of a language, and the checks that may then work."""

    name: str
    candidates: list[Candidate] = field(default_factory=list)
    setup: str | None = None
    keep: tuple[str, ...] = ()
    missing: list[str] = field(default_factory=list)  # What was left out, and the next step.
    environment: str = ""  # Put before a command, it lets that command find the installed tools.

    @property
    def has_tests(self) -> bool:
        """Tell whether any candidate runs tests."""
        return any(candidate.is_test for candidate in self.candidates)

    def add(self, name: str, command: str, *reports: str) -> None:
        """Add a candidate for the check `name`, ranked after those that it has."""
        if all(candidate.check.command != command for candidate in self.candidates):
            check = ProjectCheck(name=name, command=command, reports=reports)
            self.candidates.append(Candidate(check, is_test=name == "test"))

    def require(self, program: str) -> bool:
        """Tell whether the program is on PATH, and note it as missing if it is not."""
        if shutil.which(program):
            return True
        self.leave_out(program, "Install it")
        return False

    def leave_out(self, need: str, step: str) -> None:
        """Note that something is left out for want of `need`, and the step that brings it."""
        self.missing.append(
            f"Left out: {self.name} needs {need}, which was not found. {step}, take `checks`, "
            "`setup` and `keep` out of .bandit/config.json, and run: factory init --try"
        )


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

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        """Return an INI file's sections, which are none if the file is missing or invalid."""
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(self.text(name))
        except configparser.Error:
            return {}
        return {section: dict(parser[section]) for section in parser.sections()}

    def inside(self, folder: str) -> "RepositoryFacts":
        """Return the facts of one folder, as if it were the repository."""
        start = f"{folder}/"
        files = (name.removeprefix(start) for name in self.files if name.startswith(start))
        return RepositoryFacts(self.root / folder, frozenset(files))

    def contains(self, pattern: str, *names: str) -> bool:
        """Tell whether the regular expression matches in any of these files."""
        return any(re.search(pattern, self.text(name), re.MULTILINE) for name in names)
