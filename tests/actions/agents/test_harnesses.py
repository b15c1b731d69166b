"""Profiles, transports, models and the doctor."""

import json
import os
import pty
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bandit_py.core.config.model_names import SHORTHANDS
from bandit_py.core.config.settings import Seat, Settings
from bandit_py.core.errors import FactoryError
from bandit_py.harness.prices import price_of
from bandit_py.harness.profiles import choose_profile, load_profiles
from tests.kit.project import FACTORY


@pytest.mark.parametrize(
    ("agent", "transport", "name"),
    [
        ("claude", None, "claude"),
        ("claude", "acp", "claude-acp"),
        ("claude-acp", "headless", "claude"),
        ("claude", "herdr", "claude-herdr"),
        ("claude", "api", "api"),
        (None, "api", "api"),
        ("pi", "codex", "codex"),
    ],
)
def test_a_seat_finds_its_profile(tmp_path, agent, transport, name):
    assert (
        choose_profile(load_profiles(tmp_path), Seat(agent=agent, transport=transport)).name == name
    )


@pytest.mark.parametrize(
    ("own", "agent", "transport", "name"),
    [
        ({"name": "acp"}, "claude", "acp", "acp"),
        ({"name": "acp"}, "pi", "acp", "acp"),
        ({"name": "acp"}, None, "acp", "acp"),
        ({"name": "acp"}, "claude", None, "claude"),
        ({"name": "acp"}, "claude-acp", "acp", "claude-acp"),
        ({"name": "acp", "agent": "codex"}, "claude", "acp", "claude-acp"),
        ({"name": "api"}, "claude", "api", "api"),
        ({"name": "unrelated"}, "claude", "api", "house"),
    ],
)
def test_the_users_profile_wins_over_a_protocol_of_its_name(tmp_path, own, agent, transport, name):
    for profile in (
        {"protocol": "acp", "command": "x"} | own,
        {"name": "house", "protocol": "api"},
    ):
        (tmp_path / f"{profile['name']}.json").write_text(json.dumps(profile))

    chosen = choose_profile(load_profiles(tmp_path), Seat(agent=agent, transport=transport))

    assert chosen.name == name


def test_a_seat_is_labelled_by_who_really_plays():
    labels = [Seat(agent="claude", transport=way).label for way in (None, "acp", "api", "codex")]
    assert labels == ["claude", "claude over acp", "api", "codex"]
    with pytest.raises(FactoryError, match="two entries have one name"):
        Settings.read({"pool": [{"agent": name, "transport": "api"} for name in "ab"]}, "config")


@pytest.mark.parametrize(
    ("transport", "cause"), [("uhp", "harnesses add"), ("acpp", "'acp'"), ("herdr", "no interface")]
)
def test_a_transport_that_leads_nowhere_says_so(tmp_path, transport, cause):
    with pytest.raises(FactoryError, match=cause):
        choose_profile(load_profiles(tmp_path), Seat(agent="api", transport=transport))


@pytest.mark.parametrize(
    ("agent", "typed", "passed"),
    [
        ("claude", "Opus", "anthropic/opus"),
        ("opencode", "sonnet", "anthropic/claude-sonnet-5-5"),
        ("api", "anthropic/haiku", "anthropic/claude-haiku-5-5"),
        ("pi", "gemini/flash", "google/flash"),
        ("codex", "ollama/qwen:7b", "ollama/qwen:7b"),
    ],
)
def test_a_model_is_named_in_each_agents_words(tmp_path, agent, typed, passed):
    assert load_profiles(tmp_path)[agent].model_for("actor", typed) == passed


def test_each_shorthand_has_a_price():
    assert all(price_of(model, {}) for model in SHORTHANDS.values())


def test_each_way_to_an_agent_can_reach_ollama(tmp_path):
    profiles = load_profiles(tmp_path).values()
    assert all("ollama" in p.providers for p in profiles if p.agent or p.protocol == "headless")


def test_a_profile_is_added_tried_and_removed(project):
    project.ok("harnesses", "add", "echo", "sh", "-c", "echo ready")
    assert project.run("harnesses", "add", "echo", "true").returncode == 1
    assert project.run("harnesses", "add", "../up", "true").returncode == 2
    listed = {entry["name"]: entry for entry in json.loads(project.ok("harnesses", "--json"))}
    assert [name for name, entry in listed.items() if entry["active"]] == ["scripted"]
    assert (listed["echo"]["installed"], listed["claude"]["installed"]) == (True, False)
    assert "ready" in project.ok("harnesses", "test", "echo")
    assert json.loads(project.ok("harnesses", "test", "echo", "--json"))["reply"].strip() == "ready"
    assert project.run("harnesses", "test", "claude").returncode == 1
    project.ok("harnesses", "remove", "echo")
    assert "echo" not in project.ok("harnesses", "list")
    assert project.run("harnesses", "remove", "claude").returncode == 2


def failures(project):
    done = project.run("doctor", "--json")
    checks = json.loads(done.stdout)["checks"]
    failed = [check for check in checks if check["status"] == "fail"]
    assert done.returncode == bool(failed)
    assert all(check["fix"] for check in failed)
    return [check["name"] for check in failed]


def test_the_doctor_finds_each_fault(bare):
    assert failures(bare) == ["git"]
    project = bare.create(checks=[{"name": "test", "command": "cd . && true"}])
    project.task()
    assert failures(project) == []
    good = (project.home / "config.json").read_text()
    for name, config in [
        ("agent", {"agent": "claude"}),
        ("sign-in", {"agent": "api", "model": "opus"}),
        ("sign-in", {"agent": "api"}),
        ("sign-in", {"agent": "api", "model": "ollama/x", "roles": {"actor": {"model": "opus"}}}),
        ("checks", {"checks": [{"name": "test", "command": "no-such-runner -q"}]}),
        ("roles", {"roles": {"jester": {}}}),
        ("config", {"wokers": 2}),
    ]:
        project.configure(**config)
        assert name in failures(project)
        (project.home / "config.json").write_text(good)
    log = next(project.home.glob("events/*.jsonl"))
    log.write_bytes(log.read_bytes().replace(b'"seq":2,', b'"seq":7,'))
    assert failures(project) == ["log"]


class Ollama(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/api/tags" else 404)
        self.end_headers()
        self.wfile.write(b'{"models": [{"name": "qwen:7b"}]}')


def test_the_picker_lists_agents_and_the_ollama_catalogue(project):
    (project.home / "config.json").write_text('{"checks": []}')
    with HTTPServer(("127.0.0.1", 0), Ollama) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        env = project.env | {"OLLAMA_HOST": f"127.0.0.1:{server.server_port}"}
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"9\n1\n5\nnone\n")
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        subprocess.run([FACTORY, ".", "--drain"], cwd=project.root, env=env, timeout=90, **streams)
        os.close(terminal)
        os.close(keyboard)
    config = json.loads((project.home / "config.json").read_text())
    assert (config["agent"], config["model"]) == ("scripted", "ollama/qwen:7b")
