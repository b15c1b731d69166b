"""A conversation with a role, about one card or about none."""

from aiohttp import web

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.steer import chat
from bandit_py.actions.steer.chat_input import PREFIXES
from bandit_py.core.cards.conversation import conversation
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.events import MessageSent
from bandit_py.web.routing import CARD, Outcome, Visit, action, page

DEFAULT_ROLE = "critic"


def show_chat(visit: Visit) -> web.Response:
    """Return the chosen role's guidance and conversation."""
    number, role = _card_and_role(visit)
    card = read_card(visit.factory, number) if number else None
    statuses = {}
    if card:
        sent = [message for message in card.history(MessageSent) if message.role == role]
        statuses = {message.text: message_status(card, message) for message in sent}
    answered = chat.history(visit.factory, role, number)
    return visit.html(
        "chat.html",
        card=card,
        role=role,
        main_roles=MAIN_ROLES,
        other_roles=sorted(visit.snapshot.state.crew.keys() - set(MAIN_ROLES)),
        prefixes=PREFIXES,
        may_have_older=len(answered) >= chat.MAX_EXCHANGES,
        guidance=chat.guidance(visit.factory, role),
        exchanges=conversation(statuses, answered, visit.server.chats.exchanges(number, role)),
    )


def say(visit: Visit) -> Outcome:
    """Send a line. Its receipt and its answer appear in the conversation."""
    number, role = _card_and_role(visit)
    visit.server.chats.say(number, role, visit.fields.get("line", ""))
    return Outcome("")


def _card_and_role(visit: Visit) -> tuple[int | None, str]:
    """Return the card's number, if the address has one, and the role. Raise if one is unknown."""
    number = read_card(visit.factory, visit.number).id if "card" in visit.fields else None
    role = visit.fields.get("role", DEFAULT_ROLE)
    chat.card_in_question(visit.factory, role, number)
    return number, role


ROUTES = (
    page("/chat", show_chat),
    action("/chat", say),
    page(f"{CARD}/chat", show_chat),
    action(f"{CARD}/chat", say),
)
