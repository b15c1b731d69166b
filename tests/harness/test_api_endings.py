"""Answers that end early: refused, given up by the host, or cut off at the limit on output."""

import pytest

from bandit_py.harness.api import history, model
from tests.harness.api_kit import ENV, WIRES, calls, converse, frame, frames, refuses, says, stream

CUT_OFF = {"chat": "length", "messages": "max_tokens", "responses": "max_output_tokens"}


def ends(wire, reason, call=None, text=""):
    events = WIRES[wire]("small", call, text)
    if wire == "chat":
        events[1]["choices"][0]["finish_reason"] = reason
    elif wire == "messages":
        events[-2]["delta"]["stop_reason"] = reason
    else:
        events[-1]["type"] = "response.incomplete"
        events[-1]["response"]["incomplete_details"] = {"reason": reason}
    return events


def answer(events):
    return stream(*map(frame, events))


def only_thinks(wire):
    events = ends(wire, CUT_OFF[wire])
    if wire == "chat":
        events[0]["choices"][0]["delta"]["reasoning"] = "Pondering"
    elif wire == "messages":
        events[1]["content_block"] = {"type": "thinking", "thinking": "", "signature": ""}
        events[2]["delta"] = {"type": "thinking_delta", "thinking": "Pondering"}
    else:
        events[-1]["response"]["output"] = [{"type": "reasoning", "summary": ["Pondering"]}]
    return answer(events)


@pytest.mark.parametrize(
    ("wire", "reason", "kind"),
    [
        ("chat", "content_filter", "card"),
        ("chat", "content_filter: PROHIBITED_CONTENT", "card"),
        ("responses", "content_filter", "card"),
        ("messages", "refusal", "card"),
        ("chat", "insufficient_system_resource", "server"),
        ("chat", "function_call_filter: MALFORMED_FUNCTION_CALL", "server"),
        ("chat", "error", "server"),
    ],
)
def test_an_answer_that_the_host_stopped_is_named_and_counted_and_not_acted_on(
    wire, reason, kind, tmp_path, monkeypatch
):
    monkeypatch.setattr(model, "RETRY_PAUSES_SECONDS", ())
    write = ("write", {"path": "x", "content": "half"})
    result, _ = converse(tmp_path, answer(ends(wire, reason, write)), wire=wire)
    assert (result.fault.kind, result.usage.output_tokens) == (kind, 50)
    assert reason in result.fault.message
    assert not (tmp_path / "x").exists()


def test_an_answer_that_the_host_gave_up_in_mid_turn_is_asked_for_again(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "RETRY_PAUSES_SECONDS", (0.01,))
    failed = answer(ends("chat", "insufficient_system_resource", text="Ha"))
    result, seen = converse(tmp_path, calls("read", path="x"), failed, says("Done."))
    assert (result.reply, seen[2].body) == ("Done.", seen[1].body)


@pytest.mark.parametrize(
    ("status", "words"), [(400, "Content Exists Risk"), (403, "Your input was flagged")]
)
def test_a_filtered_prompt_holds_only_its_card(status, words, tmp_path):
    fault = converse(tmp_path, refuses(status, words))[0].fault
    assert (fault.kind, "content filter" in fault.message) == ("card", True)


@pytest.mark.parametrize("wire", WIRES)
def test_thinking_that_was_cut_off_is_not_sent_back(wire, tmp_path):
    result, seen = converse(tmp_path, only_thinks(wire), says("Done.", wire), wire=wire)
    assert result.reply == "Done."
    assert history.THINK_LESS in str(seen[1].body)
    assert "Pondering" not in str(seen[1].body)
    assert "assistant" not in str(seen[1].body)


def test_a_model_that_never_finishes_an_answer_is_not_said_to_lack_tools(tmp_path):
    for cut in only_thinks("chat"), answer(ends("chat", "length", text="So")):
        result, seen = converse(tmp_path, cut, env=ENV | {"FACTORY_STEP": "work"})
        assert (result.fault.kind, len(seen)) == ("crash", 2)
        assert "limit on output" in result.fault.message


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 16384]"),
        (429, "Request too large for small on tokens per min (TPM): Limit 30000"),
    ],
)
def test_a_limit_on_output_that_the_host_refuses_is_halved(status, words, tmp_path):
    refusal = refuses(status, words)
    result, seen = converse(tmp_path, refusal, refusal, calls("read", path="x"), says("Done."))
    assert result.reply == "Done."
    assert [request.body["max_tokens"] for request in seen] == [64_000, 32_000, 16_000, 16_000]
    result, seen = converse(tmp_path, refusal)
    assert (words in result.fault.message, len(seen)) == (True, 5)


@pytest.mark.parametrize("wire", WIRES)
def test_a_host_that_breaks_off_an_answer_is_not_taken_to_be_down(wire, tmp_path):
    fault = converse(tmp_path, stream(frames(wire, text="Half")[0]), wire=wire)[0].fault
    assert "broke off" in fault.message
    assert "running" not in fault.message
