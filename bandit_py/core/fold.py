"""Applies one event to the factory's state."""

from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN, Card
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.landed_targets import LandedTarget
from bandit_py.core.config.serf import Serf
from bandit_py.core.governor.arms import learn
from bandit_py.core.governor.rewards import fold_result, fold_revert, results
from bandit_py.core.ledger.fold import fold_ledger
from bandit_py.core.refiner.failure_signatures import ending_of
from bandit_py.core.refiner.state import fold_refiner
from bandit_py.core.schedule.backoff import extend_backoff
from bandit_py.core.state import DAY_HOURS, State, hour_of
from bandit_py.core.usage import Usage

AGENT_FAULTS = ("launch", "auth", "limit", "server")
KEPT_EXCHANGES = 10

T = TypeVar("T")


def fold(state: State, event: e.Event) -> None:
    """Changes `state` in place, since a copy per event would triple the time of a replay."""
    match event:
        case e.CardCreated():
            state.cards[event.card] = new_card(event)
            state.card_count = event.card
            state.open_ids.add(event.card)
            if origin := event.spec.origin:
                state.imports.setdefault(origin.source, []).append(event.card)
        case e.CardEvent():
            _fold_card_event(state, state.card(event.card), event)
        case e.SettingsChanged():
            state.settings = event.settings
            hooks = (f"{kind} {c}" for kind, each in event.settings.hooks.items() for c in each)
            state.hooks_since = {hook: state.hooks_since.get(hook, event.seq) for hook in hooks}
            state.files["config.json"] = event.blob
            state.files.pop("config.local.json", None)
            state.files.update({"config.local.json": event.local_blob} if event.local_blob else {})
        case e.FileChanged():
            _fold_file(state, event)
        case e.DaemonStarted():
            state.daemon, state.run_cards, state.has_stopped = event, set(), False
            state.nudged_at, state.escalations = event.time, 0
            state.pause = state.pause if state.pause and state.pause.by == "person" else None
        case e.ProjectMigrated():
            state.has_migrated = True
        case e.ChildSpawned() | e.FactoryAdopted() | e.ChildReported():
            state.family.fold(event, state.spent.cost_usd or 0)
        case e.DaemonStopped():
            state.has_stopped = True
        case e.RunPaused():
            state.pause = event
        case e.RunResumed():
            state.pause, state.nudged_at, state.escalations = None, event.time, 0
        case e.TargetChecked():
            known = state.targets[event.branch].unnamed
            unnamed = known if event.unnamed is None else event.unnamed
            state.targets[event.branch] = LandedTarget(heads=(event.tip,), unnamed=unnamed)
        case e.GuidanceGiven():
            state.guidance[event.seq] = event
        case e.GuidanceWithdrawn():
            state.guidance.pop(event.guidance, None)
        case e.LedgerEvent():
            fold_ledger(state.ledger, event)
        case e.RefinerEvent():
            for changed in fold_refiner(state.refiner, event):
                _fold_file(state, changed)
        case e.GovernorSeeded():
            for name, outcome, cost_usd in event.tries:
                learn(state.arms, name, 0, outcome, cost_usd)
        case e.ErrandStarted():
            state.errands[event.token] = event
        case e.ErrandEnded():
            _fold_errand(state, event)
    state.seq = event.seq


def _fold_errand(state: State, event: e.ErrandEnded) -> None:
    state.errands.pop(event.token, None)
    if turn := event.turn:
        _fold_spending(state, turn.usage, hour_of(event.time))
        if event.asked and turn.reply:
            exchanges = [*state.chats.get(turn.role, ()), (event.asked, turn.reply)]
            state.chats[turn.role] = exchanges[-KEPT_EXCHANGES:]


def _fold_file(state: State, event: e.FileChanged) -> None:
    if event.blob:
        state.files[event.path] = event.blob
    else:
        state.files.pop(event.path, None)
    _sort(state.edited_files, event.path, event.by == "person" and event.blob is not None)
    match event.path.split("/"):
        case ["serfs", name, "serf.md"] if event.serf:
            state.crew[name] = event.serf
        case ["serfs", name, "prompt.md"] if event.blob:
            state.crew.setdefault(name, Serf())
        case ["serfs", name, "prompt.md"]:
            state.crew.pop(name, None)


def _fold_card_event(state: State, card: Card, event: e.CardEvent) -> None:
    started = card.step
    parent = card.landing.stack.parent if card.landing.stack else None
    if isinstance(event, e.TurnEnded) and event.turn:
        _fold_spending(state, card.charge(event.turn), hour_of(event.time))
    is_lesson = isinstance(event, e.StepStarted | e.StepEnded)
    earlier = results(card) if is_lesson and state.arms else []
    if card.spec.lever and card.column == "backlog" and isinstance(event, e.StepStarted):
        state.ledger.draws = {}
    fold_card(card, event)
    if is_lesson and (state.arms or getattr(event, "draw", None)):
        fold_result(state.arms, card, event, earlier)
    _sort(state.open_ids, card.id, card.column in OPEN or card.step is not None)
    _sort(state.cancelled_ids, card.id, card.column == "cancelled")
    _sort(state.lost_ids, card.id, card.is_lost)
    match event:
        case e.StepStarted() if state.run.max_cards:
            state.run_cards.add(card.id)
        case e.CardHeld():
            state.escalations += event.escalated
        case e.CardLanded():
            state.escalations = 0
            if event.commit and not event.stays:
                state.tips[card.spec.onto] = event.commit
            if event.commit and event.commit in card.holders:
                target = state.targets.get(card.spec.onto, LandedTarget())
                state.targets[card.spec.onto] = target.after_landing(parent, event.commit)
            if event.commit and card.spec.lever in state.ledger.levers:
                state.ledger.land(card.id, str(card.spec.lever), event.commit, event.time)
            if card.spec.reverts_card and state.arms and card.spec.reverts not in state.reverted:
                fold_revert(state.arms, state.cards[card.spec.reverts_card], card.spec.reverts)
            if card.spec.reverts:
                state.reverted[card.spec.reverts] = card.id
    if isinstance(event, e.CardHeld | e.CardLanded):
        state.refiner.note(ending_of(card, state.settings))
    if started and started.seat:
        _fold_trouble(state, started.seat.label, started, event)


def _sort(members: set[T], member: T, belongs: bool) -> None:
    (members.add if belongs else members.discard)(member)


def _fold_spending(state: State, usage: Usage, hour: int) -> None:
    state.spent += usage
    if hour not in state.hourly:
        state.hourly = {h: spent for h, spent in state.hourly.items() if h > hour - DAY_HOURS}
    state.hourly[hour] = state.hourly.get(hour, Usage()) + usage


def _fold_trouble(state: State, label: str, started: e.StepStarted, event: e.CardEvent) -> None:
    trouble = state.backoffs.get(label)
    if isinstance(event, e.StepFailed) and event.fault.kind in AGENT_FAULTS:
        state.backoffs[label] = extend_backoff(trouble, event.fault, started.time, event.time)
    elif isinstance(event, e.TurnFinished) and trouble and started.time >= trouble.at:
        del state.backoffs[label]
