"""The records of lasting checks: a landed card's own checks, which guard the cards after it."""

from bandit_py.core.record import Record


class LastingProof(Record):
    """A landing's word that the card's own checks stay in force."""

    commit: str  # They were green there.
    paths: tuple[str, ...] = ()  # The files that the card changed.


class BrokenCheck(Record):
    """A lasting check that is red, by its card and its name there, such as "hidden check 1"."""

    card: int
    name: str
    commit: str | None = None  # The commit that broke it, once that is on the target.
    subject: str | None = None  # That commit's subject.
    needs_edits: bool = False  # It is green, but only with a change's edits to guarded files.
    edits: tuple[str, ...] = ()  # Those files.
