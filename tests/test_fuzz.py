"""Each parser that we wrote gives a result or an error of ours, in time that fits its input.

FUZZ_CASES=5000 searches further.
"""

import gc
import json
import os
import random
import re
import signal
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import pytest

from bandit_py.core.cards.card_file import read_card
from bandit_py.core.cards.checks_in_criteria import adopt_checks
from bandit_py.core.cards.replies import read_reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.serf import read_serf
from bandit_py.core.errors import FactoryError
from bandit_py.core.ledger.measures import Proposal, read_number
from bandit_py.core.phases.document import introduction, read_phases
from bandit_py.core.secrets import Secrets
from bandit_py.core.usage import Usage
from bandit_py.crew.examiner import read_exam
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.crew.pipelines.questions import read_questions
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.specs import _STORY
from bandit_py.crew.pipelines.validators import VALIDATORS
from bandit_py.crew.structured_replies import read_form
from bandit_py.gate.guard.conventions import COVERAGE_SHORTFALL
from bandit_py.gate.guard.rust_source import read_rust
from bandit_py.gate.reports.formats import read_cases
from bandit_py.gate.reports.report import ReportError
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.api.wires.wire import openai_usage
from bandit_py.harness.headless import STREAMS
from bandit_py.harness.panes.harness import MONITORS
from bandit_py.harness.protocol import TurnRequest
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.bridge import BridgeStream
from bandit_py.harness.streams.uhp import UhpStream
from bandit_py.learning.governor_replay import read_table
from bandit_py.system.process.runner import CancelToken
from tests.harness import acp_agent
from tests.kit.documents import SPEC

CASES = int(os.environ.get("FUZZ_CASES", 30))
CAPTURES = Path(__file__).parent / "harness/captures"
# Of this process's own work, so a busy machine does not count. Each case takes a fiftieth of it.
MAX_CPU_SECONDS = 2
SCRAPS = (*"\0\r\n\t `*#>-|,:=\"'[]{}<\\\ufeff\u2028\x0c²٣İ", "```", "\n\n", "\n- ", "9" * 5000)
VALUES = (None, True, -1, 1e308, 2**63, 0.5, "", "\0", "\ud800", [], [[]], [{}], {}, {"type": []})

CARD = "---\na: b\n---\n# T\n\nBody\n\n## Acceptance\n\n- `make test` passes 3 times\n\n"
CARD += "## Checks\n\n- `true`\n\n```sh\nls\n```\n\n## Options\n\n- after: 1, 2\n- review: yes\n"
PHASES = "# T\n<!-- a -->\n## Phase 1: A\n\n- [ ] Do\n\n## Phase 2 (x): B\n\nDepends on: 1-1\n\n"
PHASES += "### Phase 2.1: C\n\nCheck: `ls`\n\n**Checks:**\n- `true`\n\n```\nls\n```\n"
STORIES = "\n## Stories\n\n- US1: As a cook, I want tea, so that I rest.\n\n<a-b>\n</a-b>\n"
CARGO = "  Running unittests src/lib.rs (target/a-1f)\nrunning 1 test\ntest a ... FAILED\n"
CARGO += "---- a stdout ----\npanicked at a.rs:1\nfailures:\n    a\n"
CARGO += "test result: FAILED. 0 passed; 1 failed; 0 ignored\n"
JUNIT = '<?xml version="1.0" encoding="utf-8"?><testsuite><testcase name="a > b" file="a.py" '
JUNIT += 'line="1"><failure message="m">a.py:1</failure>'
JUNIT += "<system-out>[[ATTACHMENT|a]]</system-out></testcase></testsuite>"
GO = [{"Action": a, "Package": "p", "Test": "T", "Output": "a_test.go:1"} for a in ("run", "fail")]
GO_START = '{"Action":"fail","Package":"p","Test":"T","Output":"'
JEST = {"title": "t", "ancestorTitles": [], "status": "failed", "failureMessages": ["m"]}
ITEM = {"id": "1", "type": "function_call", "name": "n", "arguments": '{"command": "ls"}'}
SAID = {"type": "message", "content": [{"text": "Hi"}]}
RESPONSE = {"id": "r", "status": "failed", "error": {"message": "m"}, "output": [ITEM, SAID]}
PARTS = [{"type": "text", "text": "Hi"}, {"type": "tool", "tool": "t", "state": {"input": {}}}]
HOOKED = [
    {"hook_event_name": "StopFailure", "transcript_path": "/no/a.jsonl", "error": "rate_limit"},
    {"payload": {"type": "function_call", "call_id": "1", "name": "n", "arguments": "{}"}},
    {"payload": {"type": "task_complete", "last_agent_message": "Hi"}},
    {"type": "retry", "message": "Rate limit", "next": 1},
]
UPDATES = [
    acp_agent.say("Hi", messageId="1"),
    acp_agent.update("tool_call", toolCallId="1", title="T", kind="edit", rawInput={"path": "a"}),
    acp_agent.update("tool_call_update", toolCallId="1", status="completed"),
    acp_agent.update("usage_update", cost={"amount": 1, "currency": "USD"}),
]


def card(text):
    spec = Spec.read({"onto": "main"} | read_card(text, "card.md"), "card.md")
    adopt_checks(spec, spec.accept).model_dump_json()


def paper(text):
    document = next(d for d in load_pipeline("feature").documents if d.tiers)
    for name in VALIDATORS.keys() - {"dbml"}:  # That parser is a library's.
        list(VALIDATORS[name](DraftDocument(document, {document.path: text}, {"spec.md": text})))


def report(text):
    read_cases(text.encode(), "report", Path("/tree"))


TEXTS = {
    "reply": (read_reply, "**VERDICT:** pass\nCONFIDENCE: 90%\nCRITERION 1: met\nSKILL: `a`\n"),
    "card": (card, CARD),
    "serf": (lambda text: read_serf(text, "s"), "# a\n- turn_seconds: 5\n- skills: a=1, b\n"),
    "phases": (lambda text: introduction(text, read_phases(text, "p")[0]), PHASES),
    "exam": (read_exam, "TEST_FILE: a/b.sh\nTEST_COMMAND: `sh a/b.sh`\n```sh\ntrue\n```\n"),
    "form": (partial(read_form, Proposal), '```json\n{"card": {"title": "T", "lever": "a"}}\n```'),
    "files": (lambda text: read_files(text, ["a"]), "=== FILE: a ===\n```md\nb\n```\n=== END ==="),
    "questions": (lambda text: read_questions(text, "q"), "## Question 1: A?\nWhy: b\nAnswer: c"),
    "paper": (paper, SPEC + STORIES),
    "table": (lambda text: read_table(text, "t"), 'task,arm,solved,cost_usd\na,"b",1,$0.5\n'),
    "instrument": (read_number, "ok\np95: 1,200.5e3ms (90%)\n"),
    "error": (
        classify_error,
        "429 Rate limit. Resets Jan 5, 2027 at 3:10pm (UTC). Try again in 1h 2m",
    ),
    "junit": (report, JUNIT),
    "cargo": (report, CARGO),
    "go": (report, "\n".join(json.dumps(event, separators=",:") for event in GO)),
}


def printed(make, events):
    stream = make(lambda update: None, str)
    stream.read_stdout("\n".join(map(json.dumps, events)).encode() + b"\n")
    return stream


def in_a_pane(kind):
    none = Path("/no")
    request = TurnRequest("", none, none, True, None, {}, CancelToken("t"), 1, 1)

    def make(sink, redact):
        report = MONITORS[kind](sink, redact, request)
        with suppress(FileNotFoundError):
            report.prepare({"HOME": str(none)})
        return report

    return partial(printed, make)


def over_acp(updates):
    stream = AcpStream(lambda update: None, str, printed(STREAMS["claude"], []))
    # The wire mends half characters before a stream sees them.
    for update in json.loads(json.dumps(updates).replace("\\ud800", "?")):
        stream.read_notification("session/update", update)
    return stream


def over_uhp(events):
    stream = UhpStream(lambda update: None, Secrets({}))
    list(map(stream.read_event, events))
    return stream


def over_a_bridge(messages):
    stream = BridgeStream(lambda update: None, Secrets({}))
    stream.read_messages(messages, is_over=True)
    return stream


@cache
def recorded(agent):
    texts = (path.read_text(encoding="utf-8") for path in sorted(CAPTURES.glob(f"{agent}-*")))
    return [json.loads(line) for text in texts for line in text.split("\n") if line[:1] == "{"]


AGENTS = ("claude", "codex", "opencode", "pi")
EVENTS = {
    **{agent: (partial(printed, STREAMS[agent]), recorded(agent)) for agent in AGENTS},
    **{f"{agent} pane": (in_a_pane(agent), HOOKED * 5 + recorded(agent)) for agent in AGENTS},
    "acp": (over_acp, UPDATES),
    "uhp": (over_uhp, [{"response": RESPONSE | {"usage": {"input_tokens": 1}, "model": "m"}}]),
    "bridge": (over_a_bridge, [{"info": {"role": "assistant"}, "parts": PARTS}]),
}
JSON_REPORTS = (
    {"testResults": [{"name": "a.js", "status": "failed", "assertionResults": [JEST]}]},
    {"tests": [{"name": "t", "status": "failed", "file": "a", "line": 1, "attachments": ["a"]}]},
)


def garble(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice((0, 0, 1, 3, 12))
        other = chance.randrange(len(text) + 1)
        new = chance.choice((chance.choice(SCRAPS), "", text[other : other + 12]))
        text = text[:start] + new + text[end:]
    return text


def pump(text, chance):
    """One piece of it, many times over."""
    start = chance.randrange(len(text))
    piece = chance.choice((text[start : start + chance.choice((1, 2, 5, 20))], *" \n`"))
    size = 20_000 if CASES > 1000 else 1000
    return text[:start] + piece * (size // len(piece)) + chance.choice(("", "!", text[start:]))


def misshape(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice(VALUES)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = misshape(copy[key], chance)
    return copy


@contextmanager
def survived(case):
    def give_up(*_):
        pytest.fail(f"It takes too long on {shortened(case)}")

    gc.disable()  # Or the case could pay for the garbage of all the tests before it.
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
    try:
        with suppress(FactoryError, ReportError):
            yield
    except Exception as error:
        error.add_note(shortened(case))
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()


def shortened(case):
    return re.sub(r"(.{1,40}?)\1{20,}+", r"<\1 ...>", ascii(case))[:1500]


@pytest.mark.parametrize("name", TEXTS)
def test_garbled_text(name):
    (read, sound), chance = TEXTS[name], random.Random(name)
    read(sound)
    for number in range(CASES):
        with survived(text := (garble if number % 30 else pump)(sound, chance)):
            read(text)


@pytest.mark.parametrize(
    ("read", "start", "piece", "end"),
    [
        (card, "---\n", "  a\n\n", "# T"),
        (card, "# T\n## Checks\n- ", "`", "a"),
        (TEXTS["serf"][0], "", "\n", ""),
        (TEXTS["phases"][0], "## Phase 1:", " ", "!"),
        (TEXTS["questions"][0], "# Question", " ", ""),
        (_STORY.search, "", "As a cook I want tea ", ""),
        (report, GO_START, "a/", '"}'),
        (report, JUNIT.partition("a > b")[0], "a > ", JUNIT.partition("a > b")[2]),
        (report, JUNIT.partition("[[")[0], "[[ATTACHMENT|" * 9, JUNIT.partition("]]")[2]),
        (COVERAGE_SHORTFALL.search, "", "Coverage for a does not meet ", ""),
        (read_rust, "#[cfg(test)]", "#[a] " * 40 + ";\n", ""),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_once_took_minutes(read, start, piece, end):
    size = 200 if read is card and "\n" in piece else 100_000
    with survived(text := start + piece * (size // len(piece)) + end):
        read(text)


def test_half_a_character_in_a_report_is_mended():
    text = json.dumps({"tests": [{"name": "t", "status": "failed", "message": "a\ud800"}]})
    assert read_cases(text.encode(), "report", Path("/tree"))[0].message == "a?"


def test_a_host_cannot_refund_a_budget():
    counts = {"in": 5, "in_details": {"cached_tokens": -9}, "out": 2**63, "cost": -1}
    assert openai_usage(counts, "in", "out") == Usage(input_tokens=5)


def test_a_list_over_its_limit_says_so():
    with pytest.raises(FactoryError, match="outputs: has 21 entries, over the limit of 20"):
        Spec.read({"title": "T", "onto": "main", "outputs": ["a"] * 21}, "The card")


@pytest.mark.parametrize("name", EVENTS)
def test_misshapen_events(name):
    (read, sound), chance = EVENTS[name], random.Random(name)
    for _ in range(CASES):
        with survived(events := [misshape(chance.choice(sound), chance) for _ in range(4)]):
            result = read(events).result(0, None)
            # Each of these goes into the log.
            result.usage.model_dump_json()
            assert result.fault is None or result.fault.model_dump_json()
            assert f"{result.reply} {result.model}".encode()


@pytest.mark.parametrize("sound", JSON_REPORTS)
def test_misshapen_reports(sound):
    chance = random.Random(0)
    report(json.dumps(sound))
    for _ in range(CASES):
        with survived(text := json.dumps(misshape(sound, chance))):
            for case in read_cases(text.encode(), "report", Path("/tree")):
                assert f"{case.id}{case.place}{case.message}".encode()
