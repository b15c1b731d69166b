"""The board: every open card in its column, and one page of those that are done."""

import time

from aiohttp import web

from bandit_py.actions.everyday.dashboard_snapshot import LATEST_DONE
from bandit_py.actions.inspect.board import source_outlooks
from bandit_py.actions.inspect.card_search import DoneCards, find_done, matches
from bandit_py.core.errors import FactoryError
from bandit_py.web.routing import Visit, page

MAX_TILES = 100  # In one open column, unless the address asks for all.


def show_board(visit: Visit) -> web.Response:
    """Return the board, with the cards that hold every word of the search `q`."""
    query = visit.fields.get("q", "").strip()
    words = query.split()
    before = _before(visit)
    columns = {
        name: [card for card in cards if matches(card, words)]
        for name, cards in visit.snapshot.columns.items()
    }
    # A search is slow, so an open tab keeps what it found, and is told if a match lands.
    version = " ".join(str(card.id) for card in columns["done"]) if words else None
    if words and visit.is_update:
        older = DoneCards([], None)
    else:
        older = find_done(visit.factory, words, before, LATEST_DONE)
    # A card with a low number may have landed last night, so the first page has those too.
    latest = columns["done"] if before is None else []
    done = {card.id: card for card in (*latest, *older.cards)}
    columns["done"] = sorted(done.values(), key=lambda card: -card.dialogue.last_event.seq)
    return visit.html(
        "board.html",
        query=query,
        columns=columns,
        max_tiles=None if "all" in visit.fields else MAX_TILES,
        before=before,
        done_version=version,
        next_before=older.next_before,
        now=time.time(),
        # Read afresh, since they change with the clock and the snapshot only with the log.
        sources=source_outlooks(visit.factory) if visit.snapshot.state.settings.sources else (),
    )


def _before(visit: Visit) -> int | None:
    """Return the number below which the address asks for done cards, if it has one."""
    text = visit.fields.get("before")
    try:
        return None if text is None else int(text)
    except ValueError:
        raise FactoryError(f"`before` must be a card's number, not {text!r}.") from None


ROUTES = (page("/board", show_board),)
