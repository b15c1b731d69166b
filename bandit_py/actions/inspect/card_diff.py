"""Finds a card's latest commit, and its change as a patch."""

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.steps.branch import card_branch
from bandit_py.system.git import commits


def latest_commit(factory: Factory, card: Card) -> str | None:
    """Return the commit of an open card's work, with what a person has added to its branch."""
    if card.attempt.work is None or card.column == "done":
        return None
    return card_branch.head_of(factory.git, card)


def diff_without_secrets(factory: Factory, card: Card) -> str:
    """Return the card's change as text to read, without a secret that its last gate refused.

    The scanner is slow to load, so it runs only if that gate was red before it ran any check.
    """
    patch = card_diff(factory, card).decode(errors="replace")
    gates = card.history(e.GateFinished)
    if not gates or gates[-1].result.green or gates[-1].result.runs:
        return patch
    from bandit_py.gate.leaks.scanner import without_secrets

    return without_secrets(patch, factory.store.secrets)


def card_diff(factory: Factory, card: Card, *options: str, head: str | None = None) -> bytes:
    """Return the card's change as a patch: up to `head`, or by default up to its latest commit."""
    if card.spec.to:
        from bandit_py.actions.agents.family import card_in_child

        found = card_in_child(factory, card)
        return card_diff(*found, *options) if found else b""
    if card.delivery.commit:
        return commits.diff(factory.git, f"{card.delivery.commit}^", card.delivery.commit, *options)
    head = head or latest_commit(factory, card)
    if card.attempt.work is None or head is None:
        return b""
    work = card.attempt.work.moved_to(head)
    if head != card.attempt.work.head:  # A person may have rebased the branch.
        work = card_branch.with_true_base(factory.git, card, work)
    return commits.diff(factory.git, work.base, head, *options)
