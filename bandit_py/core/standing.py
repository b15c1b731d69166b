"""Why a card, or the whole board, stands where it does."""

from bandit_py.core.budgets import project_overrun
from bandit_py.core.card import Card
from bandit_py.core.order import why_behind
from bandit_py.core.state import State
from bandit_py.core.story import reason, tell_pause, tell_wait
from bandit_py.core.traffic import source_of


def full_reason(state: State, card: Card) -> str | None:
    """`reason`, and what only other cards can tell."""
    if undoer := undoer_of(state, card):
        return f"It was reverted by card {undoer}."
    child = state.family.children.get(card.spec.to or "") if card.is_active else None
    if child and (problem := child.report.problem):
        return f"It waits for the child factory {card.spec.to}. {problem}"
    return why_behind(state, card) or reason(card)


def undoer_of(state: State, card: Card) -> int | None:
    """The card that reverted this one, unless that was reverted in its turn."""
    number = state.reverted.get(card.commit or "")
    return None if number and undoer_of(state, state.cards[number]) else number


def obstacles(state: State, now: float) -> list[str]:
    cards = state.open_cards()
    met = [(source_of(card.trouble), card.trouble) for card in cards if card.trouble]
    troubles = state.troubles | dict(met)
    lines = [tell_pause(state.pause) if state.pause else None, project_overrun(state, cards, now)]
    frozen = ((name, bet.frozen) for name, bet in state.ledger.bets.items() if bet.frozen)
    lines += [f"The lever {name} is frozen: {why}. See: factory confidence" for name, why in frozen]
    if any(card.is_active for card in cards):
        lines += [tell_wait(name, trouble) for name, trouble in troubles.items()]
    lines += dict.fromkeys(card.relayed.waits for card in cards if card.relayed)
    return list(filter(None, lines))
