"""What the built-in agent sends in each wire format, and what it makes of a host's failures."""

import socket

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import FaultError
from bandit_py.core.usage import Usage
from bandit_py.harness.api import model, waiting
from bandit_py.harness.api.providers import endpoint_of
from bandit_py.harness.protocol import Advertised, Identified, Typed
from tests.harness.api_kit import (
    ENV,
    KEY,
    WIRES,
    calls,
    converse,
    frame,
    frames,
    profile,
    refuses,
    says,
    stream,
)
from tests.harness.turn import run_turn

each_wire = pytest.mark.parametrize("wire", WIRES)
SHIPPED = Profile(name="api", protocol="api")


def delta(finish=None, **fields):
    return frame({"choices": [{"delta": fields, "finish_reason": finish}]})


@pytest.mark.parametrize(
    ("name", "env", "expected"),
    [
        ("Sonnet", {"ANTHROPIC_API_KEY": " k\n"}, ("https://api.anthropic.com", "messages", "k")),
        ("openai/x", {"OPENAI_API_KEY": "k"}, ("https://api.openai.com/v1", "responses", "k")),
        ("openai/x", {"OPENAI_BASE_URL": "http://h/v1/"}, ("http://h/v1", "chat", None)),
        ("Ollama/x:7b", {"OLLAMA_HOST": "h"}, ("http://h:11434/v1", "chat", None)),
    ],
)
def test_the_provider_picks_url_wire_and_key(name, env, expected):
    endpoint = endpoint_of(SHIPPED, name, env)
    assert (endpoint.url, endpoint.wire, endpoint.key) == expected


def test_a_profiles_own_host_gets_no_key_that_it_did_not_name():
    own = Profile(name="own", protocol="api", command="http://h")
    assert endpoint_of(own, "openai/x", {"OPENAI_API_KEY": "k"}).key is None
    with pytest.raises(FaultError, match="HOUSE_PASS"):
        endpoint_of(profile("http://h"), None, {})


@pytest.mark.parametrize(
    ("name", "sent"),
    [("big", "big"), ("Qwen/Big", "Qwen/Big"), ("openai/big", "big"), ("own/openai/b", "openai/b")],
)
def test_a_profiles_own_host_is_asked_for_the_models_id(name, sent):
    own = Profile.read({"name": "own", "protocol": "api", "gateway": {"baseUrl": "http://h"}}, "")
    assert endpoint_of(own, name, {}).model_id == sent


@pytest.mark.parametrize(
    ("name", "env", "kind", "words"),
    [
        (None, {}, "launch", "--model sonnet"),
        ("olama/x", {}, "launch", "Did you mean 'ollama'?"),
        ("gpt-5", {}, "launch", "PROVIDER/ID"),
        ("haiku", {"ANTHROPIC_API_KEY": " "}, "auth", "$ANTHROPIC_API_KEY"),
        ("gemini/x", {}, "auth", "$GEMINI_API_KEY"),
        ("gemini/x", {"GOOGLE_API_KEY": "a\nb"}, "auth", "one line"),
        ("ollama/x", {"OLLAMA_HOST": "h:99999"}, "launch", "http(s)://"),
        ("openai/x", {"OPENAI_BASE_URL": "h:80"}, "launch", "http(s)://"),
        ("openai/x", {"OPENAI_BASE_URL": "http://[h:x"}, "launch", "http(s)://"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(name, env, kind, words):
    with pytest.raises(FaultError) as raised:
        endpoint_of(SHIPPED, name, env)
    assert raised.value.fault.kind == kind
    assert words in raised.value.fault.message


@each_wire
def test_a_turn_reports_itself_and_shows_its_key_only_to_the_host(wire, tmp_path):
    updates = []
    answers = (calls("read", wire, path=KEY), says(f"It is {KEY}", wire))
    result, seen = converse(tmp_path, *answers, wire=wire, sink=updates.append)
    assert result.reply == "It is ${HOUSE_PASS_KEY}"
    assert "".join(u.text for u in updates if isinstance(u, Typed)) == f"It is {KEY}"
    assert KEY not in repr([u for u in updates if not isinstance(u, Typed)])
    assert isinstance(updates[0], Advertised)
    assert updates[1] == Identified("house/small")
    assert [u.output_tokens for u in updates if isinstance(u, Usage)] == [50, 100]
    assert result.usage == Usage(input_tokens=2000, cache_read_tokens=400, output_tokens=100)
    assert seen[0].path == {"chat": "/v1/chat/completions"}.get(wire, f"/v1/{wire}")
    assert (seen[0].headers["x-api-key"] or seen[0].headers["authorization"]).endswith(KEY)


@each_wire
def test_a_gateways_headers_can_stand_in_for_a_key(wire, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-for-this-host")
    gateway = {"baseUrl": "unused", "headers": {"authorization": "Token ${HOUSE_PASS}"}}
    keys = {"key_env": None, "gateway": gateway}
    result, (request,) = converse(tmp_path, says("Hi", wire), wire=wire, keys=keys)
    assert result.reply == "Hi"
    assert request.headers.get_all("authorization") == [f"Token {KEY}"]
    assert "x-api-key" not in request.headers


@pytest.mark.parametrize(
    ("wire", "refusal", "field"),
    [
        ("chat", "'max_tokens' is not supported. Use 'max_completion_tokens'.", "max_tokens"),
        ("responses", "Encrypted content is not supported with this model.", "include"),
    ],
)
def test_a_field_that_the_model_refuses_is_not_sent_again(wire, refusal, field, tmp_path):
    answers = refuses(400, refusal), calls("glob", wire, pattern="*"), says("Hi", wire)
    result, seen = converse(tmp_path, *answers, wire=wire)
    assert (result.reply, [field in r.body for r in seen]) == ("Hi", [True, False, False])
    result, seen = converse(tmp_path, refuses(400, refusal), wire=wire)
    assert (result.fault.kind, sum(field in r.body for r in seen)) == ("launch", 1)


def test_chat_reasoning_goes_back_whole_and_is_counted(tmp_path):
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted"}
    answer = stream(
        delta(reasoning_content="Hm", reasoning_details=[text | {"text": "Hm"}]),
        delta(reasoning_content="m.", reasoning_details=[text | {"text": "m."}]),
        delta("length", content="So", reasoning_details=[text | {"signature": "s"}, sealed]),
        frame({"usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 30}}),
    )
    result, seen = converse(tmp_path, answer, stream(delta("stop", content="Hi")))
    echo = seen[1].body["messages"][2]
    assert echo["reasoning_content"] == "Hmm."
    assert echo["reasoning_details"] == [text | {"text": "Hmm.", "signature": "s"}, sealed]
    assert result.usage.output_tokens == 25


def test_messages_are_marked_for_the_cache_and_keep_their_prefix(tmp_path):
    read = calls("read", "messages", path="x")
    _, seen = converse(tmp_path, read, read, says("Done.", "messages"), wire="messages")
    before = seen[1].body
    last = seen[2].body
    assert "cache_control" in last["system"][0]
    marked = ["cache_control" in message["content"][-1] for message in last["messages"]]
    assert marked == [False, False, True, False, True]
    assert (before["tools"], before["messages"][1:]) == (last["tools"], last["messages"][1:3])
    assert set(last["messages"][1]["content"][0]) == {"type", "id", "name", "input"}


def test_calls_in_pieces_or_with_one_index_are_kept_apart(tmp_path):
    def part(arguments, **fields):
        function = {"name": "write" if fields else None, "arguments": arguments}
        return delta(tool_calls=[{"index": 0, "function": function, **fields}])

    signature = {"google": {"thought_signature": "s"}}
    answer = stream(
        part('{"path": "a", ', id="1", extra_content=signature),
        part('"content": "A"}'),
        part({"path": "b", "content": "B"}, id="2"),
        part('{"path": ', id="3"),
        "data: [DONE]\n\n",
    )
    _, seen = converse(tmp_path, answer, says("Done."))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "A", "b": "B"}
    echo, *_, last = seen[1].body["messages"][2:]
    assert echo["tool_calls"][0]["extra_content"] == signature
    assert echo["tool_calls"][2]["function"]["arguments"] == "{}"
    assert "Invalid JSON" in last["content"]


def test_reasoning_goes_back_with_the_call(tmp_path):
    reasoning = {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "e"}
    call = {"type": "function_call", "call_id": "c", "name": "read", "arguments": "{}"}
    answer = stream(
        frame({"type": "response.completed", "response": {"output": [reasoning, call]}})
    )
    _, seen = converse(tmp_path, answer, says("Done.", "responses"), wire="responses")
    assert seen[1].body["input"][1:3] == [reasoning, call]
    assert seen[1].body["input"][3]["call_id"] == "c"


@each_wire
def test_stray_lines_and_unknown_events_of_any_size_are_ignored(wire, tmp_path):
    first, *rest = frames(wire, text="Fine.")
    noise = (
        "stray\n: ping\n\ndata: not JSON\n\ndata: 3\n\n",
        frame({"type": "x", "x": "x" * 3**14}),
    )
    result, _ = converse(tmp_path, stream(first, *noise, *rest), wire=wire)
    assert (result.fault, result.reply) == (None, "Fine.")


@each_wire
def test_each_failure_of_a_host_has_its_class(wire, tmp_path):
    first = frames(wire, text="Half")[0]
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    for answer, kind, words in [
        (stream(first), "server", "stopped early"),
        (stream(first, frame(error)), "server", "Overloaded"),
        ((502, {}, "<html>Bad gateway</html>"), "server", "502"),
        (refuses(401, f"Bad key {KEY}"), "auth", "Check $HOUSE_PASS"),
        (refuses(404, "model 'small' not found"), "launch", "Check the model's name"),
        (refuses(400, "small does not support tools"), "launch", "cannot call tools"),
        (refuses(400, "prompt is too long"), "card", "context_tokens"),
        ((307, {"location": "/elsewhere"}, ""), "launch", "307"),
        ((200, {"content-type": "text/html"}, "<p>Welcome"), "launch", "URL of its API"),
    ]:
        result, seen = converse(tmp_path, answer, wire=wire)
        assert (result.fault.kind, len(seen)) == (kind, 1), result.fault
        assert words in result.fault.message
        assert KEY not in result.fault.message


@each_wire
def test_a_host_that_is_down_is_named(wire, tmp_path):
    with socket.socket() as held:  # Bound, so that the port stays ours, but not listening.
        held.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{held.getsockname()[1]}"
        fault = run_turn(profile(f"http://{host}", wire), tmp_path, env=ENV).fault
    assert fault.kind == "server"
    assert host in fault.message


def test_an_event_of_the_wrong_shape_is_the_hosts_failure(tmp_path):
    result, _ = converse(tmp_path, stream(frame({"choices": [3]})))
    assert result.fault.kind == "server"


def test_an_answer_without_end_is_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_RESPONSE_BYTES", 1000)
    result, _ = converse(tmp_path, stream(": ping\n\n" * 3_000_000))
    assert "ran over" in result.fault.message


def test_a_brief_failure_in_the_middle_of_a_turn_is_waited_out(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "RETRY_PAUSES_SECONDS", (0.01, 0.01))
    read = calls("read", path="x")
    busy = refuses(503, "Busy")
    brief, long = (refuses(429, "Slow", **{"retry-after": wait}) for wait in ("0", "3600"))
    assert converse(tmp_path, read, busy, brief, says("Done."))[0].reply == "Done."
    for answer, kind, requests in (busy, "server", 4), (long, "limit", 2):
        result, seen = converse(tmp_path, read, answer)
        assert (result.fault.kind, len(seen), result.usage.output_tokens) == (kind, requests, 50)


def test_a_model_without_tools_can_still_grade(tmp_path):
    refusal = refuses(400, "small does not support tools")
    result, seen = converse(tmp_path, refusal, says("VERDICT: pass"), may_edit=False)
    assert result.reply == "VERDICT: pass"
    assert "tools" not in seen[1].body
