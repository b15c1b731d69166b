"""What a person's own use of git makes happen."""

from bandit_py.core import events as e
from bandit_py.core.cards.landing_queue import deferred_cards
from tests.core.simulation.happenings import happens


@happens(4)
def operation_ends(world):
    world.append(*(e.LandingResumed(card=card.id) for card in deferred_cards(world.state)))


@happens(2)
def target_is_rewritten(world):
    if landed := [card for card in world.state.cards.values() if card.holders]:
        card = world.pick(*landed)
        commit = world.pick(*card.holders)
        tip = world.tips[card.spec.onto] = world.name()
        found = e.CommitFound(card=card.id, commit=commit, holder=tip)
        news = world.pick(found, e.CommitLost(card=card.id, commit=commit))
        world.append(news, e.TargetChecked(branch=card.spec.onto, tip=tip))
