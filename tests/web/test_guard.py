"""Who may post a form or follow the live stream, on loopback and behind a proxy."""

import re

import httpx
import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.web.guard import host_name
from tests.kit.project import DEADLINE_SECONDS, wait_until
from tests.web.conftest import start_server

PROXY = "laptop.example"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def test_only_the_page_itself_may_post_or_follow_the_live_stream(project):
    server = start_server(project, "--allow-host", PROXY.upper())
    url = httpx.URL(server.address)
    wait_until(lambda: f"https://{PROXY}{url.path}" in server.output.read_text())
    own, tunnel = f"http://127.0.0.1:{url.port}", f"localhost:{url.port}"
    let_in = [
        {"Origin": own},
        {"Host": tunnel, "Origin": f"http://{tunnel}"},
        {"Host": PROXY, "Origin": f"https://{PROXY}"},
        {"Host": f"{PROXY}:8443", "Origin": f"https://{PROXY}:8443"},
        {"Origin": f"https://{PROXY}"},  # A proxy may rewrite the Host.
    ]
    kept_out = [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"https://{PROXY}.other.example"},
        {"Host": PROXY, "Origin": f"https://{PROXY}:8443"},
        {"Host": f"sub.{PROXY}", "Origin": f"https://sub.{PROXY}"},
        {"Host": f"other.example:{url.port}", "Origin": f"http://other.example:{url.port}"},
    ]
    with httpx.Client(base_url=url, trust_env=False, timeout=DEADLINE_SECONDS) as client:

        def statuses(headers, root=url):
            posted = client.post(root.join("new"), data={"title": "A card"}, headers=headers)
            assert "default-src 'none'" in posted.headers["Content-Security-Policy"]
            with client.stream("GET", root.join("live"), headers=headers | UPGRADE) as live:
                return posted.status_code, live.status_code

        for headers in kept_out:
            assert statuses(headers) == (403, 403), headers
        for headers in let_in:
            assert statuses(headers) == (200, 101), headers
            assert statuses(headers, url.join("/wrong/")) == (403, 403), headers
        assert client.get("cards/1/cancel").status_code == 405
    assert len(project.events("card.created")) == len(let_in)


@pytest.mark.parametrize(
    "typed", ["", "*", "*.example", "https://a.example", "a.example:80", "a/b"]
)
def test_an_allowed_host_is_one_plain_name(typed):
    with pytest.raises(FactoryError, match=re.escape(f"got '{typed}'")):
        host_name(typed)
