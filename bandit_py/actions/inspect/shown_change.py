"""A card's change as a reviewer is shown it: one commit's files, with what the gate found."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from bandit_py.actions.agents.family import card_in_child
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.card_diff import (
    attempt_diff,
    card_diff,
    files_since_approval,
    latest_commit,
    may_hold_secret,
    without_refused_secrets,
)
from bandit_py.actions.inspect.live_turn import running_turn_diff
from bandit_py.actions.steer.approve import describe_additions
from bandit_py.core.attempts.views import at_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.diffs import guarded_files
from bandit_py.core.describe.patch import FileDiff, digest_of, read_patch
from bandit_py.core.events.strength import Probe
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.system.git import commits

WHOLE_FILES = "--unified=100000000"


class ShownFile(NamedTuple):
    """A changed file, with what a reviewer should know of it."""

    diff: FileDiff
    is_guarded: bool
    is_test: bool
    was_approved: bool  # A person has approved this very edit before.
    survivors: tuple[Probe, ...]  # The probes in it that no test noticed.
    is_as_probed: bool  # It has not changed since the gate, so the probes' line numbers hold.


@dataclass(frozen=True)
class ShownChange:
    """A card's patch at one moment. Reading it is quick; `files` and `text` do the slow work."""

    factory: Factory  # The one that does the work, which may be a child.
    card: Card
    commit: str | None  # None if there is no work, or while a turn edits the files.
    is_running: bool
    patch: str  # Bytes that are not UTF-8 are lone surrogates in it.
    files_to_approve: Collection[str]  # Empty unless the others were approved before.

    @property
    def version(self) -> str:
        """Return a name that changes with the commit, its lines or the marks on them."""
        marks = (self._survivors, guarded_files(self.card), sorted(self.files_to_approve))
        return f"{self.commit or 'unsaved'}-{digest_of(f'{marks} {self.patch}')}"

    @property
    def additions(self) -> str:
        """Return a sentence on what people have added since the card was held, or ""."""
        if self.commit is None or self.card.column != "review":
            return ""
        return describe_additions(self.factory.git, self.card, self.commit)

    def text(self) -> str:
        """Return the patch without a secret that the gate refused."""
        return without_refused_secrets(self.factory, self.card, self.patch)

    def files(self, text: str) -> list[ShownFile]:
        """Return the files of `text()`: guarded ones, tests, the rest, then the approved ones."""
        guarded = set(guarded_files(self.card))
        survivors = self._survivors
        moved = self._changed_since_gate() if survivors else set()
        files = []
        for diff in read_patch(text):
            path = commits.printable_path(diff.path)
            names = {path, commits.printable_path(diff.old_path or diff.path)}
            is_new = not self.files_to_approve or any(n in self.files_to_approve for n in names)
            shown = ShownFile(
                diff,
                is_guarded=not guarded.isdisjoint(names),
                is_test=any(map(is_test_file, names)),
                was_approved=not is_new,
                survivors=tuple(probe for probe in survivors if probe.path == path),
                is_as_probed=moved is not None and path not in moved,
            )
            files.append(shown)
        return sorted(files, key=lambda f: (f.was_approved, not f.is_guarded, not f.is_test))

    @property
    def _survivors(self) -> list[Probe]:
        """Return the probes of the latest gate that no test noticed."""
        gate = self.card.attempt.gate
        return gate.survivors if gate else []

    def _changed_since_gate(self) -> set[str] | None:
        """Return the files that differ from what the gate checked, or None if that is unknown."""
        gate = self.card.attempt.gate
        git = self.factory.git
        if not (gate and self.commit and git.resolve(gate.commit)):
            return None
        changes = commits.changes(git, gate.commit, self.commit)
        return {commits.printable_path(change.path) for change in changes}


def read_change(
    factory: Factory, card: Card, *options: str, attempt: int | None = None
) -> ShownChange:
    """Return the card's whole change as it is now, or one attempt's. `options` go to `git diff`."""
    if card.spec.to and (found := card_in_child(factory, card)):
        return read_change(*found, *options, attempt=attempt)
    if attempt is not None:
        alone = at_attempt(card, attempt)
        text = attempt_diff(factory, card, attempt, *options).decode(errors="surrogateescape")
        head = alone.attempt.work.head if alone.attempt.work else None
        return ShownChange(factory, alone, head, False, text, ())
    patch = running_turn_diff(factory, card, *options)
    if patch is not None:
        return ShownChange(factory, card, None, True, patch.decode(errors="surrogateescape"), ())
    # The branch is read once, so that the patch is that of the commit which is named.
    commit = card.delivery.commit or latest_commit(factory, card)
    patch = card_diff(factory, card, *options, head=commit, is_whole=True)
    to_approve = files_since_approval(factory, card, commit)
    text = patch.decode(errors="surrogateescape")
    return ShownChange(factory, card, commit, False, text, to_approve)


def raw_patch(factory: Factory, card: Card, attempt: int | None = None) -> bytes:
    """Return the patch for `git apply`. Binary files are left out if they may hold a secret."""
    change = read_change(factory, card, "--binary", attempt=attempt)
    if may_hold_secret(change.card):
        change = read_change(factory, card, attempt=attempt)
    return change.text().encode(errors="surrogateescape")
