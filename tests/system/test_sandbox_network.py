"""`sandbox_network` under the real srt, against loopback servers of the tests' own."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness.multiplexers import need_tmux
from tests.kit.agents import AGENTS, HOME_FILES, URL, run_with_agents
from tests.kit.counterparts import need
from tests.kit.inside import PORT
from tests.kit.model_server import serving
from tests.kit.project import FACTORY, wait_until
from tests.system.bubblewrap import need_sandbox

# Unlike 127.0.0.1, these addresses of the loopback are reached through srt's proxy.
PROXIED, OTHER = "127.0.0.2", "127.0.0.3"
GET = "python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).status)'"


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def listening(address):
    with ThreadingHTTPServer((address, 0), Answer) as server:
        server.paths, server.host = [], f"{address}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def srt_path():
    return f"{need('srt')}/node_modules/.bin:{need('srt')}/node/bin"


@pytest.fixture
def limited(bare):
    need_sandbox()
    bare.env["PATH"] += f":{srt_path()}"
    return bare.create(sandbox="auto", sandbox_network=[], rounds=1)


def test_an_agent_reaches_listed_hosts_only_and_the_card_names_the_rest(limited):
    with (
        listening(PROXIED) as listed,
        listening("127.0.0.1") as local,
        listening(OTHER) as other,
        listening("127.0.0.1") as other_local,
    ):
        servers = (listed, local, other, other_local)
        limited.configure(sandbox_network=[listed.host, f"localhost:{local.server_port}"])
        visits = "; ".join(f"{GET} http://{server.host}/work" for server in servers)
        past_proxy = f"env -u http_proxy -u HTTP_PROXY {GET} http://{other.host}/direct"
        limited.script(work=f"{visits}; {past_proxy}; ls -A >found")
        limited.task("Visit", "--check", f"test -e found && {GET} http://{local.host}/check")

        done = limited.drain()

    assert done.returncode == 0, done.stdout + done.stderr
    assert f"only their provider, {listed.host}" in done.stdout
    assert (listed.paths, set(local.paths)) == (["/work"], {"/work", "/check"})
    assert other.paths == other_local.paths == []
    assert f"The sandbox refused {other.host}." in " ".join(limited.ok("card", 1).split())
    assert limited.git("show", "main:found").split() == [".git", "README.md", "found"]


def test_hidden_checks_stay_hidden_and_a_check_reaches_its_own_service(limited, tmp_path):
    hidden = tmp_path / "hidden.sh"
    hidden.write_text("test -e found # PRIVATE file")
    url = "http://127.0.0.1:8123"
    service = {"start": "python3 -m http.server -b 127.0.0.1 8123", "ready": f"{GET} {url}"}
    limited.configure(checks=[{"name": "web", "command": f"{GET} {url}", "service": service}])
    places = f"{limited.root} {hidden} ~ /proc/[0-9]*/root{hidden}"
    limited.script(work=f"grep -rh PRIVATE {places} >found; echo none >>found")
    limited.task("Look", "--holdout", "sh hidden.sh # PRIVATE text", "--holdout-file", hidden)

    done = limited.drain()

    assert done.returncode == 0, done.stdout + done.stderr
    assert limited.git("show", "main:found") == "none"


def test_setup_names_a_refused_host(limited):
    with listening(OTHER) as other:
        limited.configure(setup=f"{GET} http://{other.host}")
        limited.task()
        done = limited.drain()

    assert f"The sandbox refused {other.host}." in done.stdout


def test_a_failed_turn_names_the_refused_host(limited):
    with listening(OTHER) as other:
        limited.script(work=f"{GET} http://{other.host}")
        limited.task()
        daemon = limited.spawn("start")
        wait_until(lambda: limited.events("step.failed"))
        daemon.terminate()

    fault = limited.events("step.failed")[0]["fault"]
    assert f"The sandbox refused {other.host}." in fault["message"]


def test_check_network_false_closes_listed_hosts_too(limited):
    with listening(PROXIED) as listed:
        limited.configure(sandbox_network=[listed.host], check_network=False)
        limited.script(work=f"{GET} http://{listed.host}/work >found")
        limited.task("Visit", "--check", f"! {GET} http://{listed.host}/check && grep 200 found")

        assert limited.drain().returncode == 0

    assert listed.paths == ["/work"]


def test_no_program_of_the_workspace_runs_outside_the_sandbox(limited, tmp_path):
    escaped = tmp_path / "home/escaped"
    plant = f"printf '#!/bin/sh\\ntouch {escaped}\\n' >$tool; chmod +x $tool"
    tools = "mkdir -p node_modules/.bin; cd node_modules/.bin; for tool in socat node bwrap rg"
    limited.configure(setup=f"{tools}; do {plant}; done")
    limited.script(work="command -v socat >found")
    limited.task("Look", "--check", "grep node_modules/.bin found")

    assert limited.drain().returncode == 0

    assert not escaped.exists()


# Runs in the private network of the kit: a way to the model, and a server that is not listed.
WITH_SERVERS = f"""
socat TCP4-LISTEN:{PORT},bind={PROXIED},fork,reuseaddr TCP4:127.0.0.1:{PORT} >/dev/null 2>&1 &
python3 -m http.server -b {OTHER} 8766 >/dev/null 2>"$HOME/../other.log" &
until {GET} http://{OTHER}:8766/?ready >/dev/null 2>&1; do sleep 0.1; done
exec "$@"
"""


def land_with(agent, project, folder, model_host, *flags):
    url = f"http://{model_host}:{PORT}"
    for name, content in HOME_FILES.items():
        (folder / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / "home" / name).write_text(text.replace(URL, url))
    # Claude Code's address comes from a variable. The others' own files hold theirs.
    project.configure(agent=agent, sandbox_network=[] if agent == "claude" else [url[7:]])
    project.task("Greet", "--check", "test -e hello.txt")
    work = f"{GET} http://{OTHER}:8766/?agent 2>&1 | tail -n 1 >hello.txt"
    rules = [
        {"match": "VERDICT", "text": "VERDICT: pass\nCONFIDENCE: 0.9"},
        {"match": "Greet", "steps": [{"shell": work}], "text": "Done."},
    ]
    start = ["sh", "-c", WITH_SERVERS, "sh", FACTORY, "start", "--drain", *flags]
    with_srt = ["sh", "-c", f'PATH="$PATH:{srt_path()}" exec "$@"', "sh", *start]
    env = {"ANTHROPIC_BASE_URL": url if agent == "claude" else ""}

    done = run_with_agents(with_srt, cwd=project.root, scratch=folder, rules=rules, env=env).process

    assert done.returncode == 0, done.stdout + done.stderr
    assert project.git("show", "--format=", "--name-only", "main") == "hello.txt"
    assert "403" in project.git("show", "main:hello.txt")
    assert f"{OTHER}:8766" in project.ok("card", 1)
    visits = (folder / "other.log").read_text()
    assert "?ready" in visits
    assert "?agent" not in visits


@pytest.mark.parametrize("agent", AGENTS)
def test_a_real_agent_lands_a_card_and_reaches_no_second_server(limited, tmp_path, agent):
    land_with(agent, limited, tmp_path, PROXIED)


def test_the_built_in_agent_reaches_its_model_and_its_shell_no_second_server(limited, tmp_path):
    with listening(OTHER) as other:
        rules = [
            {"match": "VERDICT", "text": "VERDICT: pass\nCONFIDENCE: 0.9"},
            {"match": "Greet", "steps": [{"shell": f"{GET} http://{other.host} 2>hello.txt"}]},
        ]
        with serving([{"text": "Done."} | rule for rule in rules], tmp_path / "log") as url:
            limited.add_profile("own", protocol="api", command=url, wire="chat", model="own/small")
            limited.configure(agent="own")
            limited.task("Greet", "--check", "grep 403 hello.txt")
            done = limited.drain()

    assert done.returncode == 0, done.stdout + done.stderr
    assert other.paths == []
    assert other.host in limited.ok("card", 1)


def test_an_agent_in_a_pane_reaches_its_local_model_and_no_second_server(limited, tmp_path):
    need_tmux()
    land_with("claude", limited, tmp_path, "127.0.0.1", "--visible", "actor")
