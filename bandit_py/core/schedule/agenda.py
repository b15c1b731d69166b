"""Decides what the daemon does next, by applying limits and budgets to what the cards need."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from bandit_py.core import events as e
from bandit_py.core.cards.batches import Sharing, with_rest_of_batch
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.landing_queue import next_landing
from bandit_py.core.cards.moves import Land, Start, Stop, hold_for_repair
from bandit_py.core.cards.returns import SendBack, place_in_queue, send_back
from bandit_py.core.describe.project_events import describe_pause
from bandit_py.core.describe.step_events import describe_deferral
from bandit_py.core.ledger.schedule import freeze_events, order_by_draws
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.schedule.budgets import card_overrun, project_overrun
from bandit_py.core.schedule.collisions import card_to_wait_for, merging_cards
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready
from bandit_py.core.schedule.step_limiter import StepLimiter
from bandit_py.core.schedule.work_ahead import is_moving_ahead, next_move
from bandit_py.core.state import State


@dataclass
class Agenda:
    """What the daemon is to append, start and stop now, and what holds up the rest."""

    events: list[e.Event] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    waits: dict[str, Backoff] = field(default_factory=dict)  # Pauses that end by themselves.
    halts: set[str] = field(default_factory=set)  # Those that take a person, or another day.


def schedule(state: State, now: float) -> Agenda:
    """Return what the daemon should do at the time `now`. The state is not changed."""
    cards = [card for card in state.open_cards() if card.is_active or card.step]
    if 0 < state.settings.pause_after_escalations <= state.escalations and not state.pause:
        reason = f"{state.escalations} cards in a row went to review unfinished"
        return Agenda(events=[e.RunPaused(reason=reason, by="factory")])
    if alarmed := list(freeze_events(state.ledger, cards)):
        return Agenda(events=alarmed)
    limiter = StepLimiter(state, cards, now)
    overrun = project_overrun(state, cards, now)
    agenda = Agenda(stops=list(_stops(state, cards, overrun)))
    for move in _moves(state, cards):
        if isinstance(move, Stop):
            agenda.stops.append(move)
        elif isinstance(move, e.Event):
            agenda.events.append(move)
        elif move.role and (spent := card_overrun(state.cards[move.card], state.settings)):
            agenda.events.append(
                hold_for_repair(state.cards[move.card], spent, code="budget_spent")
            )
        elif halt := _halt_reason(state, move, overrun):
            agenda.halts.add(halt)
        elif blocker := limiter.blocker(move):
            source, backoff = blocker
            agenda.waits[source] = backoff
        elif limiter.admit(move):
            agenda.starts += with_rest_of_batch(move)
    return agenda


def _stops(state: State, cards: list[Card], overrun: str | None) -> Iterator[Stop]:
    """Yield a stop for each running step that is not wanted, and for each turn over a budget."""
    for card in cards:
        if card.step is None:
            continue
        is_over = card.step.role and (overrun or card_overrun(card, state.settings))
        if is_over or not card.running.is_wanted:
            yield Stop(card.step.token)


def _moves(state: State, cards: list[Card]) -> Iterator[Start | Stop | e.CardEvent]:
    """Yield what the cards need next, before any limit is applied.

    Landings come first, then cards under way, then new ones, since finishing beats starting.
    """
    queues: dict[str, list[Card]] = defaultdict(list)
    steps: list[Start] = []
    movable = sorted((card for card in cards if _may_move(state, card)), key=_urgency)
    merging = merging_cards(state, cards)
    for card in order_by_draws(state.ledger, movable):
        move = next_move(state, card)
        if isinstance(move, Land | Start) and card_to_wait_for(card, merging):
            continue
        if isinstance(move, Land):
            target = card.spec.onto if state.settings.land == "merge" else card.branch
            queues[target].append(card)
        elif card.step is None and isinstance(move, Start):
            steps.append(move)
        elif card.step is None and isinstance(move, e.CardEvent):
            yield move
    for target, queue in queues.items():
        expects_more = sum(card.spec.onto == target for card in movable) > len(queue)
        sharing = Sharing(is_allowed=not state.run.max_cards, expects_more=expects_more)
        for landing in next_landing(_in_landing_order(queue), state.tips.get(target), sharing):
            yield send_back(state, landing) if isinstance(landing, SendBack) else landing
    yield from steps


def _in_landing_order(queue: list[Card]) -> list[Card]:
    """Return the cards in the order in which they first became ready, but mends first.

    A pause or a broken project may hold up all the others. A card that came back takes its place
    again only between two landings, since the target is about to move.
    """
    if any(card.is_landing for card in queue):
        queue = [card for card in queue if card.landing.stack or not card.counters.came_back]
    return sorted(queue, key=lambda card: (not card.spec.may_mend_project, place_in_queue(card)))


def _may_move(state: State, card: Card) -> bool:
    """Tell whether this daemon may give the card its next step.

    It may not if a child factory has the card, the run leaves it out, an unwanted step of it is
    still running, or it waits for another card.
    """
    if card.spec.to:
        return False
    is_overtaken = card.step is not None and not card.running.is_wanted
    if is_overtaken or not is_in_run(state, card):
        return False
    return is_ready(state, card) or is_moving_ahead(state, card)


def _urgency(card: Card) -> tuple[int, ...]:
    """Return a sort key: cards under way before new ones, then by priority, then by number.

    A card for a red target goes before both.
    Within a priority, cards that came back from the landing queue go first, in its order.
    """
    # A card that keeps failing goes last, so that it cannot pose as a broken agent.
    failing = max(len(card.counters.failures) - 1, 0)
    order = (0, place_in_queue(card)) if card.counters.came_back else (1, card.id)
    return (
        failing,
        not card.spec.mends_target,
        card.column == "backlog",
        -card.spec.priority,
        *order,
    )


def _halt_reason(state: State, start: Start, overrun: str | None) -> str | None:
    """Return why a step may not start (a pause, the user's git operation, a budget), or None."""
    # Whoever pauses the factory to undo a card must be able to undo it.
    if state.pause and not state.cards[start.card].spec.reverts:
        return describe_pause(state.pause)
    if start.step == "land" and (deferral := state.cards[start.card].landing.deferral):
        return f"Card {start.card}: {describe_deferral(deferral)}"
    return overrun if start.role else None
