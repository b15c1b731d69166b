"""Makes cards that conflict in the same files merge and land one at a time.

A card only ever waits for one with an earlier place in the landing queue, which can itself move.
So the waits form no cycle.
"""

from collections.abc import Collection, Iterable

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.returns import card_in_conflict, place_in_queue, would_change
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready
from bandit_py.core.schedule.work_ahead import next_move
from bandit_py.core.state import State

# After this many conflicts, even a card that has had none may not land past it in those files.
# Most cards that share a file do not share lines, so one conflict does not hold them up.
CONFLICTS_BEFORE_RESERVING = 2


def merging_cards(state: State, cards: Iterable[Card]) -> list[Card]:
    """Return the cards that came back with a conflict and that others wait for, in their order."""
    if state.settings.land != "merge":
        return []  # Only there does one card's landing move the next one's target.
    merging = (card for card in cards if _conflicts(card) and _is_on_its_way(state, card))
    return sorted(merging, key=place_in_queue)


def card_to_wait_for(card: Card, merging: list[Card]) -> Card | None:
    """Return the first of the `merging` cards that must land before this one merges or lands.

    Work that has begun is never interrupted, and a card that may mend the project never waits.
    """
    if card.step or card.spec.may_mend_project:
        return None
    if not (isinstance(card.dialogue.last_event, e.CardReturned) or card.landing.stack):
        return None
    place = place_in_queue(card)
    earlier = (each for each in merging if place_in_queue(each) < place)
    return next((each for each in earlier if _collides(card, each)), None)


def describe_collision(state: State, card: Card) -> str | None:
    """Return a sentence on the card that this one waits for because they collide, or None."""
    if not (card.is_active and (card.counters.came_back or card.landing.stack)):
        return None
    if state.settings.land != "merge":
        return None
    cards = [each for each in state.open_cards() if each.spec.onto == card.spec.onto]
    ahead = (each for each in cards if place_in_queue(each) < place_in_queue(card))
    other = card_to_wait_for(card, merging_cards(state, cards)) or card_in_conflict(card, ahead)
    if other:
        return f"It waits for card {other.id}, which changes the same files and goes first."
    return None


def _collides(card: Card, earlier: Card) -> bool:
    """Tell whether the card would undo the merge of the `earlier` one, or the other way round."""
    if card.spec.onto != earlier.spec.onto:
        return False
    files = _conflicting_files(earlier)
    if not set(files).isdisjoint(_conflicting_files(card)):
        return True
    return len(_conflicts(earlier)) >= CONFLICTS_BEFORE_RESERVING and would_change(card, files)


def _is_on_its_way(state: State, card: Card) -> bool:
    """Tell whether a card that came back is heading straight for its landing.

    It is not if it is held, left out of the run or waits for a prerequisite, if its last step has
    failed or timed out, or if its merge needs a second round.
    """
    if not (is_in_run(state, card) and is_ready(state, card)) or card.counters.failures:
        return False
    since = card.counters.came_back[-1].seq
    rounds = sum(turn.step == "work" and turn.seq > since for turn in card.history(e.TurnFinished))
    move = next_move(state, card)
    needs_round = isinstance(move, Start) and move.step == "work"
    return rounds + needs_round <= 1


def _conflicts(card: Card) -> list[e.CardReturned]:
    """Return the card's returns that were for a conflict."""
    return [each for each in card.counters.came_back if each.conflicts]


def _conflicting_files(card: Card) -> Collection[str]:
    """Return each file in which the card has had a conflict."""
    return {path for each in card.counters.came_back for path in each.conflicts}
