"""Applies the events that set a card's attempt aside, and that bring one back."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import borrowed_tests_help, is_just_approved, needs_round
from bandit_py.core.attempts.state import EndedAttempt
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.card_parts import Attempt, Counters, Delivery, Dialogue
from bandit_py.core.cards.fold_approval import narrow_approval
from bandit_py.core.events.results import GateResult


def end_attempt(card: Card, event: e.AttemptEnded) -> None:
    """Set the attempt aside, and start the next one from nothing or begin to compare them."""
    _set_aside(card, event.outcome, event.reason, event.seq)
    _start_afresh(card, event)
    if event.next:
        card.attempts.number = event.next
        card.attempt = Attempt(exam=card.attempt.exam)
    else:
        card.attempts.stage = "comparing"


def choose_attempt(card: Card, event: e.AttemptChosen) -> None:
    """Record the choice, and keep the present attempt as it stands. A done card is opened again."""
    attempts = card.attempts
    earlier = attempts.ended.get(attempts.number)
    is_present = event.number == attempts.number
    if card.column == "done" or card.delivery.commit:
        card.delivery = Delivery()
    elif is_present and (attempts.stage == "working" or is_just_approved(card)):
        _set_aside(card, "passed", None, event.seq)
    elif attempts.stage == "working":
        _set_aside(card, "stopped", "A person chose another attempt.", event.seq)
    elif attempts.stage == "settled" and earlier:
        _set_aside(card, earlier.outcome, earlier.reason, event.seq)
    _start_afresh(card, event)
    attempts.stage = "chosen"
    attempts.choice = event
    attempts.borrowed = ()


def adopt_attempt(card: Card, event: e.AttemptAdopted) -> None:
    """Make the attempt the card's own again, at the point of its dialogue where it ended."""
    attempts = card.attempts
    chosen = attempts.ended[event.number]
    attempts.number = event.number
    card.attempt = replace(chosen.attempt, work=event.adopted, exam=card.attempt.exam)
    if attempts.choice and attempts.choice.number != event.number:
        return  # A person has chosen another meanwhile.
    attempts.stage = "settled"
    attempts.borrowed = event.borrowed
    since = [message for message in card.history(e.MessageSent) if message.seq > chosen.seq]
    card.unread = [*chosen.unread, *since]  # That another attempt read them does not count.
    if since:
        narrow_approval(card)
    if event.borrowed:
        card.attempt.gate = None
    if needs_round(card, chosen):
        narrow_approval(card)
        card.dialogue = Dialogue(event)
        card.attempt.is_approved = False
        return
    card.dialogue = replace(chosen.dialogue)
    card.counters = replace(chosen.counters, failures=())
    if event.borrowed:
        attempts.stage = "borrowing"


def keep_or_drop_borrowed_tests(card: Card, gate: GateResult) -> None:
    """Keep the borrowed tests and the attempt's grading, or have it adopted again without them."""
    attempts = card.attempts
    if borrowed_tests_help(attempts, gate):
        attempts.stage = "settled"
        card.attempt.gate = gate
        card.attempt.grading = card.attempt.grading and replace(card.attempt.grading, gate=gate)
    else:
        attempts.stage = "chosen"
        attempts.borrowed = ()
        attempts.may_borrow = False


def outdate_attempts(card: Card) -> None:
    """Mark the ended attempts as made for another card. If none is chosen, the last goes on."""
    attempts = card.attempts
    attempts.ended = {
        number: replace(each, attempt=each.attempt.unjudged(), is_outdated=True)
        for number, each in attempts.ended.items()
    }
    if attempts.stage == "comparing":
        attempts.stage = "working"
        attempts.comparison = None
        del attempts.ended[attempts.number]


def end_choice_if_past(card: Card, event: e.CardEvent) -> None:
    """End the choice among attempts if the event has taken the card past it."""
    attempts = card.attempts
    if card.column == "done":
        attempts.stage = "settled"  # Its pull request may be merged at any stage.
    elif attempts.stage == "borrowing":
        # A person's retry, edit or commit starts a dialogue of its own, with a gate and a grading.
        if card.dialogue.last_event.seq > attempts.ended[attempts.number].seq:
            attempts.stage = "settled"
    elif attempts.stage == "working" and not attempts.ended:
        is_landing = isinstance(event, e.StepStarted) and event.step == "stack"
        if is_landing or card.attempt.is_approved:
            attempts.stage = "settled"


def keep_late_work(card: Card) -> None:
    """Give the ended attempt what its turn still wrote after a person's choice had stopped it."""
    attempts = card.attempts
    if ended := attempts.ended.get(attempts.number):
        kept = replace(ended, attempt=replace(card.attempt))
        attempts.ended = attempts.ended | {kept.number: kept}


def _start_afresh(card: Card, event: e.CardEvent) -> None:
    """Put the card in progress, with a new dialogue and unused limits."""
    card.move_to("in-progress")
    card.dialogue = Dialogue(event)
    card.interrupted_dialogue = None
    card.counters = Counters()


def _set_aside(card: Card, outcome: e.AttemptOutcome, reason: str | None, seq: int) -> None:
    """Keep a copy of the card's present attempt among the ended ones."""
    attempts = card.attempts
    ended = EndedAttempt(
        number=attempts.number,
        outcome=outcome,
        reason=reason,
        seq=seq,
        attempt=replace(card.attempt),
        dialogue=replace(card.dialogue),
        counters=replace(card.counters),
        unread=tuple(card.unread),
    )
    attempts.ended = attempts.ended | {ended.number: ended}
    if card.attempt.work:
        attempts.branch_tip = card.attempt.work.seen_tip
