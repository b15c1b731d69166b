"""Follows the log, and tells each open tab when there is something new to show."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from aiohttp import WSCloseCode, web

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.everyday.watch import Watcher
from bandit_py.actions.factory import Factory, Warn

MAX_TABS = 64
HEARTBEAT_SECONDS = 30


class LiveUpdates:
    """The latest snapshot of the factory, and the sockets of the tabs that show it.

    They are WebSockets, since a browser keeps at most six plain connections to one host.
    """

    def __init__(self, factory: Factory, warn: Warn) -> None:
        self.watcher = Watcher(factory, self._take_snapshot, warn)
        self.snapshot = self.watcher.first
        self._tabs: set[asyncio.Event] = set()  # Each is set when its tab is behind.
        self._loop: asyncio.AbstractEventLoop | None = None

    async def running(self, _: web.Application) -> AsyncIterator[None]:
        """Follow the log for as long as the application runs."""
        self._loop = asyncio.get_running_loop()
        self.watcher.start()
        yield
        self._loop = None
        self.watcher.stop()

    async def connect(self, request: web.Request) -> web.StreamResponse:
        """Send a tab a message now and after each change, until it is closed."""
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS)
        await socket.prepare(request)
        if len(self._tabs) >= MAX_TABS:
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER)
            return socket
        is_behind = asyncio.Event()
        is_behind.set()  # Something may have happened since its page was rendered.
        self._tabs.add(is_behind)
        sender = asyncio.create_task(_send_changes(socket, is_behind))
        try:
            async for _ in socket:
                pass  # A tab sends nothing. Reading notices when it goes.
        finally:
            self._tabs.discard(is_behind)
            sender.cancel()
        return socket

    def announce_change(self) -> None:
        """Have every tab fetch its page again. Any thread may call this."""
        if loop := self._loop:
            loop.call_soon_threadsafe(self._wake_tabs)

    def _take_snapshot(self, snapshot: DashboardSnapshot) -> None:
        """Keep a snapshot that the watcher's thread has built, and wake the tabs."""
        self.snapshot = snapshot
        self.announce_change()

    def _wake_tabs(self) -> None:
        """Mark every tab as behind."""
        for is_behind in self._tabs:
            is_behind.set()


async def _send_changes(socket: web.WebSocketResponse, is_behind: asyncio.Event) -> None:
    """Send one message each time that the tab falls behind."""
    with suppress(ConnectionError):
        while await is_behind.wait():
            is_behind.clear()
            await socket.send_str("changed")
