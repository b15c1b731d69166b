"""Applies one of a card's events to it."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card, Column, is_reader, is_same_task
from bandit_py.core.schedule.backoff import extend_backoff


def new_card(event: e.CardCreated) -> Card:
    return Card(event.card, event.spec, event.branch, last=event, events=[event])


def fold_card(card: Card, event: e.CardEvent) -> None:
    match event:
        case e.TurnProgressed():
            card.progress = event
            return
        case e.StepRelayed():
            card.relayed = event
            return
        case e.StepStarted():
            card.step, card.step_wanted, card.column = event, True, "in-progress"
            card.deferral = None
        case e.StepEnded():
            _end_step(card, event)
        case e.CardEdited():
            _edit(card, event)
        case e.BranchChanged():
            card.branch = event.branch
            if event.work and event.work != card.work:
                card.work = event.work
                card.gate = None
        case e.CardRetried():
            _retry(card, event)
        case e.CardApproved():
            _move(card, "in-progress")
            card.last, card.approved, card.failures = event, bool(event.head), []
            if event.head and card.work and card.work.head != event.head:
                # The person committed on its branch.
                card.work, card.gate = card.work.model_copy(update={"head": event.head}), None
        case e.CardMigrated(column=column):
            card.column = column
            if column == "review":
                reason, command = "It was in review before the migration.", "factory retry"
                card.hold = e.CardHeld(card=card.id, reason=reason, command=f"{command} {card.id}")
        case e.CardMirrored():
            _move(card, event.column)
            card.mirror, card.commit, card.rounds = event, event.commit, event.rounds
            card.last, card.unread = event, card.unread if event.has_unread else []
        case e.CardCancelled():
            _move(card, "cancelled")
        case e.CardHeld():
            _move(card, "review")
            card.hold = event
        case e.CardReturned():
            _move(card, "in-progress")
            # The work was right when it was done, so its round is given back.
            card.last, card.returns, card.tries = event, card.returns + 1, card.tries - 1
        case e.PullRequestReturned():
            _move(card, "in-progress")
            card.last, card.approved, card.tries = event, False, 0
        case e.PullRequestMerged():
            _move(card, "in-progress")
            card.merge, card.failures = event, []
        case e.CardRequeued():
            _move(card, "backlog")
            card.last, card.requeues, card.tries = event, card.requeues + 1, 0
            card.specialist = event if event.route == "specialist" else card.specialist
        case e.SpecialistCalled():
            card.last = card.specialist = event
        case e.ExamStruck():
            _move(card, "in-progress")
            card.exam = tuple(test for test in card.exam or () if test.path not in event.paths)
            card.last = event
        case e.SkillAnswered():
            _move(card, "in-progress")
            card.call = None
        case e.LandingResumed():
            # The operation has probably moved the target, and that must not count as a miss.
            card.stack = card.recheck = card.deferral = None
        case e.CommitLost():
            card.holders = card.holders | {event.commit: None}
        case e.CommitFound():
            card.holders = card.holders | {event.commit: event.holder}
        case e.Note():
            card.is_noted = True
        case e.MessageSent():
            _take_message(card, event)
        case e.MessageDelivered():
            card.delivered.add(event.message)
    if card.last is event:
        _follow_talk(card, event)
    card.events.append(event)


def _follow_talk(card: Card, event: e.CardEvent) -> None:
    card.is_noted, card.call = False, None
    if isinstance(event, e.TurnFinished):
        card.talk = [*(turn for turn in card.talk if _topic(turn) == _topic(event)), event]
        card.has_met_wall |= event.turn.occasion == "wall"
        is_settled = event.turn.role == "critic" and event.said.decision == "proceed"
        if card.aside and event.turn.occasion == "word" and is_settled and not event.said.summon:
            card.last, card.talk = card.aside
    else:
        card.talk = []


def _topic(event: e.TurnFinished) -> tuple[str, str | None]:
    return event.step, event.turn.occasion


def _take_message(card: Card, message: e.MessageSent) -> None:
    if card.column != "done":
        card.unread = [*card.unread, message]
        card.stack = card.recheck = card.deferral = None
        if card.step and (
            card.step.step in ("stack", "recheck") or (message.now and card.step.role)
        ):
            card.step_wanted = False


def _read_messages(card: Card, started: e.StepStarted) -> None:
    seen = (m for m in card.unread if m.seq < started.seq or m.seq in card.delivered)
    read = [message for message in seen if is_reader(started, message)]
    card.unread = [message for message in card.unread if message not in read]
    if read and started.step == "grade":
        card.talk = []  # The earlier verdicts were given without it.
    is_aside = isinstance(card.last, e.TurnFinished) and card.last.turn.occasion == "word"
    if started.occasion == "word" and not (is_aside and card.aside):
        card.aside = card.last, card.talk


def _move(card: Card, column: Column) -> None:
    card.column, card.step_wanted = column, False
    card.hold = card.stack = card.recheck = card.obstacle = card.deferral = card.trouble = None


def _edit(card: Card, event: e.CardEdited) -> None:
    before, card.spec = card.spec, event.spec
    if card.column == "done" or is_same_task(before, card.spec):
        return
    # What was judged was another card.
    card.exam = card.exam if before.accept == card.spec.accept else None
    card.specialist = card.specialist if before.serf == card.spec.serf else None
    card.last, card.gate, card.approved, card.tries = event, None, False, 0
    if card.is_active:
        _move(card, card.column)
    elif card.hold:
        retry = {"command": f"factory retry {card.id}", "awaits_approval": False}
        card.hold = card.hold.model_copy(update=retry)


def _retry(card: Card, event: e.CardRetried) -> None:
    if card.column == "done" or card.commit:
        card.work = card.worked = card.gate = card.commit = card.pull = card.merge = None
        card.stays, card.exam, card.specialist = False, None, None
    if event.note or not (card.hold and card.hold.resumable):
        card.last, card.approved, card.tries = event, False, 0
    _move(card, "backlog")
    card.returns = card.misses = card.requeues = 0
    card.has_met_wall, card.call = False, None
    card.failures = []


def _end_step(card: Card, event: e.StepEnded) -> None:
    if isinstance(event, e.TurnEnded) and event.turn:
        card.turns.append(event.turn)
        card.charged += card.charge(event.turn)
    started, card.step, card.progress, card.relayed = card.step, None, None, None
    if (work := getattr(event, "work", None)) and work != card.work:
        card.work, card.gate, card.approved = work, None, card.approved and event.step != "work"
    if isinstance(event, e.PullRequestPushed):
        card.pull = event
    if isinstance(event, e.CardLanded):
        _land(card, event)
    elif card.step_wanted and started:
        _take_result(card, started, event)
    else:
        card.overtaken += (event.seq,)
    card.delivered = set()


def _land(card: Card, event: e.CardLanded) -> None:
    """Mark the card done. What it landed before a retry stays its own, unless that was lost."""
    _move(card, "done")
    card.holders = {commit: holder for commit, holder in card.holders.items() if holder}
    if event.commit and event.step == "land" and not (event.stays or card.pull):
        card.holders[event.commit] = event.commit
    card.commit = event.commit or next(reversed(card.holders), None)
    card.last = event
    card.stays = event.stays and card.commit == event.commit
    card.failures = []


def _revise(card: Card, event: e.WorkRevised) -> None:
    card.last = event
    card.work = event.revised
    card.gate = card.stack = card.recheck = None
    card.approved = False
    if event.reason != "commits":
        card.tries = max(card.tries - 1, 0)  # The actor did nothing wrong.
    if event.reason == "disk":
        card.rounds -= 1


def _take_result(card: Card, started: e.StepStarted, event: e.StepEnded) -> None:
    if isinstance(event, e.StepFailed):
        if event.fault.kind != "stopped":
            card.failures.append(event)
        if event.fault.kind in ("project", "network"):
            card.trouble = extend_backoff(card.trouble, event.fault, started.time, event.time)
        return
    card.failures, card.trouble = [], None
    if isinstance(event, e.TurnFinished):
        _read_messages(card, started)
    match event:
        case e.TurnFinished(step="work"):
            card.last = card.worked = event
            card.rounds, card.tries = card.rounds + 1, card.tries + 1
            card.gate, card.approved = None, False
        case e.WorkRevised():
            _revise(card, event)
        case e.SkillCalled():
            card.call = event
        case e.ExamSet():
            card.last, card.exam = event, event.tests
        case e.GateFinished(step="gate"):
            card.last, card.gate = event, event.result
        case e.TurnFinished() | e.RevertMade():
            card.last = event
        case e.GateFinished(step="recheck"):
            card.recheck = event.result
        case e.CardStacked():
            card.stack, card.recheck = event.stack, None
        case e.PullRequestPushed() if card.stack:
            card.stack = card.stack.model_copy(update={"is_pushed": True})
        case e.LandingMissed():
            card.stack, card.recheck, card.obstacle = None, None, event.obstacle
            card.misses += 1
        case e.LandingDeferred():
            card.deferral = event
