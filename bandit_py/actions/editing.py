"""Changes what a card says, and its place in the queue."""

from collections.abc import Mapping

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.criteria import adopt_checks
from bandit_py.core.errors import RefusedError
from bandit_py.core.order import require_no_cycle
from bandit_py.core.state import State


def edit_card(factory: Factory, number: int, changes: Mapping[str, object]) -> bool:
    """False if the card said all that already."""
    with factory.session(number) as state:
        return _edit(factory, state, state.card(number), changes)


def reprioritise(factory: Factory, number: int, by: int) -> int:
    """The new priority."""
    with factory.session(number) as state:
        card = state.card(number)
        _edit(factory, state, card, {"priority": card.spec.priority + by})
        return card.spec.priority


def _edit(factory: Factory, state: State, card: Card, changes: Mapping[str, object]) -> bool:
    if card.column == "done" or (card.step and card.step.step == "land"):
        when = "has landed" if card.column == "done" else "is landing at this moment"
        raise RefusedError(f"Card {card.id} {when}. To reopen it: factory retry {card.id}")
    spec = card.spec.amended(**changes)
    spec = adopt_checks(spec, [text for text in spec.accept if text not in card.spec.accept])
    require_no_cycle(state, card.id, spec)
    if is_changed := spec != card.spec:
        factory.store.append(e.CardEdited(card=card.id, spec=spec))
    return is_changed
