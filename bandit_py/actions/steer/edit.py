"""Changes what a card says, and its place in the queue."""

from collections.abc import Mapping

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.checks_in_criteria import adopt_checks
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import RefusedError
from bandit_py.core.schedule.prerequisites import require_no_cycle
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


def amended(card: Card, changes: Mapping[str, object]) -> Spec:
    spec = card.spec.amended(**changes)
    require_commands(check for check in spec.checks if check not in card.spec.checks)
    return adopt_checks(spec, [text for text in spec.accept if text not in card.spec.accept])


def unless_landing(card: Card) -> Card:
    if card.is_landing:
        raise RefusedError(f"Card {card.id} is landing at this moment. See: factory card {card.id}")
    return card


def _edit(factory: Factory, state: State, card: Card, changes: Mapping[str, object]) -> bool:
    if unless_landing(card).column == "done":
        raise RefusedError(f"Card {card.id} has landed. To reopen it: factory retry {card.id}")
    spec = amended(card, changes)
    require_no_cycle(state, card.id, spec)
    if is_changed := spec != card.spec:
        factory.store.append(e.CardEdited(card=card.id, spec=spec))
    return is_changed
