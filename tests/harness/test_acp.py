"""The ACP harness against a stand-in agent. The shapes of its messages are the real agents'."""

import gc
import json
import os
import uuid
from queue import SimpleQueue
from types import SimpleNamespace

import pytest
from acp import schema

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import FaultError
from bandit_py.core.usage import Usage
from bandit_py.harness.acp import files, harness, transport
from bandit_py.harness.acp.gateway import gateway_of
from bandit_py.harness.profiles import load_profiles
from bandit_py.harness.protocol import (
    Advertised,
    Delivered,
    Identified,
    Message,
    Permitted,
    Said,
    ToolCalled,
    Typed,
)
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import CancelToken
from tests.harness.acp_agent import END, ask, permission, say, stand_in, update
from tests.harness.turn import run_turn

KEY = "sk-dummy-0123456789"
GREETING = {
    "protocolVersion": 1,
    "agentInfo": {"name": "mimic", "version": "1.2"},
    "agentCapabilities": {
        "loadSession": True,
        "mcpCapabilities": {"sse": False},
        "sessionCapabilities": {"resume": {}},
    },
    "authMethods": [{"id": "gateway", "name": "Gateway"}],
    "_meta": {"steering": {"supported": True}},
}
GATEWAY = {"baseUrl": "http://127.0.0.1:9/", "headers": {"x-api-key": "${PASS}"}}


def models(current):
    group = {"group": "all", "options": [{"value": "small"}, {"value": "large"}]}
    option = {"id": "brain", "category": "model", "currentValue": current, "options": [group]}
    return {"sessionId": "s", "configOptions": [option]}


def codex(**news):
    return update("session_info_update", _meta={"codex": news})


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "tree").mkdir()
    return tmp_path / "tree"


@pytest.fixture
def turn(tmp_path, workspace, caplog, monkeypatch):
    monkeypatch.setattr(harness, "GRACE_SECONDS", 90)  # Each of these agents leaves by itself.
    gc.collect()  # A task that an earlier test left behind is logged when it is collected.

    def run(steps, answers=None, profile=None, stop_at=(), **request):
        updates = []
        cancel_token = CancelToken(uuid.uuid4().hex)
        heard = tmp_path / "heard"
        heard.write_text("")

        def sink(update):
            updates.append(update)
            if isinstance(update, stop_at):
                cancel_token.stop.set()

        agent = stand_in(tmp_path, steps, answers, **profile or {})
        env = {"PATH": os.defpath, "PASS": KEY}
        result = run_turn(agent, workspace, sink, cancel_token=cancel_token, env=env, **request)
        assert (reaper.marked(cancel_token.id), caplog.text) == ([], "")
        messages = [json.loads(line) for line in heard.read_bytes().splitlines()]
        return SimpleNamespace(
            **vars(result),
            sent={m["method"]: m["params"] for m in messages if "method" in m},
            replies=[
                m["error"]["code"] if "error" in m else m["result"]
                for m in messages
                if "method" not in m
            ],
            told=lambda kind: [update for update in updates if isinstance(update, kind)],
        )

    return run


def test_a_whole_conversation_fits_the_schema(turn):
    usage = {"inputTokens": 7, "cachedReadTokens": 3, "cachedWriteTokens": 2, "outputTokens": 1}
    steps = [
        say("Let me look.", messageId="a"),
        update("tool_call", toolCallId="1", title="bash", rawInput={}),
        update("tool_call_update", toolCallId="1", title="ls", rawInput={"command": f"ls\n{KEY}"}),
        update("tool_call_update", toolCallId="1", status="completed"),
        update("agent_thought_chunk", content={"type": "text", "text": "Hmm."}),
        say(f"It is {KEY[:8]}", messageId="b"),
        say(f"{KEY[8:]} now.", messageId="b"),
        say("Warning: of the agent's own."),
        update("usage_update", used=999, size=9999, cost={"amount": 0.5, "currency": "USD"}),
        {"result": {"stopReason": "end_turn", "usage": usage}},
    ]
    answers = {
        "initialize": GREETING,
        "session/new": models("small") | {"modes": {"availableModes": [{"id": "bold"}]}},
        "session/set_config_option": models("large"),
    }
    profile = {"gateway": GATEWAY, "edit": {"session_mode": "bold"}}

    result = turn(steps, answers, profile, model="maker/large", prompt="/help " + "é" * 500_000)

    assert (result.fault, result.reply) == (None, "It is ${PASS_KEY} now.")
    tokens = {"cache_read_tokens": 3, "cache_write_tokens": 2, "output_tokens": 1}
    assert result.usage == Usage(input_tokens=7, cost_usd=0.5, **tokens)
    features = ("loadSession", "session:resume", "auth:gateway", "steering")
    assert result.told(Advertised) == [Advertised("mimic 1.2", features)]
    assert set(result.told(Identified)) == {Identified("large")}
    assert result.told(ToolCalled) == [ToolCalled("bash", "ls ${PASS_KEY}")]
    typed, said = ("".join(u.text for u in result.told(kind)) for kind in (Typed, Said))
    assert said == "Let me look.It is ${PASS_KEY} now.Warning: of the agent's own."
    assert typed == said.replace("${PASS_KEY}", KEY)
    forms = {
        "initialize": schema.InitializeRequest,
        "authenticate": schema.AuthenticateRequest,
        "session/new": schema.NewSessionRequest,
        "session/set_config_option": schema.SetSessionConfigOptionSelectRequest,
        "session/set_mode": schema.SetSessionModeRequest,
        "session/prompt": schema.PromptRequest,
    }
    assert list(result.sent) == list(forms)
    for method, params in result.sent.items():
        read = forms[method].model_validate(params)
        assert read.model_dump(by_alias=True, exclude_unset=True) == params
    gateway = {"baseUrl": "http://127.0.0.1:9", "headers": {"x-api-key": KEY}}
    assert result.sent["authenticate"]["_meta"] == {"gateway": gateway}
    assert result.sent["session/prompt"]["prompt"][0]["text"] == "Task:\n/help " + "é" * 500_000


def test_noise_is_ignored(turn, monkeypatch):
    monkeypatch.setattr(transport, "MAX_LINE_BYTES", 8_000_000)
    lines = [
        "Starting…",
        "",
        "[1]",
        '{"id": 2, "result": {}}',
        '{"jsonrpc": "2.0", "id": [',
        "[" * 99_999,
    ]
    lines += ['{"jsonrpc": "2.0", "id": 77, "error": "odd"}', '{"jsonrpc": "2.0", "method": "_x"}']
    steps = [
        {"raw": "\r\n".join(lines) + "\n"},
        update("a_kind_from_the_future"),
        update("agent_message_chunk", content=7),
        update("tool_call_update", toolCallId=[], status=[1], rawInput="x"),
        update("usage_update", cost={"amount": "much", "currency": "USD"}),
        ask("terminal/create", command="true"),
        permission(kind="edit", title="half \ud83d", rawInput={"content": "x" * 6_000_000}),
        say("Done."),
        say("x" * 9_000_000),
        END,
    ]

    result = turn(steps)

    assert (result.fault, result.reply, result.usage) == (None, "Done.", Usage())
    assert result.replies == [-32601, {"outcome": {"outcome": "selected", "optionId": "yes"}}]
    assert result.told(Permitted) == [Permitted("edit: half ?", True)]


WORK = update("tool_call", toolCallId="1", title="ls", status="completed")
RETRY = {"message": "Reconnecting... 1/5", "codexErrorInfo": {"lost": {"httpStatusCode": 429}}}
FAILED = codex(threadStatus={"type": "systemError"})


@pytest.mark.parametrize(
    ("steps", "kind", "words"),
    [
        ([{"shell": "echo no config >&2"}, {"exit": 3}], "launch", "status 3: no config"),
        ([WORK, say("Half"), {"raw": '{"jsonrpc": "2'}, {"exit": 0}], "crash", "status 0"),
        ([WORK, {"result": {"stopReason": "max_tokens"}}], "crash", "limit of tokens"),
        ([WORK, {"result": {"stopReason": "refusal"}}], "crash", "refused"),
        ([WORK, {"result": None}], "crash", "unknown reason"),
        ([{"error": {"message": "API Error: 529 busy"}}], "server", "529"),
        ([{"error": {"message": "No", "data": {"errorKind": "rate_limit"}}}], "limit", "No"),
        ([{"error": {"code": -32000, "message": "Quota exceeded"}}], "limit", "Quota"),
        ([{"error": {"code": -32000, "message": "No"}}], "auth", "Sign in"),
        ([FAILED, say("last status: 429 Too Many Requests"), END], "limit", "429"),
        ([codex(error=RETRY), FAILED, say("Gave up."), END], "limit", "Reconnecting"),
        ([*[codex(error=RETRY)] * 3, {"await": "session/cancel"}, END], "limit", "Reconnecting"),
    ],
)
def test_each_bad_ending_is_its_own_fault(turn, steps, kind, words):
    fault = turn(steps).fault
    assert fault.kind == kind
    assert words in fault.message


def test_a_retry_that_works_and_a_reply_about_limits_are_no_fault(turn):
    result = turn([codex(error=RETRY), say("Status 429: rate limit", messageId="a"), END])
    assert (result.fault, result.reply) == (None, "Status 429: rate limit")


@pytest.mark.parametrize(
    ("answers", "profile", "words"),
    [
        ({"initialize": {"protocolVersion": 2}}, {}, "speaks ACP version 2"),
        ({"session/new": []}, {}, "no sessionId"),
        ({}, {"gateway": GATEWAY}, "offers no gateway"),
        ({}, {"model": "large"}, "offers no choice"),
        ({"session/new": models("small")}, {"model": "larg"}, "Choose from: small, large."),
        (
            {"session/new": models("small"), "session/set_config_option": models("small")},
            {"model": "large"},
            "chose 'small'",
        ),
        ({}, {"edit": {"session_mode": "careful"}}, "no mode 'careful'"),
    ],
)
def test_no_prompt_goes_to_an_agent_that_lacks_what_was_asked(turn, answers, profile, words):
    result = turn([END], answers, profile)
    assert result.fault.kind == "launch"
    assert words in result.fault.message
    assert not {"authenticate", "session/prompt"} & set(result.sent)


def test_a_stopped_turn_is_cancelled_first_and_keeps_its_cost(turn):
    cost = update("usage_update", cost={"amount": 0.25, "currency": "USD"})
    ending = [permission(kind="read"), cost, {"result": {"stopReason": "cancelled"}}]

    result = turn([WORK, {"await": "session/cancel"}, *ending], stop_at=ToolCalled)

    assert (result.fault.kind, result.usage.cost_usd) == ("stopped", 0.25)
    assert result.replies == [{"outcome": {"outcome": "cancelled"}}]


@pytest.mark.parametrize(("may_edit", "expected"), [(True, "yyynny-"), (False, "ynnnnn-")])
def test_permissions_follow_the_step(turn, workspace, may_edit, expected):
    paths = [workspace / "a", workspace.parent / "a", workspace / ".git/config"]
    calls = [{"kind": "read"}, {"kind": "execute"}]
    calls += [{"kind": "edit", "locations": [{"path": str(path)}]} for path in paths]
    calls += [{}, {"options": []}]
    steps = [permission(toolCallId=str(number), **call) for number, call in enumerate(calls)]

    result = turn([*steps, END], may_edit=may_edit)

    assert "".join(reply["outcome"].get("optionId", "-")[0] for reply in result.replies) == expected
    assert [told.allowed for told in result.told(Permitted)] == [c == "y" for c in expected]


def test_file_requests_stay_inside_the_workspace(turn, workspace):
    outside = workspace.parent / "outside.txt"
    outside.write_text("mine")
    (workspace / "link").symlink_to(workspace.parent)
    os.mkfifo(workspace / "pipe")
    inside = str(workspace / "new/a.txt")
    escapes = [str(outside), "../outside.txt", "link/outside.txt", "pipe", "a\0b"]
    steps = [
        ask("fs/write_text_file", path=inside, content="a longer text than the next one"),
        ask("fs/write_text_file", path=inside, content="one\r\ntwo\r\nthree"),
        ask("fs/read_text_file", path=inside, line=2, limit=1),
        ask("fs/read_text_file", path="absent"),
        ask("fs/write_text_file", path=".GIT/config", content=""),
        *(ask("fs/read_text_file", path=path) for path in escapes),
        *(ask("fs/write_text_file", path=path, content="") for path in escapes),
    ]

    result = turn([*steps, END])
    read_only = turn([steps[0], END], may_edit=False)

    assert result.replies == [{}, {}, {"content": "two\r\n"}, -32002, *[-32602] * 11]
    assert [told.allowed for told in result.told(Permitted)] == [False] * 11
    assert read_only.replies == [-32602]
    assert (workspace / "new/a.txt").read_bytes() == b"one\r\ntwo\r\nthree"
    assert outside.read_text() == "mine"


def test_a_link_made_after_the_check_is_not_followed(workspace, monkeypatch):
    (workspace / "late").symlink_to(workspace.parent)
    monkeypatch.setattr(files, "_checked_parts", lambda *_, **__: ("late", "a.txt"))
    with pytest.raises(NotADirectoryError):
        files.write(workspace, "late/a.txt", "")


def test_only_a_message_that_joined_the_turn_is_delivered(turn):
    inbox = SimpleQueue()
    for number in (1, 2, 3):
        inbox.put(Message(number, f"Message {number}"))
    outcomes = ["promptRequired", "injected", "startedNewTurn", "injected"]
    steps = [{"await": "_session/steering", "result": {"outcome": to}} for to in outcomes]

    deaf = turn([{"shell": "sleep 0.3"}, END], inbox=inbox)
    result = turn([*steps, END], {"initialize": GREETING}, inbox=inbox)

    assert "_session/steering" not in deaf.sent
    assert result.told(Delivered) == [Delivered(1), Delivered(3)]


def test_a_gateway_gets_its_own_key_and_ollama_gets_none(tmp_path):
    shipped = load_profiles(tmp_path)["claude-acp"].model_dump(by_alias=True)
    keyed = shipped | {"gateway": {"baseUrl": "http://host"}, "key_env": "PASS"}
    profile = Profile(**keyed)

    assert gateway_of(profile, None, {"PASS": KEY})["headers"]["x-api-key"] == KEY
    ollama = {"baseUrl": "http://127.0.0.1:11434", "headers": {}}
    assert gateway_of(profile, "ollama/qwen3", {"PASS": KEY}) == ollama
    with pytest.raises(FaultError, match=r"needs \$PASS"):
        gateway_of(profile, None, {})
