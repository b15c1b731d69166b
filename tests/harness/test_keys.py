"""A key reaches its host and nothing else, wherever a profile has it."""

import json

import pytest

from bandit_py.harness.hosted.http_common import basic_token
from tests.harness.api_kit import frame, hosting, refuses, stream

SECRET = "swordfish-0123456789"
PLACES = {
    "login": lambda url: {"command": url.replace("//", f"//me:{SECRET}@")},
    "query": lambda url: {"command": url + "/v1?code=${WORD}&api-version=2026-01-01-preview"},
    "header": lambda url: {"command": url, "gateway": {"baseUrl": url, "headers": {"x-a": SECRET}}},
}


def stored(project):
    files = (path for path in project.home.rglob("*") if "harnesses" not in path.parts)
    return "".join(path.read_text(errors="replace") for path in files if path.is_file())


@pytest.mark.parametrize("protocol", ["api", "uhp", "acp"])
def test_a_key_that_a_host_echoes_is_neither_stored_nor_shown(protocol, project):
    project.env["WORD"] = SECRET
    token = basic_token(f"me:{SECRET}")
    shown = ""
    for name, place in PLACES.items():
        sent = token if name == "login" else SECRET
        with hosting(refuses(401, f"No such key: {SECRET} {sent} as application/json")) as host:
            project.add_profile(name, protocol=protocol, model="big", **place(host.url))
            shown += (tried := project.run("harnesses", "test", name)).stderr
        assert "as application/json" in tried.stderr
        assert sent in f"{host.seen[0].path} {host.seen[0].headers}"
        assert host.seen[0].path.startswith(("/v1/chat/completions", "/v1/uhp", "/v1/health"))
    shown += project.ok("harnesses") + project.ok("harnesses", "--json")
    shown += project.drain("--agent", "login").stdout
    assert "login, on big at " in shown
    assert not [key for key in (SECRET, token) if key in shown + stored(project)]


def test_a_key_in_pieces_is_not_typed(project):
    pieces = f"It is {SECRET[:9]}", f"{SECRET[9:]} now."
    events = [frame({"choices": [{"delta": {"content": piece}}]}) for piece in pieces]
    project.env["WORD"] = SECRET
    with hosting(stream(*events, "data: [DONE]\n\n")) as host:
        project.add_profile("own", protocol="api", command=host.url, env={"MY_KEY": "${WORD}"})
        said = project.ok("chat", "critic", "Well?", "--agent", "own", "--model", "big")
    assert "It is ${MY_KEY} now." in said
    assert SECRET not in said + stored(project) + json.dumps(host.seen[0].body)
