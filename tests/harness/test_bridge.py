import subprocess
import sys
import uuid

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.core.secrets import Secrets
from bandit_py.harness.protocol import Advertised, Identified, Said, ToolCalled, Typed
from bandit_py.harness.streams.bridge import BridgeStream
from bandit_py.system.process.runner import CancelToken
from tests.harness.turn import run_turn
from tests.kit.bridge_host import LOGIN, BridgeHost, obedient

WRITE = "echo hello >hello.txt"
OUTSIDE = (400, {"error": "Directory is outside the configured --root boundary"})


@pytest.fixture
def turn(bare):
    bare.git("init", "--quiet")
    bare.commit({"README.md": "A project.\n"})

    def run(agent=None, mishaps=None, **request):
        with BridgeHost(agent or obedient(WRITE), mishaps).serving() as host:
            profile = Profile(name="bridge", protocol="acp", command=host.url, key_env="LOGIN")
            host.updates = []
            request = {"env": {"LOGIN": LOGIN}} | request
            return run_turn(profile, bare.root, host.updates.append, **request), host

    return run


def raising(message):
    def agent(session):
        raise RuntimeError(message)

    return agent


def test_a_card_lands_through_a_bridge(project):
    def agent(session):
        is_work = session.folder.name == "tree"
        grade = obedient("rm hello.txt", "VERDICT: pass\nCONFIDENCE: 0.9")
        (obedient(WRITE) if is_work else grade)(session)

    project.env["LOGIN"] = LOGIN
    with BridgeHost(agent).serving() as host:
        project.add_profile("bridge", protocol="acp", command=host.url, key_env="LOGIN")
        project.configure(agent="bridge")
        project.task("Greet", "--check", "grep hello hello.txt")
        project.drain()
    assert project.board()["done"] == [1]
    assert project.git("show", "--format=", "--name-only") == "hello.txt"
    assert host.sessions == {}


def test_what_is_sent_and_what_is_reported(turn):
    agent = obedient(WRITE, f"With {LOGIN.partition(':')[2]}.")
    result, host = turn(agent, model="ollama/a/b", prompt="/clear")
    [prompt] = [call.body for call in host.calls if call.line.endswith("prompt_async")]
    assert prompt["model"] == {"providerID": "ollama", "modelID": "a/b"}
    assert prompt["parts"] == [{"type": "text", "text": "Task:\n/clear"}]
    assert [update for update in host.updates if not isinstance(update, Typed)] == [
        Advertised("harness-remote, agent version 1.0", ("abort", "models")),
        Said("Let me see."),
        ToolCalled("bash", WRITE),
        Said("With ${HOST_PASSWORD}."),
        Identified("scripted/scripted"),
    ]
    assert result.is_whole


def test_growing_messages_are_passed_on_once():
    updates = []
    stream = BridgeStream(updates.append, Secrets())
    text = {"type": "text", "text": "One tw"}
    tool = {"type": "tool", "tool": "read", "state": {"status": "pending", "input": {"path": "a"}}}
    parts = [None, {"type": "reasoning", "text": "Hmm."}, {"type": "new"}, text]
    messages = [7, {"info": {"role": "assistant"}, "parts": parts}]
    stream.read_messages(messages, is_over=False)
    text["text"] += "o."
    parts.append(tool)
    stream.read_messages(messages, is_over=False)
    assert stream.open_tools
    tool["state"]["status"] = "error"
    stream.read_error("Session snapshot could not be saved")
    stream.read_messages(messages, is_over=True)
    assert updates == [Typed("One tw"), Typed("o."), Said("One two."), ToolCalled("read", "a")]
    assert (stream.open_tools, stream.last_error) == (set(), None)


def test_a_read_only_turn_reads_a_copy_with_its_history(turn, bare):
    agent = obedient("git log --format=%s | grep -q 'A commit'; git rm -q README.md")
    assert turn(agent, may_edit=False)[0].fault is None
    assert bare.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"mishaps": {"GET /file": [OUTSIDE]}}, "launch", "must see the same files"),
        ({"mishaps": {"GET /file": [(200, [{"name": "README.md"}])]}}, "launch", "other files"),
        ({"mishaps": {"GET /v1/health": [(404, {})]}}, "launch", "not a harness-remote bridge"),
        ({"mishaps": {"GET /v1/health": [(503, b"<html>")]}}, "server", "503"),
        ({"mishaps": {"GET /session/status": [(200, {})]}}, "server", "lost the session"),
        ({"mishaps": {"GET /session/status": [lambda call: None]}}, "server", "connection"),
        ({"agent": raising("Authentication required")}, "auth", "Authentication"),
        ({"agent": raising("ACP adapter exited (1)")}, "launch", "exited"),
        ({"env": {"LOGIN": "only-a-password"}}, "auth", "USERNAME:PASSWORD"),
    ],
)
def test_a_failure_is_classified_and_names_its_cause(turn, bare, options, kind, words):
    result, host = turn(**{"agent": lambda session: None} | options)
    assert (result.fault.kind, host.sessions) == (kind, {})
    assert words in result.fault.message
    assert sorted(path.name for path in bare.root.iterdir()) == [".git", "README.md"]


def test_the_end_is_seen_when_the_events_have_stopped(turn):
    result, _ = turn(mishaps={"GET /v1/events": [lambda call: call.open_stream()]})
    assert (result.fault, result.reply) == (None, "Wrote it.")


def test_the_agent_is_stopped_by_a_cancel_and_at_the_bridges_own_limit(turn):
    cancel_token = CancelToken(uuid.uuid4().hex)
    agents = {
        "timeout": raising("ACP adapter request timed out: session/prompt"),
        "stopped": lambda session: (cancel_token.stop.set(), session.aborted.wait()),
    }
    for kind, agent in agents.items():
        result, host = turn(agent, cancel_token=cancel_token)
        assert result.fault.kind == kind
        abort, delete = [call.line for call in host.calls if call.command != "GET"][-2:]
        assert (abort.endswith("/abort"), delete.startswith("DELETE")) == (True, True)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (
            "I will look.Selected model is at capacity.\n\n",
            "server",
        ),
        ("exceeded retry limit, last status: 429 Too Many Requests\n\n", "limit"),
        ("Mended the rate limit.", None),
        ("The client now reads its API key and reconnects.\n\n", None),
        ("Mended the rate limit.\n\nAll is green.\n\n", None),
    ],
)
def test_an_outage_that_is_given_as_the_reply_is_a_fault(text, kind):
    stream = BridgeStream(lambda update: None, Secrets())
    parts = [{"type": "text", "text": text}]
    stream.read_messages([{"info": {"role": "assistant"}, "parts": parts}], is_over=True)
    result = stream.result(None, None)
    assert (result.fault and result.fault.kind, result.reply) == (kind, "" if kind else text)


def test_only_the_deleted_sessions_process_is_ended(turn):
    processes = []

    def agent(session):
        others = [(session.id + "0", session.folder), (session.id, session.folder.parent)]
        for name, folder in [(session.id, session.folder), *others]:
            command = [sys.executable, "-S", "-c", "input()", f"--session-id={name}"]
            processes.append(subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE))

    turn(agent)
    for process in processes:
        process.communicate(b"\n")
    assert [process.returncode for process in processes] == [-15, 0, 0]
