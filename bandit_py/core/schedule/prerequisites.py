"""Cards that come after other cards."""

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State


def is_ready(state: State, card: Card) -> bool:
    return not _awaited(state, card.spec)


def after_scaffold(state: State, spec: Spec) -> Spec:
    """Until an empty project has its scaffold, its checks cannot run for any other card."""
    first = [c.id for c in state.open_cards() if c.spec.scaffolds and c.spec.onto == spec.onto]
    is_free = spec.after or spec.outputs or spec.reverts or not first
    return spec if is_free else spec.model_copy(update={"after": tuple(first)})


def is_in_run(state: State, card: Card) -> bool:
    """A card that `--only` or `--max-cards` leaves out must not stand in the others' way."""
    run = state.run
    is_full = run.max_cards and len(state.run_cards) >= run.max_cards
    chosen = state.run_cards if is_full else run.only
    return card.is_active and (not chosen or card.id in chosen)


def is_for_child(state: State, card: Card) -> bool:
    is_free = card.mirror is not None or not state.pause
    return bool(card.spec.to) and is_free and is_in_run(state, card) and is_ready(state, card)


def is_with_child(state: State, card: Card) -> bool:
    """A child can move it, so `--drain` waits."""
    return is_for_child(state, card) and not state.family.children[str(card.spec.to)].report.problem


def why_behind(state: State, card: Card) -> str | None:
    """Names the stuck card, however far ahead that is."""
    ahead = _awaited(state, card.spec)
    if not (ahead and card.is_active):
        return None
    if not (number := stuck_ahead(state, card)):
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


def stuck_ahead(state: State, card: Card) -> int | None:
    """A card that this one comes after, and that only a person can move."""
    ahead = _prerequisites(state, card.spec)
    stuck = (n for n in ahead if state.cards[n].column in ("review", "cancelled"))
    return next(stuck, None) or next((n for n in ahead if n in state.lost_ids), None)


def require_no_cycle(state: State, number: int, spec: Spec) -> None:
    for other in spec.after:
        if other != number:
            state.card(other)
    if number in spec.after or number in _prerequisites(state, spec):
        raise FactoryError(f"Card {number} would come after itself, in a cycle. Change `after`.")


def _awaited(state: State, spec: Spec) -> list[int]:
    """Return the cards that this one comes after, and that are unfinished or have been lost."""
    return [n for n in spec.after if state.is_unfinished(n) or n in state.lost_ids]


def _prerequisites(state: State, spec: Spec) -> list[int]:
    """The unfinished ones, near and far."""
    found = _awaited(state, spec)
    seen = set(found)
    for number in found:
        further = _awaited(state, state.cards[number].spec)
        found += [n for n in further if n not in seen]
        seen.update(further)
    return found
