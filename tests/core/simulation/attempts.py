"""What happens to cards with several attempts, and what must hold. See `invariants.py`."""

from itertools import pairwise

from bandit_py.core import events as e
from bandit_py.core.attempts.history import events_of_attempt, without_other_attempts
from bandit_py.core.attempts.views import choosable_attempts
from bandit_py.core.cards.card import is_same_task, step_reads_message
from tests.core.simulation.happenings import card_is_added, happens


@happens(1)
def card_with_attempts_is_added(world):
    card_is_added(world, onto="main", priority=9, attempts=world.pick(2, 3))


@happens(1.5)
def person_chooses(world):
    """As `factory choose`, less the revert of what a done card has landed."""
    cards = world.state.cards.values()
    if choices := [(card.id, number) for card in cards for number in choosable_attempts(card)]:
        card, number = world.pick(*choices)
        world.append(e.AttemptChosen(card=card, number=number, by="person", reason="Mine."))


def _edits(card):
    """The `seq` of each edit that asked for other work."""
    specs = card.history(e.CardCreated | e.CardEdited)
    pairs = pairwise(specs)
    return [new.seq for old, new in pairs if not is_same_task(old.spec, new.spec)]


def attempts_are_bounded(world, event):
    if isinstance(event, e.AttemptEnded) and event.next:
        card = world.state.cards[event.card]
        since = max(_edits(card), default=0)
        wanted = card.spec.attempts or world.state.settings.attempts
        ended = [each for each in card.history(e.AttemptEnded) if each.seq > since]
        assert len(ended) + 2 <= (2 if wanted == "auto" else wanted)
        assert event.next not in card.attempts.ended
        assert card.evidence != "proven" or event.outcome in ("failed", "stopped")
        assert not card.history(e.AttemptChosen | e.CardLanded | e.CardStacked)
    yield


def a_comparison_asks_at_most_once(world, event):
    if isinstance(event, e.CardHeld) and event.code == "question":
        card = world.state.cards[event.card]
        if card.attempts.stage == "comparing":
            holds = (hold for hold in card.history(e.CardHeld) if hold.code == "question")
            assert all(hold.seq < card.attempts.comparison.seq for hold in holds)
    yield


def no_attempts_work_is_lost(world, event):
    """Each attempt holds the last commit that its actor left or a person approved, or a later."""
    card = world.state.cards.get(getattr(event, "card", None))
    yield
    is_switch = isinstance(event, e.AttemptEnded | e.AttemptAdopted)
    if is_switch and not card.history(e.CardLanded):
        for number, ended in card.attempts.ended.items():
            turns = (each for each in events_of_attempt(card, number) if hasattr(each, "turn"))
            left = [each.work.head for each in turns if getattr(each, "work", None)]
            is_present = number == card.attempts.number
            work = card.attempt.work if is_present else ended.attempt.work
            assert not left or world.is_ancestor(left[-1], work.head)


def an_approval_is_not_lost_to_the_factorys_choice(world, event):
    if isinstance(event, e.AttemptAdopted):
        card = world.state.cards[event.card]
        last = card.history(e.CardEvent)
        acts = [each for each in last if not isinstance(each, e.StepEvent)][-2:]
        yield
        if isinstance(acts[0], e.CardApproved) and acts[0].head and acts[1] == card.attempts.choice:
            is_its_choice = acts[1].reason == "A person approved it."
            assert not is_its_choice or card.attempts.stage == "chosen" or card.attempt.is_approved


def the_attempt_that_lands_has_heard_all_that_people_said(world, event):
    """What another attempt read does not count. One that began later has it in its prompt."""
    card = world.state.cards.get(getattr(event, "card", None))
    if isinstance(event, e.StepStarted) and event.step == "land" and card.attempts.ended:
        own = without_other_attempts(card)
        done = {end.token: end.seq for end in own.history(e.TurnFinished)}
        turns = [step for step in own.history(e.StepStarted) if step.token in done]
        began = min(step.seq for step in turns or [event] if step.step in ("work", "land"))
        since = max([began, *(each.seq for each in card.history(e.CardLanded))])
        approved = max((each.seq for each in card.history(e.CardApproved)), default=0)
        worked = max([approved, *(step.seq for step in turns if step.step == "work")])
        for message in card.history(e.MessageSent) if not card.history(e.CardLanded) else ():
            readers = (step for step in turns if step_reads_message(step, message))
            assert message.seq < since or any(done[step.token] > message.seq for step in readers)
        notes = (
            each for each in card.history(e.CardRetried) if (each.note or "").strip("123456789")
        )
        assert all(note.seq < worked for note in notes)
        assert card.history(e.CardLanded) or all(seq < worked for seq in _edits(card))
    yield


INVARIANTS = (
    attempts_are_bounded,
    a_comparison_asks_at_most_once,
    no_attempts_work_is_lost,
    an_approval_is_not_lost_to_the_factorys_choice,
    the_attempt_that_lands_has_heard_all_that_people_said,
)
