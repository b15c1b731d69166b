"""A provider's refusals in mid-turn, as the real Codex words them."""

import pytest

from tests.harness.real_kit import WRITE, plant
from tests.kit.agents import HOME_FILES

TOO_LARGE = (
    "Request too large for gpt-5 in organization org-1 on tokens per min (TPM): Limit 30000, "
    "Requested 45000. The input or output tokens must be reduced in order to run successfully."
)


def spent(reason):
    headers = {"x-codex-rate-limit-reached-type": reason}
    return {"status": 429, "error": {"type": "usage_limit_reached"}, "headers": headers}


def in_stream(code, message):
    return {"status": 200, "error": {"code": code, "message": message}}


REFUSALS = {
    "at capacity": (in_stream("server_is_overloaded", "Busy."), "server"),
    "out of credits": (spent("workspace_owner_credits_depleted"), "limit"),
    "spend cap": (spent("workspace_member_usage_limit_reached"), "limit"),
    "upgrade to Plus": ({"status": 429, "error": {"type": "usage_not_included"}}, "auth"),
    "Request too large": (in_stream("rate_limit_exceeded", TOO_LARGE), "crash"),
    "Gremlins": ({"status": 400, "error": {"message": "Gremlins."}}, "crash"),
}


@pytest.mark.parametrize("agent", ["codex", "codex-acp"])
@pytest.mark.parametrize("words", REFUSALS)
def test_a_refusal_in_mid_turn_gets_its_kind(agent, words, stage, tmp_path):
    refusal, kind = REFUSALS[words]
    config = HOME_FILES[".codex/config.toml"] + "stream_max_retries = 1\n"
    plant(tmp_path / "scratch/home", {".codex/config.toml": config})

    fault = stage.turn(agent, WRITE | refusal | {"late": True}).fault

    assert words in fault["message"]
    assert (fault["kind"], bool(fault["fingerprint"])) == (kind, words == "Gremlins")
    assert stage.files() == {"hello.txt": "hello\n"}
