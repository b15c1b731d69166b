"""Says what the cards that landed ahead of a card were for, so that its actor undoes none."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.commit_message import actors_words
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line

MAX_CARDS = 50
MAX_CHARACTERS = 2_000


def landed_since(state: State, card: Card) -> dict[str, str]:
    """Return a description of the cards that landed since this one was added, by their commits.

    A long log is not read whole: of the cards that are not loaded, only its neighbours count.
    """
    if card.attempt.work is None:
        return {}
    neighbours = range(max(card.id - MAX_CARDS, 1), min(card.id + MAX_CARDS, state.card_count) + 1)
    others = (state.cards[number] for number in {*state.cards, *neighbours})
    later = [each for each in others if each.holders and each.events[-1].seq > card.events[0].seq]
    later.sort(key=lambda other: other.events[-1].seq)
    return {
        commit: _describe(other)
        for other in later[-MAX_CARDS:]
        for commit in filter(None, other.holders.values())
    }


def _before_landing(card: Card) -> Card:
    """Return the card without its latest landing, which ends what its actor's words apply to."""
    landed = max((event.seq for event in card.history(e.CardLanded)), default=0)
    return replace(card, events=[event for event in card.events if event.seq < landed])


def _describe(card: Card) -> str:
    """Return the card's title, its criteria and its actor's summary."""
    lines = [f"Card {card.id}: {one_line(card.spec.title)}"]
    lines += [f"  Criterion: {one_line(criterion)}" for criterion in card.spec.accept]
    if summary := actors_words(_before_landing(card))[1]:
        lines.append(f"  Its actor said: {one_line(summary, MAX_CHARACTERS)}")
    return clip("\n".join(lines), MAX_CHARACTERS)
