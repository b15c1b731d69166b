"""Applies one event to the factory's state."""

from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.landed_targets import LandedTarget
from bandit_py.core.config.serf import Serf
from bandit_py.core.governor.arms import record_try
from bandit_py.core.governor.rewards import fold_result, fold_revert, round_results
from bandit_py.core.ledger.fold import fold_ledger
from bandit_py.core.refiner.failure_signatures import ending_of
from bandit_py.core.refiner.feedback import feedback_of
from bandit_py.core.refiner.state import fold_refiner
from bandit_py.core.schedule.backoff import extend_backoff
from bandit_py.core.sources.state import SourceState, fold_sources, fold_trigger
from bandit_py.core.state import DAY_HOURS, State, hour_of
from bandit_py.core.usage import Usage

AGENT_FAULTS = ("launch", "auth", "limit", "server")
KEPT_EXCHANGES = 50  # For one role, over all cards.

T = TypeVar("T")


def fold(state: State, event: e.Event) -> None:
    """Apply one event to `state` in place. A copy per event would triple the time of a replay."""
    match event:
        case e.CardCreated():
            _add_card(state, event)
        case e.CardEvent():
            _fold_card_event(state, state.card(event.card), event)
        case e.SettingsChanged():
            _fold_settings(state, event)
        case e.FileChanged():
            _fold_file(state, event)
        case e.DaemonStarted():
            _begin_run(state, event)
        case e.ProjectMigrated():
            state.has_migrated = True
        case e.ChildSpawned() | e.FactoryAdopted() | e.ChildReported():
            state.family.fold(event, state.spent.cost_usd or 0)
        case e.DaemonStopped():
            state.has_stopped = True
        case e.RunPaused():
            state.pause = event
        case e.RunResumed():
            state.pause = None
            state.resumed_at = event.time
            state.escalations = 0
        case e.TargetChecked():
            known = state.targets[event.branch].unnamed
            unnamed = known if event.unnamed is None else event.unnamed
            state.targets[event.branch] = LandedTarget(heads=(event.tip,), unnamed=unnamed)
            state.lasting.fold_move(event.branch, event.tip, event.seq)
        case e.LastingChecked():
            state.lasting.fold_result(event)
        case e.TargetTested():
            state.sources.setdefault(event.source, SourceState()).tested = event
        case e.IssueSkipped():
            state.issues.skipped.setdefault(event.source, {})[event.number] = event.labelling
        case e.IssuesPostponed():
            state.issues.postponed = event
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
                record_try(state.arms, name, 0, outcome, cost_usd)
        case e.ErrandStarted():
            state.errands[event.token] = event
        case e.ErrandEnded():
            _fold_errand(state, event)
    state.seq = event.seq


def _add_card(state: State, event: e.CardCreated) -> None:
    """Add a new card to the state, and to the list of the phase document that it came from."""
    state.cards[event.card] = new_card(event)
    state.card_count = event.card
    state.open_ids.add(event.card)
    state.refiner.add_feedback(feedback_of(state.cards[event.card], event))
    fold_trigger(state.sources, event)
    state.issues.fold_card_event(event.spec, event, state.settings)
    if origin := event.spec.origin:
        state.imports.setdefault(origin.source, []).append(event.card)


def _fold_settings(state: State, event: e.SettingsChanged) -> None:
    """Take new settings and their files, and remember since when each hook has been set."""
    state.settings = event.settings
    fold_sources(state.sources, event)
    hooks = [
        f"{kind} {command}"
        for kind, commands in event.settings.hooks.items()
        for command in commands
    ]
    state.hooks_since = {hook: state.hooks_since.get(hook, event.seq) for hook in hooks}
    state.files["config.json"] = event.blob
    state.files.pop("config.local.json", None)
    if event.local_blob:
        state.files["config.local.json"] = event.local_blob


def _begin_run(state: State, event: e.DaemonStarted) -> None:
    """Reset what is counted for each run of the daemon. Only a person's pause stays in force."""
    state.daemon = event
    state.run_cards = set()
    state.has_stopped = False
    state.resumed_at = event.time
    state.escalations = 0
    if state.pause and state.pause.by != "person":
        state.pause = None


def _fold_errand(state: State, event: e.ErrandEnded) -> None:
    """End an errand, count what it spent, and keep its question and reply for later chats."""
    state.errands.pop(event.token, None)
    if turn := event.turn:
        _fold_spending(state, turn.usage, hour_of(event.time))
        if event.asked and turn.reply:
            exchanges = [*state.chats.get(turn.role, ()), (event.about, event.asked, turn.reply)]
            state.chats[turn.role] = exchanges[-KEPT_EXCHANGES:]


def _fold_file(state: State, event: e.FileChanged) -> None:
    """Record a file's new content or its deletion, and update the serf that it defines."""
    if event.blob:
        state.files[event.path] = event.blob
    else:
        state.files.pop(event.path, None)
    _set_membership(state.edited_files, event.path, event.by == "person" and event.blob is not None)
    match event.path.split("/"):
        case ["serfs", name, "serf.md"] if event.serf:
            state.crew[name] = event.serf
        case ["serfs", name, "prompt.md"] if event.blob:
            state.crew.setdefault(name, Serf())
        case ["serfs", name, "prompt.md"]:
            state.crew.pop(name, None)


def _fold_card_event(state: State, card: Card, event: e.CardEvent) -> None:
    """Apply an event to its card, and update all that the state counts across cards."""
    started = card.step
    parent = card.landing.stack.parent if card.landing.stack else None
    if isinstance(event, e.TurnEnded) and event.turn:
        _fold_spending(state, card.charge(event.turn), hour_of(event.time))
    if card.spec.lever and card.column == "backlog" and isinstance(event, e.StepStarted):
        state.ledger.draws = {}
    _fold_card_and_arms(state, card, event)
    _set_membership(state.open_ids, card.id, card.column in OPEN_COLUMNS or card.step is not None)
    _set_membership(state.cancelled_ids, card.id, card.column == "cancelled")
    _set_membership(state.lost_ids, card.id, card.is_lost)
    state.lasting.fold_card_event(card, event)
    if card.spec.issue:
        state.issues.fold_card_event(card.spec, event, state.settings)
    match event:
        case e.StepStarted() if state.run.max_cards:
            state.run_cards.add(card.id)
        case e.CardHeld(escalated=True):
            state.escalations += 1
        case e.CardLanded():
            _fold_landing(state, card, event, parent)
    state.refiner.add_feedback(feedback_of(card, event))
    if isinstance(event, e.CardHeld | e.CardLanded):
        state.refiner.add_ending(ending_of(card, state.settings))
    if started and started.seat:
        _fold_backoff(state, started.seat.label, started, event)


def _fold_card_and_arms(state: State, card: Card, event: e.CardEvent) -> None:
    """Apply an event to its card, and let the governor learn from it if a pool is in use."""
    is_step = isinstance(event, e.StepStarted | e.StepEnded)
    earlier = round_results(card) if is_step and state.arms else []
    fold_card(card, event)
    has_draw = isinstance(event, e.StepStarted) and event.draw
    if is_step and (state.arms or has_draw):
        fold_result(state.arms, card, event, earlier)


def _fold_landing(state: State, card: Card, event: e.CardLanded, parent: str | None) -> None:
    """Record a landing on top of `parent`: for its target, its lever and what it reverts."""
    spec = card.spec
    state.escalations = 0
    if spec.mends_target:
        state.mended_at = event.time
    if event.lasting:  # The target is watched from now on, since it may get the commit later.
        state.targets.setdefault(spec.onto, LandedTarget())
    if commit := event.commit:
        if not event.stays:
            state.tips[spec.onto] = commit
            state.landed_at[spec.onto] = event.seq
        if commit in card.holders:
            target = state.targets.get(spec.onto, LandedTarget())
            state.targets[spec.onto] = target.after_landing(parent, commit)
        if spec.lever in state.ledger.levers:
            state.ledger.add_pull(card.id, str(spec.lever), commit, event.time)
    if spec.reverts_card and state.arms and spec.reverts not in state.reverted:
        fold_revert(state.arms, state.cards[spec.reverts_card], spec.reverts)
    if spec.reverts:
        state.reverted[spec.reverts] = card.id


def _set_membership(members: set[T], member: T, belongs: bool) -> None:
    """Add the member to the set if it belongs there, and remove it if not."""
    if belongs:
        members.add(member)
    else:
        members.discard(member)


def _fold_spending(state: State, usage: Usage, hour: int) -> None:
    """Add usage to the total and to its hour, and forget the hours over a day before."""
    state.spent += usage
    if hour not in state.hourly:
        state.hourly = {h: spent for h, spent in state.hourly.items() if h > hour - DAY_HOURS}
    state.hourly[hour] = state.hourly.get(hour, Usage()) + usage


def _fold_backoff(state: State, label: str, started: e.StepStarted, event: e.CardEvent) -> None:
    """Extend a seat's backoff when its agent fails, and end it when a later turn finishes."""
    backoff = state.backoffs.get(label)
    if isinstance(event, e.StepFailed) and event.fault.kind in AGENT_FAULTS:
        state.backoffs[label] = extend_backoff(backoff, event.fault, started.time, event.time)
    elif isinstance(event, e.TurnFinished) and backoff and started.time >= backoff.at:
        del state.backoffs[label]
