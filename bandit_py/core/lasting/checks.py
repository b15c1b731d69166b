"""Decides which lasting checks are in force, which a change must run, and which it may break."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import GivenFile
from bandit_py.core.describe.waiting_reasons import reverting_card
from bandit_py.core.events.lasting import LastingProof
from bandit_py.core.record import Record
from bandit_py.core.state import State

_WORD = re.compile(r"[\w./*?@+-]+")


class LastingCheck(Record):
    """One check of a card that has landed, or is about to."""

    card: int
    name: str  # Within its card, such as "hidden check 1".
    command: str  # For a hidden check, the blob of it.
    is_hidden: bool
    hidden_files: tuple[GivenFile, ...]
    repeat: int
    reports: tuple[str, ...]
    commit: str  # It binds only what comes after this commit.
    # The files that its card changed. None before the card has landed: they are those of `commit`.
    paths: tuple[str, ...] | None

    @property
    def key(self) -> tuple[int, str]:
        """Return what tells it from every other check."""
        return self.card, self.name

    @property
    def run_key(self) -> tuple[object, ...]:
        """Return what is equal for the checks of two cards if one run serves both."""
        files = tuple((file.path, file.blob) for file in self.hidden_files)
        return self.command, files, self.repeat, self.reports


def has_own_checks(card: Card) -> bool:
    """Tell whether the card has checks of the user's that can last. A document's cannot."""
    return bool(card.spec.checks or card.spec.holdouts) and not card.spec.outputs


def in_force(state: State, target: str) -> list[LastingCheck]:
    """Return the checks of the cards that landed on the target, less the retired ones.

    A check that an approved change retired is back once that change is reverted or lost.
    """
    retired = {
        (check.card, check.name)
        for by, checks in state.lasting.retired.items()
        if by not in state.lost_ids and not reverting_card(state, state.cards[by])
        for check in checks
    }
    cards = (state.cards[number] for number in sorted(state.lasting.cards.get(target, ())))
    standing = (card for card in cards if not reverting_card(state, card))
    return [check for card in standing for check in _landed(card) if check.key not in retired]


def guarding(state: State, card: Card) -> tuple[LastingCheck, ...]:
    """Return the checks that may bind the card: of landed cards, and of those in the landing queue.

    One that a commit has broken holds up no card, and a revert is not bound by what it undoes.
    """
    target = card.spec.onto
    checks = in_force(state, target)
    for other in state.open_cards():
        stack = other.landing.stack
        if stack and other.spec.onto == target and has_own_checks(other) and not other.spec.once:
            checks += _checks_of(other, stack.commit, None)
    # One that no commit is blamed for may only lack a tool here, which a remote worker has.
    red = state.lasting.broken.get(target, ())
    broken = {(check.card, check.name) for check in red if check.commit}
    exempt = (card.id, card.spec.reverts_card)
    return tuple(check for check in checks if check.card not in exempt and check.key not in broken)


def names_of(changed: Iterable[str], old: Collection[str]) -> set[str]:
    """Return the words by which a command may name one of the changed files.

    These are its path, any ending of that, and its module. A file that is `old`, and not new, is
    also named by its folders.
    """
    names = set()
    for path in changed:
        parts = path.split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            names |= {ending, posixpath.splitext(ending)[0].replace("/", ".")}
            if start and path in old:
                names.add("/".join(parts[:start]))
    return names


def mentions_any(command: str, names: set[str]) -> bool:
    """Tell whether a word of the command is one of the names, or a glob that matches one."""
    for word in _WORD.findall(command):
        name = posixpath.normpath(word.removesuffix("...") or word)  # As in Go's `./pkg/...`.
        if name in names or ("*" in name and name.strip("*/.") and fnmatch.filter(names, name)):
            return True
    return False


def _landed(card: Card) -> Iterator[LastingCheck]:
    """Yield the checks of a done card, with the files of every time that it has landed."""
    proofs: list[LastingProof] = [end.lasting for end in card.history(e.CardLanded) if end.lasting]
    commit = proofs[-1].commit
    paths = tuple(path for proof in proofs for path in proof.paths)
    return _checks_of(card, card.holders.get(commit) or commit, paths)


def _checks_of(card: Card, commit: str, paths: tuple[str, ...] | None) -> Iterator[LastingCheck]:
    """Yield the card's `--check` and `--holdout` checks, which were green on `commit`."""
    spec = card.spec
    for is_hidden, commands in ((False, spec.checks), (True, spec.holdouts)):
        for number, command in enumerate(commands, 1):
            yield LastingCheck(
                card=card.id,
                name=f"hidden check {number}" if is_hidden else f"check {number}",
                command=command,
                is_hidden=is_hidden,
                hidden_files=spec.holdout_files if is_hidden else (),
                repeat=spec.repeat,
                reports=() if is_hidden else spec.reports,
                commit=commit,
                paths=paths,
            )
