"""Where a project's files are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class ProjectPaths:
    """The paths of one project's files, from its working tree and its git folder."""

    root: Path
    git_dir: Path

    @cached_property
    def home(self) -> Path:
        """Return `.bandit/`, the folder that people see and edit."""
        return self.root / ".bandit"

    @cached_property
    def private_dir(self) -> Path:
        """Return the folder for locks, the snapshot and backup links, which `git clean` spares."""
        return self.git_dir / "factory"

    @cached_property
    def live(self) -> Path:
        """Return the folder of the running turns' transcripts, which are named by token."""
        return self.private_dir / "live"

    @property
    def check_cache(self) -> Path:
        """Return the folder of the checks' remembered results."""
        return self.private_dir / "checks"

    @cached_property
    def events(self) -> Path:
        """Return the folder of the log's files."""
        return self.home / "events"

    @cached_property
    def board(self) -> Path:
        """Return the folder that has a folder for each column of cards."""
        return self.home / "board"

    @cached_property
    def serfs(self) -> Path:
        return self.home / "serfs"

    @cached_property
    def skills(self) -> Path:
        return self.home / "skills"

    @cached_property
    def goal(self) -> Path:
        """Return the folder of the pages on measures and levers."""
        return self.home / "goal"

    @cached_property
    def harnesses(self) -> Path:
        """Return the folder of the agents' profiles."""
        return self.home / "harnesses"

    @cached_property
    def daemon_output(self) -> Path:
        """Return the file that a daemon in the background prints to."""
        return self.home / "daemon.log"

    @property
    def exists(self) -> bool:
        """Tell whether a factory was set up here, even if only its backup links are left."""
        return self.home.is_dir() or (self.private_dir / "events").is_dir()

    def relative_name(self, path: Path) -> str:
        """Return the path from the project's root, for a message."""
        return str(path.relative_to(self.root))
