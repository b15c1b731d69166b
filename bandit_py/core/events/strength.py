"""What the gate finds out about the worth of a green: its concerns, probes and facts."""

from typing import Literal

from bandit_py.core.record import Record

ConcernKind = Literal[
    "never-red",
    "unnoticed",
    "skipped",
    "removed",
    "loosened",
    "scratch",
    "no-assertion",
    "special-case",
]


class Concern(Record):
    """A fact that the gate found, which makes a green hard to believe."""

    kind: ConcernKind
    text: str  # The fact, in whole sentences.
    subjects: tuple[str, ...] = ()  # The tests or files that it is about.


class Probe(Record):
    """One small break in a line that the card changed, and whether the card's tests noticed it."""

    path: str
    line: int
    text: str  # What was broken, such as "`<` became `<=`".
    noticed: bool


class ChangeFacts(Record):
    """What a change does to tests, dependencies and CI, for the grader and the person to know."""

    added_tests: tuple[str, ...] = ()
    extended_tests: tuple[str, ...] = ()  # Old tests, or their files, that only gained cases.
    changed_tests: tuple[str, ...] = ()
    removed_tests: tuple[str, ...] = ()
    untested_code: tuple[str, ...] = ()  # The changed code files, if no test changed with them.
    new_dependencies: tuple[str, ...] = ()
    ci_files: tuple[str, ...] = ()

    @property
    def own_tests(self) -> tuple[str, ...]:
        """Return the tests that the change adds, extends or changes."""
        return self.added_tests + self.extended_tests + self.changed_tests
