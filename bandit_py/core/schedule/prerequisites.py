"""Tells whether a card may start: the cards that it comes after are done, and the run has it."""

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State


def is_ready(state: State, card: Card) -> bool:
    """Tell whether every card that this one comes after is done, and still on its target."""
    return not awaited(state, card.spec)


def after_scaffold(state: State, spec: Spec) -> Spec:
    """Return a new card's spec, set to wait for the open card that scaffolds an empty project.

    Until that lands, the project's checks cannot run. A card that has its own `after`, writes a
    document or is a revert stays as it is.
    """
    scaffolds = [
        card.id
        for card in state.open_cards()
        if card.spec.scaffolds and card.spec.onto == spec.onto
    ]
    if spec.after or spec.outputs or spec.reverts or not scaffolds:
        return spec
    return spec.changed("The card", after=tuple(scaffolds))


def is_in_run(state: State, card: Card) -> bool:
    """Tell whether the card is active and is not left out by `--only` or `--max-cards`.

    A card that is left out must not stand in the others' way.
    """
    run = state.run
    is_full = run.max_cards and len(state.run_cards) >= run.max_cards
    chosen = state.run_cards if is_full else run.only
    return card.is_active and (not chosen or card.id in chosen)


def is_for_child(state: State, card: Card) -> bool:
    """Tell whether the card is meant for a child factory and may be worked on there now.

    In a pause, that holds only for a card that the child has already.
    """
    is_free = card.mirror is not None or not state.pause
    return bool(card.spec.to) and is_free and is_in_run(state, card) and is_ready(state, card)


def is_with_child(state: State, card: Card) -> bool:
    """Tell whether a working child factory can move the card, so that `--drain` waits for it."""
    return is_for_child(state, card) and not state.family.children[str(card.spec.to)].report.problem


def describe_prerequisite(state: State, card: Card) -> str | None:
    """Return a sentence on which card this one waits for, or None if it waits for none.

    If a card ahead needs a person, it names that card, however far ahead it is.
    """
    ahead = awaited(state, card.spec)
    if not (ahead and card.is_active):
        return None
    number = stuck_prerequisite(state, card)
    if not number:
        return f"It waits for card {', '.join(map(str, ahead))}."
    if state.cards[number].column == "review":
        return f"It waits for card {number}, which is in review. See: factory card {number}"
    free = f", or factory edit {card.id} --no-after" if number in ahead else ""
    if number in state.lost_ids:
        target = state.cards[number].spec.onto
        return (
            f"It waits for card {number}, whose commit is no longer on {target}. "
            f"See: factory card {number}{free}"
        )
    return f"It waits for card {number}, which was cancelled. Next: factory retry {number}{free}"


def stuck_prerequisite(state: State, card: Card) -> int | None:
    """Return the number of a card that this one waits for and only a person can move, or None."""
    ahead = prerequisites(state, card.spec)
    for number in ahead:
        if state.cards[number].column in ("review", "cancelled"):
            return number
    return next((number for number in ahead if number in state.lost_ids), None)


def require_no_cycle(state: State, number: int, spec: Spec) -> None:
    """Raise if the spec's `after` names an unknown card, or leads back to card `number`."""
    for other in spec.after:
        if other != number:
            state.card(other)
    if number in spec.after or number in prerequisites(state, spec):
        raise FactoryError(f"Card {number} would come after itself, in a cycle. Change `after`.")


def awaited(state: State, spec: Spec) -> list[int]:
    """Return the cards that this one comes after, and that are unfinished or have been lost."""
    return [n for n in spec.after if state.is_unfinished(n) or n in state.lost_ids]


def prerequisites(state: State, spec: Spec) -> list[int]:
    """Return all unfinished or lost cards that a spec waits for, directly or through others."""
    found = awaited(state, spec)
    seen = set(found)
    for number in found:
        further = awaited(state, state.cards[number].spec)
        found += [n for n in further if n not in seen]
        seen.update(further)
    return found
