"""The debug log says what a bug report needs, and holds no key, header or prompt."""

import logging

import pytest

from bandit_py.core.config.profile import Profile
from tests.harness.api_kit import ENV, KEY, WIRES, converse, hosting, refuses
from tests.harness.turn import run_turn

PROMPT = "A private task."


@pytest.fixture
def debug_log(caplog):
    caplog.set_level(logging.DEBUG, logger="bandit_py")
    return caplog


def assert_refusal_is_logged(text, protocol, method):
    assert f"profile=house protocol={protocol}" in text
    assert f"HTTP {method} 127.0.0.1: 401" in text
    assert "Classified an error as auth" in text
    assert "ended: fault=auth" in text
    assert KEY not in text
    assert PROMPT not in text


@pytest.mark.parametrize("wire", WIRES)
def test_a_refused_model_request_is_logged(wire, tmp_path, debug_log):
    converse(tmp_path, refuses(401, f"Bad key {KEY} for: {PROMPT}"), wire=wire, prompt=PROMPT)
    assert_refusal_is_logged(debug_log.text, "api", "POST")


def test_a_refused_host_request_is_logged_without_its_query(tmp_path, debug_log):
    with hosting(refuses(401, f"Bad key {KEY}")) as host:
        profile = Profile(name="house", protocol="uhp", command=f"{host.url}?code={KEY}")
        run_turn(profile, tmp_path, env=ENV, prompt=PROMPT)
    assert_refusal_is_logged(debug_log.text, "uhp", "GET")
