from datetime import UTC, datetime

import pytest

from bandit_py.harness.provider_errors import classify_error, read_reset

NOW = datetime(2026, 12, 25, 20, 35, 30, tzinfo=UTC).timestamp()
HOUR = 3600


@pytest.mark.parametrize(
    ("message", "wait"),
    [
        ("Please try again in 2s.", 2),
        ("try again in 1m30.5s", 90.5),
        ("Try again in 2 days 3 hours, and 5 minutes.", 51 * HOUR + 300),
        ("Try again in ~60 min.", HOUR),
        ("resets 9:35pm (UTC)", HOUR + 30),
        ("resets 8:35pm (UTC)", 30),
        ("resets 8pm (UTC)", 23 * HOUR + 25 * 60 + 30),
        ("resets 4:35pm (America/New_York)", HOUR + 30),
        ("resets Jan 1 at 8:35pm (UTC)", 7 * 24 * HOUR + 30),
        (f"usage limit reached|{NOW + 99:.0f}", 99),
    ],
)
def test_a_stated_reset_is_read(message, wait):
    assert read_reset(message, NOW) == NOW + wait


@pytest.mark.parametrize("message", ["try later", "resets 9pm (Mars)", "resets Feb 31, 9:99pm"])
def test_an_unreadable_reset_is_unknown(message):
    assert read_reset(message, NOW) is None


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Not logged in · Please run /login", "auth"),
        ("We're currently experiencing high demand", "server"),
        ("Reconnecting... waiting for network", "server"),
        ("unexpected status 503: quota service is down", "server"),
        ("Prompt is too long: 429000 tokens", "crash"),
        ("Selected model is at capacity. Please try a different model.", "server"),
        ("Your workspace is out of credits. Add credits to continue.", "limit"),
        ("You hit your spend cap set in your workspace.", "limit"),
        ("You're out of extra usage", "limit"),
        ("You've reached your Opus limit.", "limit"),
        ("Insufficient Balance", "limit"),
        ("429: Request too large for gpt-5 on tokens per min (TPM): see /rate-limits", "crash"),
        ("API Error: 429 Extra usage is required for long context requests.", "crash"),
        ("stream disconnected: Your input exceeds the context window of this model.", "crash"),
        ("429 Quota exceeded for metric: a.com/free_tier_requests, limit: 0, model: m", "auth"),
        ("429 Quota exceeded for metric: a.com/free_tier_requests, limit: 20, model: m", "limit"),
        ("Your group's usage limit is set to $0", "auth"),
    ],
)
def test_prose_errors_get_their_kind(message, kind):
    assert classify_error(message).kind == kind


def test_only_unknown_words_have_a_fingerprint_and_it_leaves_out_ids():
    texts = ["Gremlins (req_a1b, 3 tries)", "Gremlins (req_77x-c, 12 tries)", "Goblins"]
    first, second, other = (classify_error(text).fingerprint for text in texts)
    assert first == second != other
    assert classify_error("Prompt is too long").fingerprint is None
