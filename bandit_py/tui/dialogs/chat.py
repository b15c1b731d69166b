"""A conversation with a role, in which a person steers it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import chat
from bandit_py.actions.steer.chat_input import PREFIXES, ChatSession, read_line
from bandit_py.core import events as e
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.errors import FactoryError
from bandit_py.tui.dialogs.dialog import Dialog, field
from bandit_py.tui.widgets.pager import BLANK, Pager, Part, Row, line, prose, width_of

STANDING_INKS = {"queued": "needs", "delivered": "busy", "read": "good"}
TYPING_SECONDS = 0.1


@dataclass
class Exchange:
    asked: str
    reply: str = ""
    note: str = ""
    is_open: bool = False


class ChatDialog(Dialog):
    BINDINGS = [
        Binding("enter", "send", "send", key_display="↵", priority=True),
        Binding("tab", "turn(1)", "role", priority=True),
        Binding("shift+tab", "turn(-1)", show=False, priority=True),
        Binding("pageup", "scroll(-1)", "scroll", key_display="pgup", priority=True),
        Binding("pagedown", "scroll(1)", show=False, priority=True),
    ]

    def __init__(self, number: int | None, role: str) -> None:
        super().__init__(f"Chat about card {number}" if number else "Chat")
        self._number, self._role, self._conversation = number, role, ChatSession(number)
        self._talks: dict[str, list[Exchange]] = {}

    def body(self) -> ComposeResult:
        yield Pager("roles")
        yield Pager("talk", follows=True)
        yield field("Say something, or start with /now, /ask or /always")

    def on_mount(self) -> None:
        self._typing = self.set_interval(TYPING_SECONDS, self.redraw, pause=True)
        self.action_role(self._role)

    def on_unmount(self) -> None:
        self._conversation.end()

    def redraw(self) -> None:
        for name, source in (("roles", self._role_row), ("talk", self._rows)):
            for pager in self.query(f"#{name}").results(Pager):
                pager.show(source)
        if not any(each.is_open for talk in self._talks.values() for each in talk):
            self._typing.pause()

    def action_turn(self, by: int) -> None:
        roles = self._roles()
        self.action_role(roles[(roles.index(self._role) + by) % len(roles)])

    def action_role(self, role: str) -> None:
        self._role = role
        if role not in self._talks:
            self._talks[role] = []
            read = partial(chat.history, role=role)
            self.dashboard.act(read, partial(self._recall, role), self.complain)
        self.redraw()

    def action_scroll(self, pages: int) -> None:
        talk = self.query_one("#talk", Pager)
        talk.scroll_relative(y=pages * talk.size.height, animate=False)

    def action_send(self) -> None:
        box = self.query_one(Input)
        if not (typed := box.value.strip()):
            return
        try:
            prefix, text = read_line(typed)
        except FactoryError as error:
            self.complain(str(error))
            return
        is_message = prefix not in ("/withdraw", "/agent")
        talk, exchange = self._talks[self._role], Exchange(text if is_message else typed)
        role, exchange.is_open = self._role, True

        def tell(receipt: str) -> None:
            exchange.note = receipt.replace("--now", "/now").replace("--ask", "/ask")

        def show(piece: str) -> None:
            exchange.reply += piece

        def take(factory: Factory) -> None:
            try:
                why_unanswered = self._conversation.take(factory, role, prefix, text, tell, show)
                exchange.note = why_unanswered or exchange.note
            finally:
                exchange.is_open = False

        def refuse(error: str) -> None:
            talk[:] = [each for each in talk if each is not exchange]
            box.value = box.value or typed
            box.cursor_position = len(box.value)
            self.complain(error)
            self.redraw()

        box.clear()
        talk.append(exchange)
        self.complain("")
        self._typing.resume()
        self.dashboard.act(take, failed=refuse)

    def _recall(self, role: str, history: list[tuple[str, str]]) -> None:
        known = {asked for asked, _ in history} | {each.asked for each in self._talks[role]}
        unanswered = [(m.text, "") for m in self._messages(role) if m.text not in known]
        self._talks[role][:0] = [Exchange(*pair) for pair in (*history, *unanswered)]
        self.redraw()

    def _messages(self, role: str) -> list[e.MessageSent]:
        card = self.dashboard.snapshot.state.cards.get(self._number or 0)
        return [m for m in card.history(e.MessageSent) if m.role == role] if card else []

    def _roles(self) -> list[str]:
        return list(dict.fromkeys([*MAIN_ROLES, *sorted(self.dashboard.snapshot.state.crew)]))

    def _role_row(self, width: int) -> Iterator[Row]:
        roles, parts = self._roles(), list[Part]()
        for role in roles:
            ink = "bold reverse accent" if role == self._role else "quiet"
            parts.append((f" {role} ", f"{ink} @role('{role}')"))
        end = roles.index(self._role) + 1
        start = next((n for n in range(end) if width_of(parts[n:end]) < width), 0)
        yield Row(tuple(parts[start:]))

    def _rows(self, width: int) -> Iterator[Row]:
        state, role = self.dashboard.snapshot.state, self._role
        card, talk = state.cards.get(self._number or 0), self._talks[role]
        standings = {m.text: message_status(card, m) for m in self._messages(role) if card}
        if not talk:
            reach = f"before card {card.id} can land" if card else "as guidance for every card"
            reach = "about this landed card" if card and card.column == "done" else reach
            yield from (line(f"The {role} reads what you say {reach}.", most=2), BLANK)
            for prefix, does in PREFIXES.items():
                yield Row(((does, "quiet"),), ((f"{prefix:<11}", "accent"),), most=2, hangs=True)
            yield BLANK
        for seq, given in state.guidance.items():
            if given.role == role:
                yield from (line(f"Guidance {seq}: {given.text}", "person", 3), BLANK)
        for each in talk:
            standing = standings.get(each.asked, "")
            yield Row((("you  ", "bold person"), (standing, STANDING_INKS.get(standing, ""))))
            yield from prose(each.asked, gutter=(("│ ", "person"),))
            if each.note and standing != "read":
                yield line(each.note, "italic quiet", 4)
            if each.reply or each.is_open:
                yield from (BLANK, line(role, "bold accent"))
                yield from prose(
                    each.reply.rstrip() + " …" * each.is_open, gutter=(("│ ", "accent"),)
                )
            yield BLANK
