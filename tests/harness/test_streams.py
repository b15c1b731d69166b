"""The readers, on trimmed recordings of the real programs."""

import json
from pathlib import Path

import pytest

from bandit_py.core.usage import Usage
from bandit_py.harness.headless import STREAMS
from bandit_py.harness.protocol import Identified, Said, ToolCalled, Typed
from tests.kit.agents import AGENTS

CAPTURES = Path(__file__).with_name("captures")
each_agent = pytest.mark.parametrize("agent", AGENTS)


def capture(name):
    return (CAPTURES / f"{name}.jsonl").read_text(encoding="utf-8")


def feed(agent, text):
    updates = []
    stream = STREAMS[agent](updates.append, str)
    data = text.encode()
    for start in range(0, len(data), 37):
        stream.read_stdout(data[start : start + 37])
    return stream, updates


def read(agent, text, status=0):
    return feed(agent, text)[0].result(status, None)


@pytest.mark.parametrize(
    ("agent", "cost", "running_output"),
    [
        ("claude", 0.01008, [1, 50, 51, 100, 100]),
        ("codex", None, [100]),
        ("opencode", 0.00762, [50, 100]),
        ("pi", 0.00762, [50, 100]),
    ],
)
def test_a_turn_gives_its_reply_tool_calls_and_growing_usage(agent, cost, running_output):
    stream, updates = feed(agent, capture(f"{agent}-success"))
    result = stream.result(0, None)

    assert (result.fault, result.reply) == (None, "Wrote it." if agent != "claude" else "ok")
    assert result.usage == Usage(
        input_tokens=2000, cache_read_tokens=400, output_tokens=100, cost_usd=cost
    )
    assert [u.output_tokens for u in updates if isinstance(u, Usage)] == running_output
    assert [type(u) for u in updates if not isinstance(u, Usage | Identified | Typed)] == [
        ToolCalled,
        Said,
    ]
    assert not stream.open_tools


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize(
    ("name", "kind", "has_reset"),
    [
        *((f"{agent}-auth", "auth", False) for agent in AGENTS),
        ("claude-plan-limit", "limit", True),
        ("claude-rate-limit", "limit", False),
        ("codex-plan-limit", "limit", True),
        ("codex-rate-limit", "limit", False),
        ("codex-no-sandbox", "launch", False),
        ("opencode-rate-limit", "limit", True),
        ("pi-rate-limit", "limit", True),
    ],
)
def test_an_error_is_a_fault_whatever_the_exit_status(name, kind, has_reset, status):
    fault = read(name.split("-")[0], capture(name), status).fault

    assert (fault.kind, fault.resets_at is not None) == (kind, has_reset)


def test_opencode_counts_as_waiting_until_its_step_ends_or_fails():
    start, *rest = capture("opencode-success").splitlines(keepends=True)
    failed, _ = feed("opencode", start)
    assert failed.open_tools

    failed.read_stderr(b'message="stream error" error.error="Overloaded"\n')
    ended, _ = feed("opencode", "".join([start, *rest]))

    assert not failed.open_tools
    assert not ended.open_tools


def test_a_failing_command_after_one_that_ran_is_not_a_broken_sandbox():
    worked = capture("codex-success").splitlines(keepends=True)[:-1]

    assert read("codex", "".join(worked) + capture("codex-no-sandbox")).fault is None


@pytest.mark.parametrize("agent", ["claude", "codex", "pi"])
def test_retrying_is_given_up_unless_the_model_answers(agent):
    retries = "".join(capture(f"{agent}-rate-limit").splitlines(keepends=True)[:-1])

    assert feed(agent, retries)[0].should_give_up
    assert read(agent, retries + capture(f"{agent}-success")).fault is None


@each_agent
def test_a_reply_about_limits_is_no_fault(agent):
    words = "429: You've hit your usage limit. Invalid API key."
    text = capture(f"{agent}-success").replace("Wrote it.", words).replace('"ok"', f'"{words}"')

    result = read(agent, text)

    assert (result.fault, result.reply) == (None, words)


@each_agent
def test_a_stream_that_stops_early_has_no_fault_and_no_cost(agent):
    result = read(agent, capture(f"{agent}-success")[:-20])

    assert (result.fault, result.usage.cost_usd) == (None, None)


@each_agent
def test_a_failed_exit_is_a_crash_only_after_work(agent):
    assert read(agent, "", status=1).fault.kind == "launch"
    assert read(agent, capture(f"{agent}-success")[:-20], status=1).fault.kind == "crash"


@each_agent
def test_stray_lines_and_line_endings_change_nothing(agent):
    text = capture(f"{agent}-success")
    noise = '\r\nwarning: 429\n\n[1]\n7\n{"type": "new"}\n{"type": []}\n{"cut\n'

    assert read(agent, text.replace("\n", noise)) == read(agent, text) == read(agent, text.strip())


def with_one_odd_value(value):
    yield from (None, True, -1, 1e300, "odd", [[]], {})
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: odd} for odd in with_one_odd_value(inner))
    elif isinstance(value, list) and value:
        yield from ([odd] for odd in with_one_odd_value(value[0]))


@pytest.mark.parametrize("path", sorted(CAPTURES.iterdir()), ids=lambda path: path.stem)
def test_no_oddly_typed_field_breaks_a_reader(path):
    for line in dict.fromkeys(capture(path.stem).splitlines()):
        for event in with_one_odd_value(json.loads(line)):
            stream = STREAMS[path.stem.split("-")[0]](lambda update: None, str)
            stream.read_stdout(json.dumps(event).encode())
            assert 0 <= stream.result(0, None).usage.tokens <= 2500


def test_claude_on_a_subscription_gives_an_estimate():
    usage = read("claude", capture("claude-success").replace("ANTHROPIC_API_KEY", "none")).usage

    assert (usage.cost_usd, usage.estimated) == (0.01008, True)


@pytest.mark.parametrize(
    "output",
    [
        "You've hit your 5-hour limit · resets 9:35pm (UTC)\n",
        "Claude AI usage limit reached|1798234544",
        "Error: 429 Too Many Requests",
        "RATE LIMIT EXCEEDED\r\n\r\nPlease try again in 20s.\r\n",
    ],
)
@pytest.mark.parametrize("status", [0, 1])
def test_a_plain_program_that_prints_only_a_limit_notice_is_limited(output, status):
    result = read("text", output, status)

    assert (result.fault.kind, result.reply) == ("limit", "")


@pytest.mark.parametrize(
    "output",
    [
        "Added a rate limit, which answers 429.",
        "Rate limit exceeded errors are now retried.",
        "Rate limit exceeded.\nVERDICT: fail",
        "Rate limit reached." + " try" * 80 + "\nis the new text",
    ],
)
def test_a_plain_reply_about_limits_is_a_reply(output):
    result = read("text", output)

    assert (result.fault, result.reply) == (None, output)


def test_a_long_plain_reply_says_how_much_is_left_out():
    assert "\n[... 1,000 bytes left out ...]\n" in read("text", "x" * (256 * 1024 + 1000)).reply
