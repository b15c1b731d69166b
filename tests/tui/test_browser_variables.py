"""The terminal view in the browser, driven over its WebSocket."""

import asyncio
import re

import aiohttp

from tests.kit.project import DEADLINE_SECONDS, wait_until
from tests.web.conftest import start_server


def test_no_check_or_chat_inherits_the_variables_of_the_terminal_view(project):
    project.script(work="touch a", chat='env >"$CONTROL/chat"; echo Noted.')
    project.task("A card", "--check", f"env >{project.control}/check; test -f a")
    address = start_server(project).address
    origin = re.match(r"http://[^/]+", address)[0]
    keys = {
        b"No daemon runs": "s",
        b"proven": "c",
        b"The critic reads": "Quite so",
        b"Quite so": "\r",
        b"Noted.": "",
    }

    async def press_keys():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}ws?width=120&height=40", origin=origin) as socket,
        ):
            for words, key in keys.items():
                drawn = b""
                while words not in drawn:
                    assert not socket.closed, drawn
                    data = (await socket.receive(DEADLINE_SECONDS)).data
                    drawn += data if isinstance(data, bytes) else b""
                await socket.send_json(["stdin", key])

    try:
        asyncio.run(press_keys())
        wait_until(lambda: project.events("errand.ended"))
    finally:
        project.run("stop")
    for name in ("check", "chat"):
        variables = (project.control / name).read_text()
        assert "PATH=" in variables
        assert not re.findall(r"^(?:TEXTUAL_|COLUMNS=|ROWS=|TERM_PROGRAM).*", variables, re.M)
