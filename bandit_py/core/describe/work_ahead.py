"""Sentences on cards that are worked ahead, and on the cards that they wait for."""

from bandit_py.core.cards.card import Card
from bandit_py.core.schedule import work_ahead
from bandit_py.core.schedule.prerequisites import awaited, describe_prerequisite
from bandit_py.core.state import State
from bandit_py.core.text import count, list_some


def describe_wait(state: State, card: Card) -> str | None:
    """Return which card this one waits for and how far ahead it has got, or None for no wait."""
    wait = describe_prerequisite(state, card)
    if not wait or work_ahead.is_moving_ahead(state, card):
        return None
    if conflict := work_ahead.conflict_ahead(state, card):
        return f"It cannot start early, since {conflict}. {wait}"
    if not (card.attempt.work and card.attempt.work.built_on):
        return wait
    if work_ahead.next_move(state, card) is None:
        return f"It started early, and has passed. {wait}"
    return f"It started early, and its work is kept. {wait}"


def describe_place_in_chain(state: State, card: Card) -> list[str]:
    """Return sentences on the unlanded work under an open card, and the cards behind a held one."""
    sentences = []
    earlier = awaited(state, card.spec)
    is_held_ahead = card.hold and card.attempt.work and card.attempt.work.built_on
    if earlier and (is_held_ahead or work_ahead.is_moving_ahead(state, card)):
        names = list_some([f"card {number}" for number in earlier])
        sentences.append(f"It builds on work that has not landed, and lands only after {names}.")
    if is_held_ahead and work_ahead.is_outdated(state, card):
        sentences.append("The work under it has changed, so it is checked again before it lands.")
    if card.hold and state.settings.work_ahead and (behind := work_ahead.cards_behind(state, card)):
        verb = "waits" if len(behind) == 1 else "wait"
        numbers = list_some([f"#{each.id}" for each in behind])
        sentences.append(f"{count(len(behind), 'card')} {verb} behind it ({numbers}).")
    return sentences
