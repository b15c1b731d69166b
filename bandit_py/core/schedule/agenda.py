"""Applies the limits to what the dialogue and the landing queues ask for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.dialogue import next_step
from bandit_py.core.cards.landing_queue import next_landing
from bandit_py.core.cards.moves import Land, Start, Stop, hold_for_repair
from bandit_py.core.describe.events import describe_pause, tell_deferral
from bandit_py.core.ledger.schedule import alarms, by_draws
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.schedule.budgets import card_overrun, project_overrun
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready
from bandit_py.core.schedule.step_limiter import StepLimiter
from bandit_py.core.state import State


@dataclass
class Agenda:
    events: list[e.Event] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    waits: dict[str, Backoff] = field(default_factory=dict)  # Pauses that end by themselves.
    halts: set[str] = field(default_factory=set)  # Those that take a person, or another day.


def schedule(state: State, now: float) -> Agenda:
    cards = [card for card in state.open_cards() if card.is_active or card.step]
    if 0 < state.settings.pause_after_escalations <= state.escalations and not state.pause:
        reason = f"{state.escalations} cards in a row went to review unfinished"
        return Agenda(events=[e.RunPaused(reason=reason, by="factory")])
    if alarmed := list(alarms(state.ledger, cards)):
        return Agenda(events=alarmed)
    agenda, traffic = Agenda(), StepLimiter(state, cards, now)
    overrun = project_overrun(state, cards, now)
    for card in cards:
        is_spending = card.step and card.step.role
        is_over = is_spending and (overrun or card_overrun(card, state.settings))
        if card.step and (is_over or not card.running.is_wanted):
            agenda.stops.append(Stop(card.step.token))
    for move in _moves(state, cards):
        if isinstance(move, Stop):
            agenda.stops.append(move)
        elif isinstance(move, e.Event):
            agenda.events.append(move)
        elif move.role and (spent := card_overrun(state.cards[move.card], state.settings)):
            agenda.events.append(hold_for_repair(state.cards[move.card], spent))
        elif halt := _halt(state, move, overrun):
            agenda.halts.add(halt)
        elif blocker := traffic.blocker(move):
            agenda.waits[blocker[0]] = blocker[1]
        elif traffic.admit(move):
            agenda.starts.append(move)
    return agenda


def _moves(state: State, cards: list[Card]) -> Iterator[Start | Stop | e.CardEvent]:
    """Landings first, then cards under way, then new ones: finishing beats starting."""
    queues: dict[str, list[Card]] = defaultdict(list)
    steps: list[Start] = []
    movable = sorted((card for card in cards if _may_move(state, card)), key=_urgency)
    for card in by_draws(state.ledger, movable):
        move = next_step(card, state.settings, state.crew)
        if isinstance(move, Land):
            queues[card.spec.onto if state.settings.land == "merge" else card.branch].append(card)
        elif card.step is None and isinstance(move, Start):
            steps.append(move)
        elif card.step is None and isinstance(move, e.CardEvent):
            yield move
    for target, queue in queues.items():
        # A revert goes first, since a pause or a broken project may hold up all the others.
        queue.sort(key=lambda card: (not card.spec.reverts, card.dialogue.last_event.seq))
        yield from next_landing(queue, state.tips.get(target))
    yield from steps


def _may_move(state: State, card: Card) -> bool:
    if card.spec.to:
        return False
    is_overtaken = card.step is not None and not card.running.is_wanted
    return is_in_run(state, card) and not is_overtaken and is_ready(state, card)


def _urgency(card: Card) -> tuple[int, ...]:
    # A card that keeps failing goes last, so that it cannot pose as a broken agent.
    failing = max(len(card.counters.failures) - 1, 0)
    return failing, card.column == "backlog", -card.spec.priority, card.id


def _halt(state: State, start: Start, overrun: str | None) -> str | None:
    # Whoever pauses the factory to undo a card must be able to undo it.
    if state.pause and not state.cards[start.card].spec.reverts:
        return describe_pause(state.pause)
    if start.step == "land" and (deferral := state.cards[start.card].landing.deferral):
        return f"Card {start.card}: {tell_deferral(deferral)}"
    return overrun if start.role else None
