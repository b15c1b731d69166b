"""Goes from a line of code to the card that wrote it, by the trailers that outlive a rebase."""

import re
from dataclasses import dataclass
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.store.projections.thread import ThreadEntry, thread_of
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

MAX_COMMITS = 500
_TRAILER = re.compile(r"(?m)^[ \t]*Factory-Card: (\d{1,9})\s*$")


@dataclass(frozen=True)
class LineOrigin:
    """A commit that wrote a line or file, its card, and that card's conversation."""

    commit: str
    card: Card
    thread: list[ThreadEntry]


def trace(factory: Factory, place: str) -> list[LineOrigin]:
    """Return the cards that wrote `place`, which is FILE:LINE or FILE, the latest first."""
    git = factory.git
    path, line = _parse_location(factory.project.root, place)
    fields = ("-z", "--no-show-signature", "--format=%H%x00%at%x00%an%x00%B")
    span = ("-1", _blame(git, path, line)) if line else (f"-{MAX_COMMITS}", "--follow", "--", path)
    words = git.run("--literal-pathspecs", "log", *fields, *span).split("\0")
    found = list(zip(words[::4], words[1::4], words[2::4], words[3::4], strict=False))
    if not found:
        raise FactoryError(f"git has no history of {path}. Name a file that is committed.")
    with factory.session() as state:
        origins = [
            LineOrigin(commit, card, thread_of(card, factory.store.blobs))
            for commit, written_at, _, message in found
            for card in _cards_of_commit(state, commit, int(written_at), message)
        ]
    if line and len(origins) > 1:  # Several cards were squashed into one commit.
        origins = [o for o in origins if _has_changed(git, o.card, path)] or origins
    if not origins:
        commit, _, author, message = found[0]
        subject = one_line(message.partition("\n")[0])
        other = " Its card is in another factory's log." if _TRAILER.search(message) else ""
        raise RefusedError(
            f"No card here wrote {place}. It is from {commit[:8]} by {author}: {subject}.{other}"
        )
    return origins


def changed_files(factory: Factory, before: str, after: str) -> list[str]:
    """Return the paths that differ between two commits, or none if git lacks either."""
    if not (factory.git.resolve(before) and factory.git.resolve(after)):
        return []
    return [
        commits.printable_path(change.path)
        for change in commits.changes(factory.git, before, after)
    ]


def blob_path(factory: Factory, blob: str) -> str:
    """Return a blob's path for display, or a note that it is no longer stored."""
    path = factory.store.blobs.path(blob)
    return factory.project.relative_name(path) if path.exists() else "(no longer stored)"


def _parse_location(root: Path, place: str) -> tuple[str, int | None]:
    """Split FILE[:LINE] into a path from the project's root and a line number, if any."""
    name = place
    line = None
    found = re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?:?", place)
    if found and not Path(place).exists():
        name = found[1]
        line = int(found[2])
    path = Path(name).absolute().parent.resolve() / Path(name).name
    if not path.is_relative_to(root) or path.is_dir() or line == 0:
        raise FactoryError(f"'{place}' is no file or line in {root}. Write it as in src/app.py:12.")
    return str(path.relative_to(root)), line


def _blame(git: Git, path: str, line: int) -> str:
    """Return the commit that last changed the line, or raise if it is not committed."""
    done = git.attempt("blame", "--porcelain", "-w", "-M", f"-L{line},{line}", "--", path)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise FactoryError(f"{path}:{line} cannot be traced: {cause}. Check the file and the line.")
    commit = done.stdout.split()[0].decode()
    if not commit.strip("0"):
        raise RefusedError(f"{path}:{line} is not committed, so no card wrote it.")
    return commit


def _cards_of_commit(state: State, commit: str, written_at: int, message: str) -> list[Card]:
    """Return the cards of this factory that the commit's `Factory-Card` trailers name.

    A colleague's factory has the same numbers, so the commit, time or title must fit too.
    """
    numbers = [n for n in map(int, _TRAILER.findall(message)) if 1 <= n <= state.card_count]
    return [
        card
        for card in (state.cards[number] for number in dict.fromkeys(numbers))
        if card.delivery.commit == commit
        or any(0 <= s.time - written_at < 60 for s in card.history(e.CardStacked))
        or card.spec.title[:60].casefold() in message.casefold()
    ]


def _has_changed(git: Git, card: Card, path: str) -> bool:
    """Tell whether the card's own work changed the file at `path`."""
    work = card.attempt.work
    return bool(work and git.ask("diff", "--name-only", work.base, work.head, "--", path))
