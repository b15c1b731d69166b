"""A person's decisions about a card."""

from collections.abc import Mapping, Sequence

from bandit_py.actions.editing import amended, unless_landing
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.errors import FactoryError, RefusedError, suggest
from bandit_py.core.skills import answer, is_asking
from bandit_py.core.spec import MAX_CARD_CHARACTERS
from bandit_py.core.text import storable
from bandit_py.system.commits import trees


def approve(factory: Factory, number: int) -> str:
    """Says what was approved: a skill, the plan or the work."""
    with factory.session(number) as state:
        card = state.card(number)
        if card.column != "review":
            raise RefusedError(f"Card {number} is in {card.column}, and waits for no approval.")
        if card.mirror and card.hold:
            raise RefusedError(f"Card {number} is decided in its child: {card.hold.command}")
        if card.call and is_asking(card):
            factory.store.append(grant := answer(card.call))
            return f"The {grant.role} of card {number} gets the skill {grant.name}."
        if card.worked is None and any(turn.step in ("plan", "consult") for turn in card.talk):
            factory.store.append(e.CardApproved(card=number))
            return f"Approved the plan of card {number}. The work starts next."
        head = factory.git.tip(card.branch) or (card.work.head if card.work else "")
        if card.work is None or _is_blocked_with_nothing_done(factory, card, head):
            raise RefusedError(f"Card {number} has no work to approve. Run: factory retry {number}")
        if head == card.work.head and card.gate and card.gate.cause and not card.gate.waivable:
            raise RefusedError(
                f"Card {number} is red: {card.gate.cause}. Approval never waives that. "
                f'Run `factory retry {number} "NOTE"`, with --check if the check is wrong.'
            )
        factory.store.append(e.CardApproved(card=number, head=head))
        return f"Approved card {number}. It lands on {card.spec.onto} if it is green there."


def _is_blocked_with_nothing_done(factory: Factory, card: Card, head: str) -> bool:
    if not (card.work and card.worked and card.worked.said.blocked) or card.spec.origin:
        return False
    return len(set(trees(factory.git, card.work.base, head))) == 1


def retry(factory: Factory, number: int, note: str | None, changes: Mapping[str, object]) -> Card:
    note = storable(note or "") or None
    if note and len(note) > MAX_CARD_CHARACTERS:
        raise FactoryError(f"The note is over {MAX_CARD_CHARACTERS:,} characters. Shorten it.")
    with factory.session(number) as state:
        card = unless_landing(state.card(number))
        if card.is_active and not (note or changes):
            raise RefusedError(f"Card {number} is in {card.column} already, and needs no retry.")
        spec = amended(card, changes)
        edits = [e.CardEdited(card=number, spec=spec)] if spec != card.spec else []
        factory.store.append(*edits, e.CardRetried(card=number, note=note))
        return card


def cancel(factory: Factory, number: int) -> Card:
    with factory.session(number) as state:
        card = unless_landing(state.card(number))
        if card.column == "done":
            raise RefusedError(f"Card {number} has landed, so it cannot be cancelled.")
        if card.column != "cancelled":
            factory.store.append(e.CardCancelled(card=number))
        return card


def strike(factory: Factory, number: int, paths: Sequence[str]) -> tuple[str, ...]:
    """With no paths, all of the examiner's tests go."""
    with factory.session(number) as state:
        card = state.card(number)
        known = [test.path for test in card.exam or ()]
        if card.column != "review" or not (known and card.worked):
            raise RefusedError(f"Card {number} is not in review with tests of the examiner's.")
        if unknown := next((path for path in paths if path not in known), None):
            raise FactoryError(f"The examiner wrote no '{unknown}'. {suggest(unknown, known)}")
        factory.store.append(e.ExamStruck(card=number, paths=(struck := tuple(paths or known))))
        return struck
