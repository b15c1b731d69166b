"""The size of a change, by file."""

from dataclasses import dataclass

from bandit_py.core.text import count


@dataclass(frozen=True)
class FileStat:
    """The lines that a change adds to one file and removes from it. A binary file has none."""

    path: str
    added: int
    removed: int


@dataclass(frozen=True)
class Diffstat:
    """The files that a change touches."""

    files: tuple[FileStat, ...]

    @property
    def added(self) -> int:
        """Return how many lines the change adds."""
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        """Return how many lines the change removes."""
        return sum(file.removed for file in self.files)

    @property
    def line(self) -> str:
        """Return the totals, as in `2 files, +14 -3`."""
        return f"{count(len(self.files), 'file')}, +{self.added:,} -{self.removed:,}"
