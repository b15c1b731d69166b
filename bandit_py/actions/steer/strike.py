"""Removes tests that the examiner wrote for a card."""

from collections.abc import Sequence

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError, suggest


def strike(factory: Factory, number: int, paths: Sequence[str]) -> tuple[str, ...]:
    """Remove the examiner's tests at `paths` from a card in review, and return their paths.

    With no paths, all of them are removed.
    """
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        known = [test.path for test in card.attempt.exam or ()]
        if card.column != "review" or not (known and card.attempt.work_turn):
            raise RefusedError(f"Card {number} is not in review with tests of the examiner's.")
        if unknown := next((path for path in paths if path not in known), None):
            raise FactoryError(f"The examiner wrote no '{unknown}'. {suggest(unknown, known)}")
        struck = tuple(paths or known)
        transaction.append(e.ExamStruck(card=number, paths=struck))
        return struck
