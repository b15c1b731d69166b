"""The chats that the page holds. Each answer runs on a thread, and outlasts its request."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import closing

from aiohttp import web

from bandit_py.actions.everyday.watch import READ_ERRORS
from bandit_py.actions.factory import Factory, Warn, factory_at
from bandit_py.actions.steer.chat import checked_message
from bandit_py.actions.steer.chat_input import ChatSession, read_line
from bandit_py.core.cards.conversation import Exchange
from bandit_py.core.errors import RefusedError

MAX_OPEN_ANSWERS = 8
KEPT_EXCHANGES = 200


class Chats:
    """The session of each card's chat, and the latest exchanges. All tabs share them."""

    def __init__(self, factory: Factory, on_change: Callable[[], None], warn: Warn) -> None:
        self._project = factory.project
        self._on_change = on_change
        self._warn = warn
        self._lock = threading.Lock()
        self._sessions: dict[int | None, ChatSession] = {}
        self._exchanges: deque[tuple[int | None, str, Exchange]] = deque(maxlen=KEPT_EXCHANGES)
        self._threads: list[threading.Thread] = []

    async def running(self, _: web.Application) -> AsyncIterator[None]:
        """Stop the answers that are under way when the application ends."""
        yield
        for session in list(self._sessions.values()):
            session.end()
        for thread in self._threads:
            await asyncio.to_thread(thread.join)

    def exchanges(self, number: int | None, role: str) -> list[Exchange]:
        """Return what was said here with the role about this card, oldest first."""
        with self._lock:
            return [each for card, to, each in self._exchanges if (card, to) == (number, role)]

    def say(self, number: int | None, role: str, line: str) -> None:
        """Carry out a chat line, and return once it is accepted. Raise if it is refused."""
        prefix, text = read_line(line)
        is_message = prefix not in ("/withdraw", "/agent")
        exchange = Exchange(checked_message(text) if is_message else line, is_open=True)
        accepted: Future[None] = Future()

        def accept(receipt: str) -> None:
            """Put the line in the conversation, with flags spelled as the chat's prefixes."""
            exchange.note = receipt.replace("--now", "/now").replace("--ask", "/ask")
            with self._lock:
                self._exchanges.append((number, role, exchange))
            accepted.set_result(None)
            self._on_change()

        def show(piece: str) -> None:
            """Add a piece of text to the reply."""
            exchange.reply += piece
            self._on_change()

        def take(session: ChatSession) -> None:
            """Send the line and wait for the reply, or note why none comes."""
            try:
                if prefix == "/ask":  # Nothing is recorded for it, so no receipt comes.
                    accept("")
                factory = factory_at(self._project, self._warn)
                with closing(factory.store):
                    exchange.problem = session.take(factory, role, prefix, text, accept, show)
            except READ_ERRORS as error:
                exchange.problem = str(error)
            finally:
                exchange.is_open = False
                if not accepted.done():
                    accepted.set_exception(RefusedError(exchange.problem or "Nothing was sent."))
                self._on_change()

        self._start(number, take)
        accepted.result()

    def _start(self, number: int | None, take: Callable[[ChatSession], None]) -> None:
        """Call `take` on a new thread with the card's session. Raise if too many run already."""
        with self._lock:
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if len(self._threads) >= MAX_OPEN_ANSWERS:
                raise RefusedError(f"{MAX_OPEN_ANSWERS} answers are under way. Wait for one.")
            session = self._sessions.setdefault(number, ChatSession(number))
            self._threads.append(threading.Thread(target=take, args=(session,)))
            self._threads[-1].start()
