"""Agents on a stand-in for Ollama, which cuts a long prompt and reports nothing."""

import json

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.harness.profiles import load_profiles
from tests.harness.api_kit import ENV, calls, frame, hosting, refuses, says, stream
from tests.harness.turn import run_turn

API = Profile(name="api", protocol="api")
READ = calls("read", path="x")
LOADED = (200, {}, json.dumps({"done": True, "done_reason": "load"}))


def context_of(tokens):
    sizes = {"tiny:1b": 2048, "tiny:latest": tokens}
    models = [{"name": name, "context_length": size} for name, size in sizes.items()]
    return LOADED, (200, {}, json.dumps({"models": models}))


def reading(tokens):
    return stream(READ[2], frame({"usage": {"prompt_tokens": tokens}}))


def turn(workspace, *answers, profile=API, **changes):
    with hosting(*answers) as host:
        env = ENV | {"OLLAMA_HOST": host.url}
        result = run_turn(profile, workspace, env=env, model="ollama/Tiny", **changes)
    return result, host.seen


def test_the_default_context_pauses_the_factory_before_any_prompt_is_sent(tmp_path):
    result, seen = turn(tmp_path, *context_of(4096))
    assert [request.path for request in seen] == ["/api/generate", "/api/ps"]
    assert seen[0].body == {"model": "Tiny"}
    assert result.fault.kind == "launch"
    assert "4,096" in result.fault.message
    assert "OLLAMA_CONTEXT_LENGTH" in result.fault.message


@pytest.mark.parametrize(("stated", "configured"), [(8192, None), (8192, 64_000), (64_000, 8192)])
def test_the_conversation_stays_in_the_context_that_ollama_states(stated, configured, tmp_path):
    profile = Profile(name="api", protocol="api", context_tokens=configured)
    answers = *context_of(stated), reading(6000), says("A note."), says("Done.")
    result, seen = turn(tmp_path, *answers, profile=profile)
    assert result.reply == "Done."
    assert 6000 + seen[3].body["max_tokens"] < 8192
    assert "A note." in seen[4].body["messages"][1]["content"]


def test_a_prompt_that_ollama_would_cut_is_not_sent(tmp_path):
    result, seen = turn(tmp_path, *context_of(8192), prompt="word " * 8000)
    assert (result.fault.kind, len(seen)) == ("card", 2)
    assert "8,192" in result.fault.message


def test_a_cut_is_noticed_when_the_context_is_not_stated(tmp_path):
    result, _ = turn(tmp_path, refuses(404, "Not found"), reading(3900), reading(3100))
    assert result.fault.kind == "card"
    assert "read 3,900 tokens, and then only 3,100" in result.fault.message


def test_reasoning_goes_back_unless_the_host_refuses_it(tmp_path):
    pieces = [frame({"choices": [{"delta": {"reasoning": piece}}]}) for piece in ("Hm", "m.")]
    refusal = refuses(400, "'messages.2' : property 'reasoning' is unsupported")
    answers = *context_of(32768), stream(*pieces, READ[2]), refusal, says("Done.")
    result, seen = turn(tmp_path, *answers)
    assert result.reply == "Done."
    assert [r.body["messages"][2].get("reasoning") for r in seen[3:]] == ["Hmm.", None]


def other_agent(**ollama):
    args = ["-c", "echo {ollama_context} >told"]
    keys = {"name": "own", "protocol": "headless", "command": "sh", "args": args}
    return Profile.read(keys | {"providers": {"ollama": ollama}}, "")


@pytest.mark.parametrize(("stated", "told"), [(32768, "32768"), (None, "64000")])
def test_another_agent_is_told_the_context(stated, told, tmp_path):
    turn(tmp_path, *context_of(stated), profile=other_agent())
    assert (tmp_path / "told").read_text().strip() == told


@pytest.mark.parametrize(("stated", "keys"), [(4096, {}), (32768, {"min_context_tokens": 40_000})])
def test_another_agent_does_not_start_in_too_small_a_context(stated, keys, tmp_path):
    result, _ = turn(tmp_path, *context_of(stated), profile=other_agent(**keys))
    assert not (tmp_path / "told").exists()
    assert (result.fault.kind, f"{stated:,}" in result.fault.message) == ("launch", True)


def test_each_shipped_agent_that_can_use_ollama_is_told_its_context(tmp_path):
    modes = [p.providers["ollama"] for p in load_profiles(tmp_path).values() if p.providers]
    assert modes
    assert all("{ollama_context}" in str([mode.args, mode.env]) for mode in modes)
