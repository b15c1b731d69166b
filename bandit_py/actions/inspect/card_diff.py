"""Finds a card's latest commit, and its change as a patch."""

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.attempts.views import at_attempt
from bandit_py.core.cards.approvals import unapproved_edits
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import RefusedError
from bandit_py.core.events.results import Work
from bandit_py.steps.branch import card_branch
from bandit_py.system.git import commits
from bandit_py.system.git.change_versions import diff_of_files, new_files


def latest_commit(factory: Factory, card: Card) -> str | None:
    """Return the commit of an open card's work, with what a person has added to its branch."""
    if card.attempt.work is None or card.column == "done":
        return None
    return card_branch.head_of(factory.git, card)


def diff_without_secrets(factory: Factory, card: Card) -> str:
    """Return the card's change as text to read, without a secret that its last gate refused."""
    return without_refused_secrets(factory, card, card_diff(factory, card).decode(errors="replace"))


def may_hold_secret(card: Card) -> bool:
    """Tell whether the card's last gate was red before it ran any check, as it is for a secret."""
    gates = without_other_attempts(card).history(e.GateFinished)
    return bool(gates) and not (gates[-1].result.green or gates[-1].result.runs)


def without_refused_secrets(factory: Factory, card: Card, patch: str) -> str:
    """Redact a patch of the card. The scanner is slow to load, so it runs only where it must."""
    if not may_hold_secret(card):
        return patch
    from bandit_py.gate.leaks.scanner import without_secrets

    return without_secrets(patch, factory.store.secrets)


def card_diff(
    factory: Factory, card: Card, *options: str, head: str | None = None, is_whole: bool = False
) -> bytes:
    """Return the card's change as a patch: up to `head`, or by default up to its latest commit.

    Unless `is_whole`, a card that waits for another approval shows only what is new since the last.
    """
    if card.spec.to:
        from bandit_py.actions.agents.family import card_in_child

        found = card_in_child(factory, card)
        return card_diff(*found, *options, is_whole=is_whole) if found else b""
    if card.delivery.commit:
        return commits.diff(factory.git, f"{card.delivery.commit}^", card.delivery.commit, *options)
    work = _work_at(factory, card, head)
    if work is None:
        return b""
    if not is_whole and (paths := _files_left_to_read(factory, card, work)):
        return diff_of_files(factory.git, work.base, work.head, paths, *options)
    return commits.diff(factory.git, work.base, work.head, *options)


def work_of_attempt(factory: Factory, card: Card, number: int) -> Work | None:
    """Return the work of one of the card's attempts. Raise if git no longer has it."""
    work = at_attempt(card, number).attempt.work
    if work and not factory.git.has_commits([work.base, work.head]):
        raise RefusedError(
            f"Git has pruned commit {work.head[:8]}, the work of attempt {number}. "
            f'To have the card worked on again: factory retry {card.id} "NOTE"'
        )
    return work


def attempt_diff(factory: Factory, card: Card, number: int, *options: str) -> bytes:
    """Return the change of one of the card's attempts as a patch."""
    if card.spec.to:
        from bandit_py.actions.agents.family import card_in_child

        found = card_in_child(factory, card)
        return attempt_diff(*found, number, *options) if found else b""
    work = work_of_attempt(factory, card, number)
    return commits.diff(factory.git, work.base, work.head, *options) if work else b""


def note_on_approved_files(factory: Factory, card: Card, head: str | None = None) -> str | None:
    """Return a sentence that says so if the card's diff leaves out what was approved before."""
    if files_since_approval(factory, card, head):
        return f"What you approved before is left out. All of it: factory diff {card.id} --all"
    return None


def files_since_approval(factory: Factory, card: Card, head: str | None) -> set[str]:
    """Return the files that a further approval is about, or none if it is about all of them."""
    work = _work_at(factory, card, head) if card.attempt.approval else None
    return _files_left_to_read(factory, card, work) if work else set()


def _work_at(factory: Factory, card: Card, head: str | None) -> Work | None:
    """Return an open card's work up to `head`, or by default up to its latest commit."""
    head = head or latest_commit(factory, card)
    if card.attempt.work is None or head is None:
        return None
    work = card.attempt.work.moved_to(head)
    if head != card.attempt.work.head:  # A person may have rebased the branch.
        return card_branch.with_true_base(factory.git, card, work)
    return work


def _files_left_to_read(factory: Factory, card: Card, work: Work) -> set[str]:
    """Return the changed files that a further approval is about, or none if all are to be shown."""
    approval = card.attempt.approval
    gate = card.attempt.gate
    if not (approval and gate and card.hold and card.hold.awaits_approval):
        return set()
    new = new_files(factory.git, approval.work, work)
    if new is None:
        return set()
    changes = commits.changes(factory.git, work.base, work.head)
    changed = {commits.printable_path(change.path) for change in changes}
    left = changed & {*new, *unapproved_edits(card, gate)}
    return set() if left == changed else left
