"""A card's overview: why it waits, what it asks, what was done and all that happened."""

from dataclasses import replace
from functools import partial

from aiohttp import web

from bandit_py.actions.everyday.watch import card_thread
from bandit_py.actions.inspect.board import read_blob
from bandit_py.actions.inspect.card_files import left_files, where_worked
from bandit_py.actions.inspect.report import card_entry
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.follow_ups import follow_ups
from bandit_py.core.cards.plans import plan_to_approve
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.card_facts import closing_facts, request_facts, work_facts
from bandit_py.core.describe.event_marks import is_shown, mark_of
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.text import clip
from bandit_py.web.pages import card_checks, card_files, card_transcript
from bandit_py.web.routing import CARD, Visit, page

LATEST_EVENTS = 100


def show_card(visit: Visit) -> web.Response:
    """Return the overview. With `?full`, no text is cut and no event is left out."""
    entry = card_entry(visit.factory, visit.number)
    card = entry.card
    factory, worked = where_worked(visit.factory, card)
    work = entry if worked is card else card_entry(factory, worked.id)
    is_full = "full" in visit.fields
    events = [event for event in card.events if is_shown(event) or event is card.step]
    return visit.html(
        "card.html",
        card=card,
        entry=entry,
        worked=worked,
        is_full=is_full,
        plan=plan_to_approve(worked),
        work=replace(work, findings=card_findings(worked)),
        verdicts=_latest_verdicts(worked),
        follow_ups=follow_ups(card),
        request=request_facts(card),
        facts=[*work_facts(card), *closing_facts(card)],
        related=_related_cards(visit, card, entry.reverted_by),
        files=left_files(factory, worked),
        thread=card_thread(factory, worked),
        unread=[(each, message_status(worked, each)) for each in worked.unread],
        events=events if is_full else events[-LATEST_EVENTS:],
        event_count=len(events),
        read=partial(read_blob, factory),
        clip=clip,
        describe_event=describe_event,
        mark_of=mark_of,
        quoted_lines=_quoted_lines,
    )


def _latest_verdicts(card: Card) -> list[e.TurnFinished]:
    """Return the last turn of each who graded the card's work as it stands."""
    turns = card.grading.turns if card.grading else ()
    return list({each.turn.chair: each for each in turns}.values())


def _related_cards(visit: Visit, card: Card, reverted_by: int | None) -> list[tuple[str, Card]]:
    """Return the cards that this one is tied to, each with a label that says how."""
    with visit.factory.store.locked() as state:
        numbers = [
            *(("After", number) for number in card.spec.after),
            *(("Before", each.id) for each in state.open_cards() if card.id in each.spec.after),
            ("Reverts", card.spec.reverts_card),
            ("Reverted by", reverted_by),
        ]
        return [(label, state.card(number)) for label, number in numbers if number]


def _quoted_lines(event: e.Event) -> tuple[str, ...]:
    """Return the lines that an event brings from an earlier tool or from a child factory."""
    match event:
        case e.CardMigrated():
            return event.timeline
        case e.CardMirrored():
            return event.receipt
    return ()


ROUTES = (page(CARD, show_card), *card_checks.ROUTES, *card_transcript.ROUTES, *card_files.ROUTES)
