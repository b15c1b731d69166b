"""The chat dialog, in which a person talks to a role and steers it."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import chat
from bandit_py.actions.steer.chat_input import PREFIXES, ChatSession, read_line
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.conversation import Exchange
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.errors import FactoryError
from bandit_py.tui.dialogs.dialog import Dialog
from bandit_py.tui.widgets.inputs import TextInput
from bandit_py.tui.widgets.pager import BLANK, Pager, Part, Row, line, prose, width_of

STATUS_COLOURS = {"queued": "needs", "delivered": "busy", "read": "good"}
REDRAW_SECONDS = 0.1


class ChatDialog(Dialog):
    """A chat with each role, about the card of this number or about none."""

    BINDINGS = [
        Binding("enter", "send", "send", key_display="↵", priority=True),
        Binding("tab", "next_role(1)", "role", priority=True),
        Binding("shift+tab", "next_role(-1)", show=False, priority=True),
        Binding("pageup", "scroll(-1)", "scroll", key_display="pgup", priority=True),
        Binding("pagedown", "scroll(1)", show=False, priority=True),
    ]

    def __init__(self, number: int | None, role: str) -> None:
        super().__init__(f"Chat about card {number}" if number else "Chat")
        self._number = number
        self._role = role
        self._session = ChatSession(number)
        self._exchanges: dict[str, list[Exchange]] = {}

    def body(self) -> ComposeResult:
        """Yield the row of roles, the conversation and the input."""
        yield Pager("roles")
        yield Pager("conversation", follows=True)
        yield TextInput("Say something, or start with /now, /ask or /always")

    def on_mount(self) -> None:
        """Set up the timer that redraws while a reply arrives, and show the first role."""
        self._redraw_timer = self.set_interval(REDRAW_SECONDS, self.redraw, pause=True)
        self.action_role(self._role)

    def on_unmount(self) -> None:
        """End the chat session, which stops any reply that is still arriving."""
        self._session.end()

    def redraw(self) -> None:
        """Draw the roles and the conversation, and pause the timer once no reply is arriving."""
        for name, source in (("roles", self._role_row), ("conversation", self._rows)):
            for pager in self.query(f"#{name}").results(Pager):
                pager.show(source)
        if not any(each.is_open for exchanges in self._exchanges.values() for each in exchanges):
            self._redraw_timer.pause()

    def action_next_role(self, by: int) -> None:
        """Switch to the role that is `by` places along, wrapping around."""
        roles = self._roles()
        self.action_role(roles[(roles.index(self._role) + by) % len(roles)])

    def action_role(self, role: str) -> None:
        """Switch to this role's conversation, and load its history the first time."""
        self._role = role
        if role not in self._exchanges:
            self._exchanges[role] = []
            read = partial(chat.history, role=role, number=self._number)
            self.dashboard.run_in_thread(read, partial(self._add_history, role), self.show_error)
        self.redraw()

    def action_scroll(self, pages: int) -> None:
        """Scroll the conversation by whole pages."""
        pager = self.query_one("#conversation", Pager)
        pager.scroll_relative(y=pages * pager.size.height, animate=False)

    def action_send(self) -> None:
        """Send the typed line to the chosen role on a thread, and show its reply as it comes."""
        box = self.query_one(TextInput)
        if not (typed := box.text.strip()):
            return
        try:
            prefix, text = read_line(typed)
        except FactoryError as error:
            self.show_error(str(error))
            return
        is_message = prefix not in ("/withdraw", "/agent")
        exchanges = self._exchanges[self._role]
        exchange = Exchange(text if is_message else typed)
        role = self._role
        exchange.is_open = True

        def show_receipt(receipt: str) -> None:
            """Note what became of the message, with flags spelled as the dialog's prefixes."""
            exchange.note = receipt.replace("--now", "/now").replace("--ask", "/ask")

        def show_piece(piece: str) -> None:
            """Add a piece of text to the reply."""
            exchange.reply += piece

        def send(factory: Factory) -> None:
            """Send the message and wait for the reply, or note why none comes."""
            try:
                exchange.problem = self._session.take(
                    factory, role, prefix, text, show_receipt, show_piece
                )
            finally:
                exchange.is_open = False

        def undo(error: str) -> None:
            """Take a refused message out of the conversation, and put it back in the input."""
            exchanges[:] = [each for each in exchanges if each is not exchange]
            if not box.text:
                box.insert(typed)
            self.show_error(error)
            self.redraw()

        box.clear()
        exchanges.append(exchange)
        self.show_error("")
        self._redraw_timer.resume()
        self.dashboard.run_in_thread(send, failed=undo)

    def _add_history(self, role: str, history: list[tuple[str, str]]) -> None:
        """Put a role's earlier exchanges and unanswered messages before those of this dialog."""
        known = {asked for asked, _ in history} | {each.asked for each in self._exchanges[role]}
        unanswered = [(m.text, "") for m in self._messages(role) if m.text not in known]
        self._exchanges[role][:0] = [Exchange(*pair) for pair in (*history, *unanswered)]
        self.redraw()

    def _messages(self, role: str) -> list[e.MessageSent]:
        """Return the messages that were sent to this role about the dialog's card."""
        card = self.dashboard.snapshot.state.cards.get(self._number or 0)
        return [m for m in card.history(e.MessageSent) if m.role == role] if card else []

    def _roles(self) -> list[str]:
        """Return the names of the roles to chat with, the main ones first."""
        return list(dict.fromkeys([*MAIN_ROLES, *sorted(self.dashboard.snapshot.state.crew)]))

    def _role_row(self, width: int) -> Iterator[Row]:
        """Yield the row of clickable role names, shifted so that the chosen one is in view."""
        roles = self._roles()
        parts: list[Part] = []
        for role in roles:
            colour = "bold reverse accent" if role == self._role else "quiet"
            parts.append((f" {role} ", f"{colour} @role('{role}')"))
        end = roles.index(self._role) + 1
        start = next((n for n in range(end) if width_of(parts[n:end]) < width), 0)
        yield Row(tuple(parts[start:]))

    def _rows(self, width: int) -> Iterator[Row]:
        """Yield the chosen role's guidance and conversation, or an introduction before any."""
        state = self.dashboard.snapshot.state
        role = self._role
        card = state.cards.get(self._number or 0)
        statuses = {}
        if card:
            statuses = {sent.text: message_status(card, sent) for sent in self._messages(role)}
        if not self._exchanges[role]:
            yield from _introduction(role, card)
        for seq, given in state.guidance.items():
            if given.role == role:
                yield line(f"Guidance {seq}: {given.text}", "person", 3)
                yield BLANK
        for exchange in self._exchanges[role]:
            yield from _exchange_rows(exchange, role, statuses.get(exchange.asked, ""))


def _introduction(role: str, card: Card | None) -> Iterator[Row]:
    """Yield rows that say what a message to this role does, and list the prefixes."""
    if card is None:
        scope = "as guidance for every card"
    elif card.column == "done":
        scope = "about this landed card"
    else:
        scope = f"before card {card.id} can land"
    yield line(f"The {role} reads what you say {scope}.", max_lines=2)
    yield BLANK
    for prefix, description in PREFIXES.items():
        yield Row(
            ((description, "quiet"),),
            ((f"{prefix:<11}", "accent"),),
            max_lines=2,
            hanging_indent=True,
        )
    yield BLANK


def _exchange_rows(exchange: Exchange, role: str, status: str) -> Iterator[Row]:
    """Yield the user's message with its delivery status, then the role's reply so far."""
    yield Row((("you  ", "bold person"), (status, STATUS_COLOURS.get(status, ""))))
    yield from prose(exchange.asked, gutter=(("│ ", "person"),))
    if (note := exchange.problem or exchange.note) and status != "read":
        yield line(note, "italic quiet", 4)
    if exchange.reply or exchange.is_open:
        yield BLANK
        yield line(role, "bold accent")
        reply = exchange.reply.rstrip()
        if exchange.is_open:
            reply += " …"
        yield from prose(reply, gutter=(("│ ", "accent"),))
    yield BLANK
