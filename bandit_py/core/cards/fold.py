"""Applies one of a card's events to it."""

from bandit_py.core import events as e
from bandit_py.core.attempts.fold import (
    choose_attempt,
    end_attempt,
    end_choice_if_past,
    outdate_attempts,
)
from bandit_py.core.cards.card import Card, is_same_task
from bandit_py.core.cards.card_parts import (
    Attempt,
    Counters,
    Delivery,
    Dialogue,
    Landing,
)
from bandit_py.core.cards.fold_approval import keep_test_change, narrow_approval, record_approval
from bandit_py.core.cards.fold_step_end import end_step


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
            end_step(card, event)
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
            card.move_to("cancelled")
        case e.CardHeld():
            card.move_to("review")
            card.hold = event
        case e.CardReturned():
            keep_test_change(card)
            card.move_to("in-progress")
            card.dialogue = Dialogue(event)
            card.counters.came_back += (event,)
            card.counters.tries -= 1  # The work was right when it was done.
        case e.PullRequestReturned():
            keep_test_change(card)
            narrow_approval(card)
            card.move_to("in-progress")
            card.dialogue = Dialogue(event)
            card.attempt.is_approved = False
            card.counters.tries = 0
        case e.PullRequestMerged():
            card.move_to("in-progress")
            card.delivery.merge = event
            card.counters.failures = ()
        case e.CardRequeued():
            _requeue(card, event)
        case e.AttemptEnded():
            end_attempt(card, event)
        case e.AttemptChosen():
            choose_attempt(card, event)
        case e.SpecialistCalled():
            card.dialogue = Dialogue(event)
            card.attempt.specialist = event
        case e.ExamStruck():
            card.move_to("in-progress")
            card.dialogue = Dialogue(event)
            tests = card.attempt.exam or ()
            card.attempt.exam = tuple(test for test in tests if test.path not in event.paths)
        case e.SkillAnswered():
            card.move_to("in-progress")
            card.dialogue.skill_call = None
        case e.LandingResumed() if card.hold:
            card.move_to("in-progress")  # The user's files are out of the way.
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
    if card.attempts.stage != "settled":
        end_choice_if_past(card, event)
    card.events.append(event)


def _drop_stack(card: Card) -> None:
    """Forget the commit that was prepared for landing, so that it is made again."""
    card.landing = Landing(obstacle=card.landing.obstacle)


def _approve(card: Card, event: e.CardApproved) -> None:
    """Record a person's approval, and resume the card. New commits of theirs are gated again."""
    card.move_to("in-progress")
    card.dialogue = Dialogue(event)
    card.counters.failures = ()
    attempt = card.attempt
    attempt.is_approved = bool(event.head)
    if event.head and attempt.work and attempt.work.head != event.head:
        attempt.work = attempt.work.with_head(event.head)
        attempt.gate = None
    if event.head:
        record_approval(card)


def _follow_child(card: Card, event: e.CardMirrored) -> None:
    """Give the card the column, rounds and commit of its copy in a child factory."""
    card.move_to(event.column)
    card.dialogue = Dialogue(event)
    card.mirror = event
    card.rounds = event.rounds
    card.delivery.commit = event.commit
    if not event.has_unread:
        card.unread = []


def _requeue(card: Card, event: e.CardRequeued) -> None:
    """Send the card to the backlog with fresh rounds, as the master decided."""
    card.move_to("backlog")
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
    narrow_approval(card)
    _drop_stack(card)
    if card.step and (card.step.step in ("stack", "recheck") or (message.now and card.step.role)):
        card.running.is_wanted = False


def _edit(card: Card, event: e.CardEdited) -> None:
    """Give the card its edited spec. If that asks for other work, earlier results are dropped."""
    before = card.spec
    card.spec = event.spec
    if is_same_task(before, card.spec):
        return
    outdate_attempts(card)
    if card.column == "done":
        return
    card.attempt = card.attempt.unjudged()
    if before.accept != card.spec.accept:
        card.attempt.exam = None
    if before.serf != card.spec.serf:
        card.attempt.specialist = None
    card.dialogue = Dialogue(event)
    card.counters.tries = 0
    card.counters.has_strengthened = False
    if card.is_active:
        card.move_to(card.column)
    elif card.hold:
        card.hold = card.hold.for_retry()


def _retry(card: Card, event: e.CardRetried) -> None:
    """Send the card to the backlog. After a resumable hold it goes on from where it stood."""
    if card.column == "done" or card.delivery.commit:
        card.attempt = Attempt(is_approved=card.attempt.is_approved)
        card.delivery = Delivery()
    if card.hold and card.hold.resumable and not event.note:
        card.dialogue.skill_call = None
        used = card.counters
        card.counters = Counters(tries=used.tries, has_strengthened=used.has_strengthened)
    else:
        card.dialogue = Dialogue(event)
        card.counters = Counters()
        card.attempt.is_approved = False
    if event.note:
        narrow_approval(card)
    card.move_to("backlog")
