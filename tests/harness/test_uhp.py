import random
import threading
import time
import uuid

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.core.usage import Usage
from bandit_py.harness.hosted import http_client
from bandit_py.harness.hosted.uhp import harness, task
from bandit_py.harness.protocol import Advertised, Identified, Said, ToolCalled, Typed
from bandit_py.system.process.runner import CancelToken
from tests.harness.turn import run_turn
from tests.kit.cluster import free_port
from tests.kit.project import wait_until
from tests.kit.uhp_host import KEY, VERSION, UhpHost, obedient, refusal

WRITE = "echo hello >hello.txt"
START = "POST /v1/responses"


@pytest.fixture
def updates():
    return []


@pytest.fixture
def turn(bare, monkeypatch, updates):
    monkeypatch.setattr(task, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(task, "RETRY_PAUSES_SECONDS", (0.02,) * 3)
    monkeypatch.setattr(task, "STOP_WIND_DOWN_SECONDS", 30)
    bare.git("init", "--quiet")
    bare.commit({"README.md": "A project.\n"})

    def run(agent=None, profile=None, request=None, **options):
        with UhpHost(bare.folder / "host", agent or obedient(WRITE), **options).serving() as host:
            keys = {"command": host.url, "key_env": "HOST"} | (profile or {})
            own = Profile(name="host", protocol="uhp", **keys)
            host.updates = updates
            request = {"env": {"HOST": KEY}} | (request or {})
            return run_turn(own, bare.root, host.updates.append, **request), host

    return run


def ending(**fields):
    return lambda task: task.ending.update(fields)


def failing(code, message):
    return ending(status="failed", error={"code": code, "message": message})


def test_a_card_lands_through_a_host(project):
    def agent(task):
        is_work = "hand-back" in task.prompt
        task.response["model"] = "small"
        task.response["metadata"] |= {"requested_model": "big", "model_fallback": True}
        grade = obedient("test -f hello.txt", "VERDICT: pass\nCONFIDENCE: 0.9")
        (obedient(f"test ! -e .env; {WRITE}", f"Used {KEY}.") if is_work else grade)(task)

    project.write({".env": "private\n"})
    project.env["HOST"] = KEY
    with UhpHost(project.folder / "host", agent).serving() as host:
        project.add_profile("host", protocol="uhp", command=f"{host.url}/v1/", key_env="HOST")
        project.configure(agent="host", model="big", copy=[".env"])
        project.task("Greet", "--check", "grep hello hello.txt")
        project.drain()
    assert project.board()["done"] == [1]
    assert project.git("show", "--format=", "--name-only") == "hello.txt"
    assert "Factory-Agent: host (small)" in project.git("log", "-1")
    assert host.sessions == {}
    kept = [path for path in project.home.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in kept)


def test_what_is_sent_and_what_is_reported(turn, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")  # None for a local host.
    monkeypatch.setenv("no_proxy", "")
    gateway = {"baseUrl": "unused", "headers": {"X-Team": "${TEAM}"}}
    request = {"model": "anthropic/big", "env": {"HOST": KEY, "TEAM": "blue"}, "prompt": "\ud800"}
    profile = {"harness_id": "chrn_1", "gateway": gateway}
    result, host = turn(obedient(WRITE, f"It is {KEY} now."), profile, request)
    [call] = host.asked(START)
    assert (call.headers["x-team"], call.headers["uhp-version"]) == ("blue", VERSION)
    assert (call.body["model"], call.body["timeout_seconds"]) == ("big", 120)
    assert call.body["metadata"] == {"harness_id": "chrn_1"}
    assert host.updates[:2] == [Advertised("Stand-in 1", tuple(host.features)), Identified("big")]
    assert ToolCalled("Bash", f"cd project && {WRITE}") in host.updates
    typed = "".join(update.text for update in host.updates if isinstance(update, Typed))
    assert (typed, result.reply) == (f"It is {KEY} now.", "It is ${HOST_KEY} now.")
    assert result.usage == Usage(input_tokens=100, output_tokens=20, cache_read_tokens=7)


@pytest.mark.parametrize(
    ("options", "posts"),
    [
        ({"drop": 4}, 1),
        ({"drop": 0}, 2),
        ({"lacks": ["streaming"]}, 1),
        ({"mishaps": {START: [refusal(503, "harness_unavailable")]}}, 2),
        ({"drop": 1, "mishaps": {"GET /v1/responses": [(502, b"<html>"), (200, b"{")]}}, 1),
    ],
)
def test_a_broken_connection_neither_loses_the_work_nor_doubles_it(turn, bare, options, posts):
    result, host = turn(**options)
    assert (result.fault, result.reply, result.usage.input_tokens) == (None, "Wrote it.", 100)
    assert (bare.root / "hello.txt").exists()
    assert len(host.tasks) == len({call.headers["idempotency-key"] for call in host.asked(START)})
    assert (len(host.tasks), len(host.asked(START))) == (1, posts)
    assert sum(isinstance(update, ToolCalled) for update in host.updates) == 3
    assert host.updates.count(Said("Wrote it.")) == 1


def test_nothing_is_sent_twice_to_a_host_without_idempotency(turn):
    result, host = turn(lambda task: None, drop=0, lacks=["idempotency"])
    assert (result.fault.kind, len(host.asked(START))) == ("server", 1)


def test_odd_events_are_passed_over(turn):
    def answer(call):
        call.open_stream()
        call.wfile.write(b"stray\n\ndata: not json\n\ndata: [1]\n\ndata: " + b"[" * 10**4 + b"\n\n")
        call.send_event({"type": "acme.unknown", "padding": "x" * 8_000_000, "response": 1})
        call.send_event({"type": "response.output_item.done", "item": {"type": "message"}})
        call.send_event({"type": "error", "code": "provider_error", "message": "Trying again."})
        output = [None, {"type": "message", "content": [3, {"text": "Half a pair: \ud83d"}]}]
        done = {"id": "1", "status": "completed", "usage": {"input_tokens": "9"}, "output": output}
        call.send_event({"type": "response.completed", "response": done})

    result, _ = turn(request={"may_edit": False}, mishaps={START: [answer]})
    assert (result.fault, result.reply, result.usage) == (None, "Half a pair: ?", Usage())


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"mishaps": {"GET /v1/uhp": [(404, {})]}}, "launch", "the protocol `api`"),
        ({"mishaps": {"GET /v1/uhp": [(200, b"Ollama is running")]}}, "launch", "`api`"),
        ({"mishaps": {"GET /v1/uhp": [(308, b"", {"location": "/new"})]}}, "launch", "to /new"),
        ({"lacks": ["files_input", "files_output"]}, "launch", "without files"),
        ({"mishaps": {START: [refusal(404, "harness_not_found")]}}, "launch", "harness_not_found"),
        ({"mishaps": {START: [refusal(403, "insufficient_scope", KEY)]}}, "auth", "${HOST_KEY}"),
        ({"mishaps": {START: [refusal(429, "quota_exhausted")]}}, "limit", "quota_exhausted"),
        ({"mishaps": {START: [(502, b"<html>")] * 4}}, "server", "Bad Gateway"),
        ({"agent": failing("provider_error", "It said no.")}, "server", "It said no."),
        ({"agent": failing("harness_error", "Usage limit reached")}, "limit", "Usage limit"),
        ({"agent": failing("harness_error", "It broke.")}, "crash", "It broke."),
        ({"agent": failing("timeout", "Too slow.")}, "timeout", "time limit"),
        ({"agent": ending(status="cancelled")}, "crash", "cancelled on the host"),
        ({"request": {"env": {}}}, "auth", "needs $HOST"),
        ({"request": {"env": {"HOST": "two\nlines"}}}, "auth", "one line of ASCII"),
        ({"profile": {"command": "http://127.0.0.1:port"}}, "launch", "not a URL"),
    ],
)
def test_a_failure_is_classified_and_names_its_cause(turn, options, kind, words):
    result, host = turn(**options)
    assert (result.fault.kind, host.sessions) == (kind, {})
    assert words in result.fault.message


def test_an_endless_answer_is_cut_off(turn, monkeypatch):
    monkeypatch.setattr(http_client, "MAX_ANSWER_BYTES", 1000)
    result, _ = turn(mishaps={"GET /v1/uhp": [(200, b" " * 1001)]})
    assert "over 1,000 bytes. Have the agent write less" in result.fault.message


def test_a_large_project_is_uploaded(turn, bare, monkeypatch):
    monkeypatch.setattr(harness, "MAX_INLINE_BYTES", 5000)
    bare.commit({"large": random.Random(0).randbytes(10_000).hex()})
    refused, _ = turn(mishaps={"POST /v1/files": [refusal(413, "file_too_large")]})
    assert "Raise the host's limit" in refused.fault.message
    result, host = turn(obedient("mv large moved"))
    assert (result.fault, len(host.uploads)) == (None, 1)
    assert (bare.root / "moved").stat().st_size == 20_000


@pytest.mark.parametrize(("status", "kind"), [("completed", None), ("incomplete", "timeout")])
def test_work_done_after_the_patch_is_asked_for(turn, bare, status, kind):
    def agent(task):
        obedient("true")(task)
        task.shell(f"cd project; {WRITE}")
        task.ending["status"] = status

    result, host = turn(agent, reminded=lambda task: (task.hand_back(), task.say("Here.")))
    assert (result.fault and result.fault.kind, result.reply) == (kind, "Wrote it.")
    assert (bare.root / "hello.txt").exists()
    assert (result.usage.input_tokens, host.sessions) == (200, {})


def test_work_that_does_not_come_back_stays_on_the_host(turn):
    result, host = turn(lambda task: task.unpack(), reminded=lambda task: None)
    [session] = host.sessions
    assert result.fault.kind == "crash"
    assert f"stays on the host, in the session {session}" in result.fault.message


def test_an_open_tool_call_is_no_stall_and_the_time_limit_cancels_it(turn, updates):
    def agent(task):
        task.add("function_call", call_id="1", name="Bash", arguments="{}")
        task.cancelled.wait()

    request = {"stall_seconds": 4, "turn_seconds": 8, "may_edit": False}
    result, host = turn(
        agent, request=request | {"pulse": lambda: ToolCalled("Bash", "") in updates}
    )
    assert result.fault.kind == "timeout"
    assert all(task.cancelled.is_set() for task in host.tasks.values())


def test_a_stalled_agents_work_is_asked_for_once_its_task_has_wound_down(turn, bare, updates):
    frozen = threading.Event()

    def agent(task):
        task.unpack()
        task.shell(f"cd project; {WRITE}")
        frozen.set()
        task.cancelled.wait()
        frozen.clear()
        time.sleep(0.3)

    def hasty(call):
        """HarnessRouter says `cancelled` at once, and a task that starts then finds no files."""
        [task] = call.server.host.tasks.values()
        task.cancelled.set()
        call.send(200, task.response | {"status": "cancelled"})

    request = {"stall_seconds": 4, "turn_seconds": 9999}
    request["pulse"] = lambda: frozen.is_set() and any(isinstance(u, ToolCalled) for u in updates)
    result, host = turn(agent, request=request, mishaps={f"{START}/": [hasty]})
    assert (result.fault.kind, host.sessions) == ("stall", {})
    assert [call.line for call in host.calls].count(START) == 2
    assert (bare.root / "hello.txt").exists()


def test_a_stop_that_comes_before_the_id_still_cancels(turn):
    cancel_token = CancelToken(uuid.uuid4().hex)

    def late(call):
        cancel_token.stop.set()
        time.sleep(0.3)
        call.server.host.answer(call)

    def agent(task):
        task.cancelled.wait()

    result, host = turn(agent, request={"cancel_token": cancel_token}, mishaps={START: [late]})
    assert (result.fault.kind, result.usage.input_tokens) == ("stopped", 100)
    assert [task.response["status"] for task in host.tasks.values()] == ["cancelled"]


def test_a_stop_starts_no_second_task_and_keeps_the_work(turn):
    cancel_token = CancelToken(uuid.uuid4().hex)

    def agent(task):
        task.unpack()
        cancel_token.stop.set()
        task.cancelled.wait()

    result, host = turn(agent, request={"cancel_token": cancel_token})
    assert (result.fault.kind, len(host.tasks), len(host.sessions)) == ("stopped", 1, 1)


def test_a_stop_breaks_off_a_host_that_never_answers(turn):
    cancel_token = CancelToken(uuid.uuid4().hex)

    def mute(call):
        cancel_token.stop.set()
        wait_until(call.server.host.closing.is_set)

    result, _ = turn(request={"cancel_token": cancel_token}, mishaps={"GET /v1/uhp": [mute]})
    assert result.fault.kind == "stopped"
