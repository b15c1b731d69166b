"""The board: every open card in its column, and the latest that are done."""

from aiohttp import web

from bandit_py.web.routing import Visit, page


def show_board(visit: Visit) -> web.Response:
    """Return the board."""
    return visit.html("board.html")


ROUTES = (page("/", show_board), page("/board", show_board))
