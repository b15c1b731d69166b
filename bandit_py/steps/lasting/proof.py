"""Records, as a card lands, what its checks will need in order to guard later cards."""

from contextlib import suppress

from bandit_py.core.cards.card import Card
from bandit_py.core.events.lasting import LastingProof
from bandit_py.core.lasting.checks import has_own_checks
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git, GitError


def lasting_proof(git: Git, card: Card, commit: str) -> LastingProof | None:
    """Return the record for a card that lands as `commit`, or None if it has no check to last."""
    if not has_own_checks(card):
        return None
    paths: tuple[str, ...] = ()
    if work := card.attempt.work:
        with suppress(GitError):  # The card has landed, even if git has lost its branch since.
            changes = commits.changes(git, work.base, work.head)
            paths = tuple(commits.printable_path(change.path) for change in changes)
    return LastingProof(commit=commit, paths=paths)
