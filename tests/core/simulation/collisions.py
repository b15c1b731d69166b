"""What must hold for cards that come back from the landing queue. See `invariants.py`."""

from bandit_py.core import events as e
from bandit_py.core.attempts.history import split_by_present_attempt
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.schedule.collisions import card_to_wait_for, merging_cards
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready


def each_free_return_follows_a_landing_of_its_own(world, event):
    if isinstance(event, e.CardReturned):
        card = world.state.cards[event.card]
        own = split_by_present_attempt(card)[card.attempts.number]
        since = max((each.seq for each in own if isinstance(each, e.CardReturned)), default=0)
        landed = [each.card for each in world.log[since:] if isinstance(each, e.CardLanded)]
        targets = [world.state.cards[number].spec.onto for number in landed]
        assert not event.is_free or card.spec.onto in targets
        used = card.counters.returns
        yield
        assert card.counters.returns == used + (not event.is_free)


def a_card_that_came_back_keeps_its_place(world, event):
    yield
    if isinstance(event, e.CardReturned):
        assert {each.place for each in world.state.cards[event.card].counters.came_back} == {
            event.place
        }


def a_card_waits_only_for_one_that_can_move_and_says_so(world, event):
    yield
    if isinstance(event, e.StepEnded | e.CardReturned | e.CardHeld | e.DaemonStarted):
        state = world.state
        merging = merging_cards(state, state.open_cards())
        for card in state.open_cards() if merging else ():
            chain = [card.id]
            while other := card_to_wait_for(state.cards[chain[-1]], merging):
                assert other.id not in chain
                assert is_in_run(state, other)
                assert is_ready(state, other)
                chain.append(other.id)
            if len(chain) > 1 and card.is_active and is_ready(state, card):
                assert f"waits for card {chain[1]}," in full_reason(state, card)


INVARIANTS = (
    each_free_return_follows_a_landing_of_its_own,
    a_card_that_came_back_keeps_its_place,
    a_card_waits_only_for_one_that_can_move_and_says_so,
)
