"""A card's stored files, whole. Agents wrote them, so none is ever served as HTML or SVG."""

from aiohttp import hdrs, web

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.card_files import image_type, read_card_file, where_worked
from bandit_py.core.text import printable, without_colour
from bandit_py.web.routing import CARD, Visit, page


def show_file(visit: Visit) -> web.Response:
    """Return a raster image as an image, a text as plain text, and all else as a download."""
    factory, card = where_worked(visit.factory, read_card(visit.factory, visit.number))
    content = read_card_file(factory, card, visit.fields["key"])
    if kind := image_type(content):
        return web.Response(body=content, content_type=kind)
    if b"\0" in content:
        return web.Response(body=content, headers={hdrs.CONTENT_DISPOSITION: "attachment"})
    return web.Response(text=printable(without_colour(content.decode(errors="replace"))))


# The last part of the address is only the name under which a browser saves the file.
ROUTES = (page(CARD + "/files/{key}/{name:[^/]*}", show_file),)
