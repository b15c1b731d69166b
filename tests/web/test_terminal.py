"""`factory watch --web`, from a plain client and from real Chromium."""

import json
import subprocess
from pathlib import Path

import httpx
import psutil

from tests.kit.counterparts import need, need_program
from tests.kit.project import DEADLINE_SECONDS, wait_until


def test_only_its_own_page_on_loopback_is_let_in(project, server):
    url = httpx.URL(server.address)
    sockets = psutil.Process(server.pid).net_connections()
    assert [tuple(each.laddr) for each in sockets] == [("127.0.0.1", url.port)]
    with httpx.Client(base_url=url, trust_env=False) as client:
        page = client.get("")
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert client.get("static/js/textual.js").is_success
        for path, headers in (
            (url.join("/"), {}),
            (url.join("/guess/"), {}),
            ("", {"Host": f"rebound.example:{url.port}"}),
            ("ws", {}),
            ("ws", {"Origin": "null"}),
            ("ws", {"Origin": "http://127.0.0.1:1"}),
        ):
            assert client.get(path, headers=headers).status_code == 403, (path, headers)
    taken = project.run("watch", "--web", "--port", url.port)
    assert (taken.returncode, "Cannot use port" in taken.stderr) == (2, True)


def test_chromium_adds_a_card_and_another_page_cannot(project, server):
    node = need("node")
    chromium = need_program("chromium")
    env = project.env | {"NODE_PATH": str(node / "node_modules")}
    del env["TMPDIR"]  # Chromium makes a socket there, whose path must be short.
    script = Path(__file__).with_name("terminal.js")
    picture = project.folder / "page.png"
    argv = [node / "node/bin/node", script, server.address, chromium, picture]
    seconds = 3 * DEADLINE_SECONDS  # Two pages and a dashboard start, one after another.
    done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=seconds)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert project.card()["title"] == "From a browser"
    assert (seen["errors"], seen["isLetIn"]) == ([], False)
    assert {url.startswith(server.address) for url in seen["requests"]} == {True}
    wait_until(lambda: not psutil.Process(server.pid).children(), "the closed tab's dashboard")
