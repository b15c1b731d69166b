"""The questions that detection asks of a repository, and the shape of its answers."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from bandit_py.core.config.project_checks import ProjectCheck

MAX_READ_BYTES = 8_000_000


@dataclass
class DetectedStack:
    name: str
    checks: list[ProjectCheck] = field(default_factory=list)
    setup: str | None = None
    keep: tuple[str, ...] = ()
    missing: list[str] = field(default_factory=list)  # Programs that it needs, and are not here.

    def add(self, name: str, command: str, *reports: str) -> None:
        """The first command for a job wins."""
        if all(check.name != name for check in self.checks):
            self.checks.append(ProjectCheck(name=name, command=command, reports=reports))

    def can_run(self, program: str) -> bool:
        if not (found := shutil.which(program)) and program not in self.missing:
            self.missing.append(program)
        return bool(found)


@dataclass(frozen=True)
class RepositoryFacts:
    root: Path
    files: frozenset[str]  # What git has or would add: ignored files are in no workspace.

    def has(self, *names: str) -> bool:
        return not self.files.isdisjoint(names)

    def matching(self, *globs: str) -> list[str]:
        return sorted(map(str, GitIgnoreSpec.from_lines(globs).match_files(self.files)))

    def text(self, name: str) -> str:
        if name not in self.files or not (self.root / name).is_file():
            return ""
        with (self.root / name).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_READ_BYTES)

    def says(self, pattern: str, *names: str) -> bool:
        return any(re.search(pattern, self.text(name), re.MULTILINE) for name in names)
