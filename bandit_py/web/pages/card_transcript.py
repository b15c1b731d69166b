"""A card's transcript: every turn that an agent took, and the one that is running."""

from collections.abc import Iterator
from functools import partial

from aiohttp import web

from bandit_py.actions.inspect.board import read_blob, read_card
from bandit_py.actions.inspect.card_files import may_read_turn, where_worked
from bandit_py.actions.inspect.live_turn import live_transcript
from bandit_py.actions.steer.pause_stop import is_running
from bandit_py.core import events as e
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.transcripts import tool_call
from bandit_py.web.routing import CARD, Visit, page

LATEST_TURNS = 10  # Each earlier one is a link to its text.
MAX_CHARACTERS = 50_000
MAX_LINES = 500


def show_transcript(visit: Visit) -> web.Response:
    """Return the card's turns, the oldest first."""
    card = read_card(visit.factory, visit.number)
    factory, worked = where_worked(visit.factory, card)
    ends = [end for end in worked.events if isinstance(end, e.TurnEnded) and end.turn]
    step = worked.step
    is_turn = step and step.role and may_read_turn(factory, step)
    return visit.html(
        "card_transcript.html",
        card=card,
        ends=[end for end in ends if may_read_turn(factory, end)],
        step=step if is_turn else None,
        is_live=is_turn and is_running(factory),
        live_text=live_transcript(factory, worked) if is_turn else "",
        is_full="full" in visit.fields,
        latest_turns=LATEST_TURNS,
        read=partial(read_blob, factory),
        last_lines=last_lines,
        describe_event=describe_event,
        tool_call=tool_call,
    )


def last_lines(text: str, is_full: bool = False) -> tuple[int, Iterator[tuple[int, str]]]:
    """Return how many characters of the text are left out, and its last lines with their numbers.

    A line keeps its number while the text grows, so that it stays in place under its reader.
    """
    text = text.rstrip()
    lines = text.split("\n") if is_full else text[-MAX_CHARACTERS:].split("\n")[-MAX_LINES:]
    left_out = len(text) - len("\n".join(lines))
    return left_out, enumerate(lines, text.count("\n", 0, left_out))


ROUTES = (page(CARD + "/transcript", show_transcript),)
