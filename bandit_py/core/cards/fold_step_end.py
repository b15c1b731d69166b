"""Applies the end of a step to its card: what it spent, what it left, and its result."""

from bandit_py.core import events as e
from bandit_py.core.attempts.fold import adopt_attempt, keep_late_work, keep_or_drop_borrowed_tests
from bandit_py.core.cards.card import Card, step_reads_message
from bandit_py.core.cards.card_parts import (
    Dialogue,
    Grading,
    Landing,
    RunningStep,
)
from bandit_py.core.cards.fold_approval import renew_approval
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.schedule.backoff import extend_backoff


def end_step(card: Card, event: e.StepEnded) -> None:
    """Record what an ended step spent and left. Its result counts only if it is still wanted."""
    if isinstance(event, e.TurnEnded) and event.turn:
        card.turns.append(event.turn)
        card.charged += card.charge(event.turn)
    work = getattr(event, "work", None)
    if work and work != card.attempt.work:
        card.attempt.work = work
        card.attempt.gate = None
        if event.step in WORK_STEPS:
            card.attempt.is_approved = False
        if event.step in WORK_STEPS and card.attempts.stage == "chosen":
            keep_late_work(card)
    if isinstance(event, e.GateFinished):
        card.gates += 1
    if isinstance(event, e.PullRequestPushed):
        card.delivery.pull_request = event
    if isinstance(event, e.CardLanded):
        _land(card, event)
    elif isinstance(event, e.AttemptAdopted):
        adopt_attempt(card, event)  # The branch has moved, whatever a person did meanwhile.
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
    card.move_to("done")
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
        case e.AttemptsCompared():
            card.attempts.comparison = event
        case e.GateFinished(step="gate") if card.attempts.stage == "borrowing":
            keep_or_drop_borrowed_tests(card, event.result)
        case e.GateFinished(step="gate"):
            card.dialogue = Dialogue(event)
            card.attempt.gate = event.result
            renew_approval(card, event.result)
        case e.RevertMade():
            card.dialogue = Dialogue(event)
        case e.GateFinished(step="recheck"):
            card.landing.recheck = event.result
        case e.CardStacked():
            card.landing = Landing(stack=event.stack)
        case e.PullRequestPushed() if card.landing.stack:
            card.landing.stack = card.landing.stack.as_pushed()
        case e.LandingMissed():
            card.landing = Landing(obstacle=event.obstacle)
            card.counters.misses += 1
        case e.LandingDeferred():
            card.landing.deferral = event


def _mark_messages_read(card: Card, started: e.StepStarted) -> None:
    """Remove from the card's unread messages those that the turn `started` has read."""
    seen = (m for m in card.unread if m.seq < started.seq or m.seq in card.running.delivered)
    read = [message for message in seen if step_reads_message(started, message)]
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
    if event.step in WORK_STEPS:
        _take_work_turn(card, event)
    if event.turn.occasion == "wall":
        card.counters.has_asked_about_repeats = True
    proceeds = event.turn.role == "critic" and event.said.decision == "proceed"
    is_settled = event.turn.occasion == "word" and proceeds and not event.said.summon
    if is_settled and (earlier := card.interrupted_dialogue):
        card.dialogue = Dialogue(earlier.last_event, earlier.turns)
    else:
        same_topic = [turn for turn in card.dialogue.turns if _topic(turn) == _topic(event)]
        card.dialogue = Dialogue(event, [*same_topic, event])
    if event.step == "grade" and card.attempt.gate:
        grading = Grading(card.attempt.gate, tuple(card.dialogue.turns))
        if event.turn.occasion == "test_change":
            card.attempt.test_review = grading
        else:
            card.attempt.grading = grading


def _take_work_turn(card: Card, event: e.TurnFinished) -> None:
    """Record a round, or the `strengthen` turn that adds to one. Either must be gated afresh."""
    attempt = card.attempt
    attempt.gate = None
    attempt.grading = None
    attempt.test_review = None
    attempt.is_approved = False
    if event.said.question:
        return  # The actor broke off to ask, which is no round.
    if event.step == "work":
        attempt.work_turn = event
        card.rounds += 1
        card.counters.tries += 1
    elif attempt.work_turn:
        attempt.work_turn = attempt.work_turn.updated_by(event.said)
        card.counters.has_strengthened = True


def _topic(event: e.TurnFinished) -> tuple[str, str | None]:
    """Return the step and the occasion of a turn, which turns of one discussion share."""
    return event.step, event.turn.occasion


def _revise(card: Card, event: e.WorkRevised) -> None:
    """Record work that changed outside a turn. It must be gated again."""
    card.dialogue = Dialogue(event)
    card.landing = Landing()
    card.attempt.work = event.revised
    card.attempt.gate = None
    card.attempt.is_approved = False
    if event.reason != "commits":
        card.counters.tries = max(card.counters.tries - 1, 0)  # The actor did nothing wrong.
    if event.reason == "disk":
        card.rounds -= 1
