"""Applies one of a card's events to it."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card, Column, is_reader, is_same_task
from bandit_py.core.cards.card_parts import (
    Attempt,
    Counters,
    Delivery,
    Dialogue,
    Landing,
    RunningStep,
)
from bandit_py.core.schedule.backoff import extend_backoff


def new_card(event: e.CardCreated) -> Card:
    """Return the state of a card that has just been created."""
    return Card(event.card, event.spec, event.branch, events=[event], dialogue=Dialogue(event))


def fold_card(card: Card, event: e.CardEvent) -> None:
    """Change the card as the event says. News of a running step is not kept in its history."""
    match event:
        case e.TurnProgressed():
            card.running.progress = event
            return
        case e.StepRelayed():
            card.running.relayed = event
            return
        case e.StepStarted():
            card.step = event
            card.column = "in-progress"
            card.running.is_wanted = True
            card.landing.deferral = None
        case e.StepEnded():
            _end_step(card, event)
        case e.CardEdited():
            _edit(card, event)
        case e.BranchChanged():
            card.branch = event.branch
            if event.work and event.work != card.attempt.work:
                card.attempt.work = event.work
                card.attempt.gate = None
        case e.CardRetried():
            _retry(card, event)
        case e.CardApproved():
            _approve(card, event)
        case e.CardMigrated():
            card.column = event.column
            if event.column == "review":
                reason = "It was in review before the migration."
                card.hold = e.CardHeld(
                    card=card.id, reason=reason, command=f"factory retry {card.id}", code="migrated"
                )
        case e.CardMirrored():
            _follow_child(card, event)
        case e.CardCancelled():
            _move(card, "cancelled")
        case e.CardHeld():
            _move(card, "review")
            card.hold = event
        case e.CardReturned():
            _move(card, "in-progress")
            card.dialogue = Dialogue(event)
            card.counters.returns += 1
            card.counters.tries -= 1  # The work was right when it was done.
        case e.PullRequestReturned():
            _move(card, "in-progress")
            card.dialogue = Dialogue(event)
            card.attempt.is_approved = False
            card.counters.tries = 0
        case e.PullRequestMerged():
            _move(card, "in-progress")
            card.delivery.merge = event
            card.counters.failures = ()
        case e.CardRequeued():
            _requeue(card, event)
        case e.SpecialistCalled():
            card.dialogue = Dialogue(event)
            card.attempt.specialist = event
        case e.ExamStruck():
            _move(card, "in-progress")
            card.dialogue = Dialogue(event)
            tests = card.attempt.exam or ()
            card.attempt.exam = tuple(test for test in tests if test.path not in event.paths)
        case e.SkillAnswered():
            _move(card, "in-progress")
            card.dialogue.skill_call = None
        case e.LandingResumed():
            # The operation has probably moved the target, and that must not count as a miss.
            _drop_stack(card)
        case e.CommitLost():
            card.holders = card.holders | {event.commit: None}
        case e.CommitFound():
            card.holders = card.holders | {event.commit: event.holder}
        case e.Note():
            card.dialogue.has_note = True
        case e.MessageSent():
            _take_message(card, event)
        case e.MessageDelivered():
            card.running.delivered |= {event.message}
    card.events.append(event)


def _move(card: Card, column: Column) -> None:
    """Put the card in a column, which ends its hold, its landing and the use of a running step."""
    card.column = column
    card.hold = None
    card.backoff = None
    card.landing = Landing()
    card.running.is_wanted = False


def _drop_stack(card: Card) -> None:
    """Forget the commit that was prepared for landing, so that it is made again."""
    card.landing = Landing(obstacle=card.landing.obstacle)


def _approve(card: Card, event: e.CardApproved) -> None:
    """Record a person's approval, and resume the card. New commits of theirs are gated again."""
    _move(card, "in-progress")
    card.dialogue = Dialogue(event)
    card.counters.failures = ()
    attempt = card.attempt
    attempt.is_approved = bool(event.head)
    if event.head and attempt.work and attempt.work.head != event.head:
        attempt.work = attempt.work.model_copy(update={"head": event.head})
        attempt.gate = None


def _follow_child(card: Card, event: e.CardMirrored) -> None:
    """Give the card the column, rounds and commit of its copy in a child factory."""
    _move(card, event.column)
    card.dialogue = Dialogue(event)
    card.mirror = event
    card.rounds = event.rounds
    card.delivery.commit = event.commit
    if not event.has_unread:
        card.unread = []


def _requeue(card: Card, event: e.CardRequeued) -> None:
    """Send the card to the backlog with fresh rounds, as the master decided."""
    _move(card, "backlog")
    card.dialogue = Dialogue(event)
    card.counters.requeues += 1
    card.counters.tries = 0
    if event.route == "specialist":
        card.attempt.specialist = event


def _take_message(card: Card, message: e.MessageSent) -> None:
    """Keep a person's message as unread, and stop what would land the card past it."""
    if card.column == "done":
        return
    card.unread = [*card.unread, message]
    _drop_stack(card)
    if card.step and (card.step.step in ("stack", "recheck") or (message.now and card.step.role)):
        card.running.is_wanted = False


def _edit(card: Card, event: e.CardEdited) -> None:
    """Give the card its edited spec. If that asks for other work, earlier results are dropped."""
    before = card.spec
    card.spec = event.spec
    if card.column == "done" or is_same_task(before, card.spec):
        return
    if before.accept != card.spec.accept:
        card.attempt.exam = None
    if before.serf != card.spec.serf:
        card.attempt.specialist = None
    card.attempt.gate = None
    card.attempt.is_approved = False
    card.dialogue = Dialogue(event)
    card.counters.tries = 0
    if card.is_active:
        _move(card, card.column)
    elif card.hold:
        retry = {"command": f"factory retry {card.id}", "awaits_approval": False}
        card.hold = card.hold.model_copy(update=retry)


def _retry(card: Card, event: e.CardRetried) -> None:
    """Send the card to the backlog. After a resumable hold it goes on from where it stood."""
    if card.column == "done" or card.delivery.commit:
        card.attempt = Attempt(is_approved=card.attempt.is_approved)
        card.delivery = Delivery()
    if card.hold and card.hold.resumable and not event.note:
        card.dialogue.skill_call = None
        card.counters = Counters(tries=card.counters.tries)
    else:
        card.dialogue = Dialogue(event)
        card.counters = Counters()
        card.attempt.is_approved = False
    _move(card, "backlog")


def _end_step(card: Card, event: e.StepEnded) -> None:
    """Record what an ended step spent and left. Its result counts only if it is still wanted."""
    if isinstance(event, e.TurnEnded) and event.turn:
        card.turns.append(event.turn)
        card.charged += card.charge(event.turn)
    work = getattr(event, "work", None)
    if work and work != card.attempt.work:
        card.attempt.work = work
        card.attempt.gate = None
        if event.step == "work":
            card.attempt.is_approved = False
    if isinstance(event, e.PullRequestPushed):
        card.delivery.pull_request = event
    if isinstance(event, e.CardLanded):
        _land(card, event)
    elif not (card.step and card.running.is_wanted):
        card.discarded_results += (event.seq,)
    elif isinstance(event, e.StepFailed):
        _take_failure(card, card.step, event)
    else:
        _take_result(card, card.step, event)
    card.step = None
    card.running = RunningStep()


def _land(card: Card, event: e.CardLanded) -> None:
    """Mark the card done. What it landed before a retry stays its own, unless that was lost."""
    _move(card, "done")
    delivery = card.delivery
    card.holders = {commit: holder for commit, holder in card.holders.items() if holder}
    if event.commit and event.step == "land" and not (event.stays or delivery.pull_request):
        card.holders[event.commit] = event.commit
    delivery.commit = event.commit or next(reversed(card.holders), None)
    delivery.stays = event.stays and delivery.commit == event.commit
    card.dialogue = Dialogue(event)
    card.counters.failures = ()


def _take_failure(card: Card, started: e.StepStarted, event: e.StepFailed) -> None:
    """Count a failed step, and back off if the project or the network was the cause."""
    if event.fault.kind != "stopped":
        card.counters.failures += (event,)
    if event.fault.kind in ("project", "network"):
        card.backoff = extend_backoff(card.backoff, event.fault, started.time, event.time)


def _take_result(card: Card, started: e.StepStarted, event: e.StepEnded) -> None:
    """Apply the result of a step that ended well."""
    card.counters.failures = ()
    card.backoff = None
    match event:
        case e.TurnFinished():
            _mark_messages_read(card, started)
            _remember_interrupted_dialogue(card, started)
            _take_turn(card, event)
        case e.WorkRevised():
            _revise(card, event)
        case e.SkillCalled():
            card.dialogue.skill_call = event
        case e.ExamSet():
            card.dialogue = Dialogue(event)
            card.attempt.exam = event.tests
        case e.GateFinished(step="gate"):
            card.dialogue = Dialogue(event)
            card.attempt.gate = event.result
        case e.RevertMade():
            card.dialogue = Dialogue(event)
        case e.GateFinished(step="recheck"):
            card.landing.recheck = event.result
        case e.CardStacked():
            card.landing = Landing(stack=event.stack)
        case e.PullRequestPushed() if card.landing.stack:
            card.landing.stack = card.landing.stack.model_copy(update={"is_pushed": True})
        case e.LandingMissed():
            card.landing = Landing(obstacle=event.obstacle)
            card.counters.misses += 1
        case e.LandingDeferred():
            card.landing.deferral = event


def _mark_messages_read(card: Card, started: e.StepStarted) -> None:
    """Remove from the card's unread messages those that the turn `started` has read."""
    seen = (m for m in card.unread if m.seq < started.seq or m.seq in card.running.delivered)
    read = [message for message in seen if is_reader(started, message)]
    card.unread = [message for message in card.unread if message not in read]
    if read and started.step == "grade":
        card.dialogue.turns = []  # The earlier verdicts were given without it.


def _remember_interrupted_dialogue(card: Card, started: e.StepStarted) -> None:
    """Keep the dialogue that a consult on a person's message broke off, to go back to later."""
    last = card.dialogue.last_event
    is_interrupted = isinstance(last, e.TurnFinished) and last.turn.occasion == "word"
    if started.occasion == "word" and not (is_interrupted and card.interrupted_dialogue):
        card.interrupted_dialogue = card.dialogue


def _take_turn(card: Card, event: e.TurnFinished) -> None:
    """Record a finished turn as the dialogue's latest.

    If the critic has set aside a person's objection, the dialogue goes back to where it broke off.
    """
    if event.step == "work":
        card.attempt.work_turn = event
        card.attempt.gate = None
        card.attempt.is_approved = False
        card.rounds += 1
        card.counters.tries += 1
    if event.turn.occasion == "wall":
        card.counters.has_asked_about_repeats = True
    proceeds = event.turn.role == "critic" and event.said.decision == "proceed"
    is_settled = event.turn.occasion == "word" and proceeds and not event.said.summon
    if is_settled and (earlier := card.interrupted_dialogue):
        card.dialogue = Dialogue(earlier.last_event, earlier.turns)
    else:
        same_topic = [turn for turn in card.dialogue.turns if _topic(turn) == _topic(event)]
        card.dialogue = Dialogue(event, [*same_topic, event])


def _topic(event: e.TurnFinished) -> tuple[str, str | None]:
    """Return the step and the occasion of a turn, which turns of one discussion share."""
    return event.step, event.turn.occasion


def _revise(card: Card, event: e.WorkRevised) -> None:
    """Record work that changed outside a turn. It must be gated, and approved, again."""
    card.dialogue = Dialogue(event)
    card.landing = Landing()
    card.attempt.work = event.revised
    card.attempt.gate = None
    card.attempt.is_approved = False
    if event.reason != "commits":
        card.counters.tries = max(card.counters.tries - 1, 0)  # The actor did nothing wrong.
    if event.reason == "disk":
        card.rounds -= 1
