"""Where a project's files are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class ProjectPaths:
    root: Path
    git_dir: Path

    @cached_property
    def home(self) -> Path:
        return self.root / ".bandit"

    @cached_property
    def vault(self) -> Path:
        """Out of the reach of `git clean`: locks, the snapshot, second links to log and blobs."""
        return self.git_dir / "factory"

    @cached_property
    def live(self) -> Path:
        """The transcripts of running turns, by token."""
        return self.vault / "live"

    @cached_property
    def events(self) -> Path:
        return self.home / "events"

    @cached_property
    def board(self) -> Path:
        return self.home / "board"

    @cached_property
    def serfs(self) -> Path:
        return self.home / "serfs"

    @cached_property
    def skills(self) -> Path:
        return self.home / "skills"

    @cached_property
    def goal(self) -> Path:
        return self.home / "goal"

    @cached_property
    def harnesses(self) -> Path:
        return self.home / "harnesses"

    @cached_property
    def daemon_output(self) -> Path:
        return self.home / "daemon.log"

    @property
    def exists(self) -> bool:
        return self.home.is_dir() or (self.vault / "events").is_dir()

    def show(self, path: Path) -> str:
        return str(path.relative_to(self.root))
