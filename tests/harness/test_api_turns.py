"""The built-in agent's loop: its limits, its context, its messages, and whole cards."""

import json
import uuid
from queue import SimpleQueue

import pytest

from bandit_py.harness.api import agent, model
from bandit_py.harness.protocol import Delivered, Message, Said
from bandit_py.system.process.runner import CancelToken
from tests.harness.api_kit import ENV, KEY, WIRES, WRITE, calls, converse, frame, says, stream
from tests.kit.model_server import serving

WORK = ENV | {"FACTORY_STEP": "work"}
READ = calls("read", path="x")
GRADE = {"match": "VERDICT:", "text": "CRITERION 1: met\nVERDICT: pass\nCONFIDENCE: 0.9"}


def offered(request):
    return {tool["function"]["name"] for tool in request.body["tools"]}


def spending(tokens):
    return stream(READ[2], frame({"usage": {"prompt_tokens": tokens}}))


@pytest.mark.parametrize(
    ("changes", "more"),
    [
        ({"may_edit": False}, set()),
        ({"env": ENV | {"BRAVE_API_KEY": "k"}}, {"write", "edit", "bash"}),
        ({"may_edit": False, "web": "public"}, {"web_fetch"}),
        (
            {"may_edit": False, "web": "any", "env": ENV | {"BRAVE_API_KEY": "k"}},
            {"web_fetch", "web_search"},
        ),
    ],
)
def test_tools_follow_the_role(changes, more, tmp_path):
    _, (request,) = converse(tmp_path, says("Hi"), **changes)
    assert offered(request) == {"read", "glob", "grep", "delegate"} | more


def test_a_message_reaches_a_model_that_was_about_to_finish(tmp_path):
    inbox = SimpleQueue()
    updates = []

    def sink(update):
        updates.append(update)
        if update == Said("Done."):
            inbox.put(Message(7, "Use tabs."))

    result, seen = converse(tmp_path, says("Done."), says("Tabs."), sink=sink, inbox=inbox)
    assert result.reply == "Tabs."
    assert "Use tabs." in seen[1].body["messages"][-1]["content"]
    assert updates.count(Delivered(7)) == 1


def test_a_full_context_is_compacted_to_the_task_the_messages_and_a_note(tmp_path):
    inbox = SimpleQueue()
    inbox.put(Message(1, "Use tabs."))
    answers = spending(6900), spending(7000), says("Half is done."), says("Done.")
    result, seen = converse(tmp_path, *answers, keys={"context_tokens": 10_000}, inbox=inbox)
    assert result.reply == "Done."
    assert [len(request.body["messages"]) for request in seen] == [3, 5, 8, 2]
    fresh = seen[-1].body["messages"][1]["content"]
    assert all(part in fresh for part in ("Do it.", "Use tabs.", "Half is done.", "read {"))


def test_tool_output_leaves_room_in_a_small_context(tmp_path):
    (tmp_path / "x").write_text("some words\n" * 2000)
    _, seen = converse(tmp_path, spending(7000), says("A note."), keys={"context_tokens": 10_000})
    assert 5000 < len(seen[1].body["messages"][3]["content"]) < 6100
    assert 500 < seen[1].body["max_tokens"] < 1000  # The note, after 9,000 tokens.


def test_a_turn_that_never_ends_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "MAX_REQUESTS", 15)
    for answer, window, words, requests in [
        (READ, 10**6, "15 requests", 15),
        (spending(10**7), 10**9, "30,000,000 tokens", 3),
        (spending(9000), 10**4, "6 times", 11),
    ]:
        result, seen = converse(tmp_path, answer, keys={"context_tokens": window})
        assert (result.fault.kind, len(seen)) == ("timeout", requests)
        assert words in result.fault.message


def test_a_call_that_was_cut_off_is_not_run(tmp_path):
    status, headers, text = calls("write", path="x", content="half")
    cut = (
        status,
        headers,
        text.replace('"finish_reason": "tool_calls"', '"finish_reason": "length"'),
    )
    _, seen = converse(tmp_path, cut, says("Done."))
    assert not (tmp_path / "x").exists()
    assert "cut off" in seen[1].body["messages"][-1]["content"]


def test_a_sub_agent_only_reads_and_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(agent, "MAX_SUB_AGENTS", 1)
    monkeypatch.setattr(agent, "MAX_SUB_AGENT_REQUESTS", 2)
    ask = calls("delegate", task="Find it.")
    write = calls("write", path="x", content="")
    result, seen = converse(tmp_path, ask, write, says("In a.py."), ask, says("Done."))
    assert offered(seen[1]) == {"read", "glob", "grep"}
    assert not (tmp_path / "x").exists()
    assert seen[2].body["messages"][-1]["content"] == agent.REPORT_NOW
    report, refusal = (m["content"] for m in seen[-1].body["messages"] if m["role"] == "tool")
    assert (report, result.usage.output_tokens) == ("In a.py.", 250)
    assert "at most" in refusal


def test_a_work_turn_that_only_talks_is_reminded_once(tmp_path):
    assert converse(tmp_path, says("I would."), READ, says("Done."), env=WORK)[0].reply == "Done."
    result, seen = converse(tmp_path, says("BLOCKED: no database"), env=WORK)
    assert (result.fault, len(seen)) == (None, 1)


def test_a_model_that_loops_is_stopped_and_a_long_list_is_not(tmp_path):
    result, _ = converse(tmp_path, says("Well. " + "I will run the checks. " * 200))
    assert (result.fault.kind, "repeats itself" in result.fault.message) == ("crash", True)
    listing = "\n".join(f"CRITERION {number}: met" for number in range(400))
    assert converse(tmp_path, says(listing))[0].reply == listing


def test_a_running_command_ends_with_the_turn(tmp_path):
    cancel_token = CancelToken(uuid.uuid4().hex)
    sleep = calls("bash", command="sleep 600")

    def stop_at_start(command, _state):
        cancel_token.stop.set()
        return command

    assert (
        converse(tmp_path, sleep, cancel_token=cancel_token, confine=stop_at_start)[0].fault.kind
        == "stopped"
    )
    sleep = calls("bash", command="touch begun; sleep 600")
    limits = {"pulse": (tmp_path / "begun").exists, "stall_seconds": 4, "turn_seconds": 8}
    assert converse(tmp_path, sleep, **limits)[0].fault.kind == "timeout"


@pytest.mark.parametrize("wire", WIRES)
def test_a_card_lands(wire, project):
    steps = [WRITE, {"shell": "cp hello.txt copy.txt; env"}]
    rules = [GRADE, {"match": "Say hello", "steps": steps, "text": f"Wrote it with {KEY}."}]
    project.task("Say hello", "--accept", "It greets", "--check", "grep -q hello copy.txt")
    with serving(rules, project.folder / "requests") as url:
        project.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "OLLAMA_HOST": url}
        keys = {"protocol": "api", "wire": "responses", "key_env": "ANTHROPIC_API_KEY"}
        project.add_profile("own", command=url, **keys)
        name, spec = {
            "messages": ("api", "sonnet"),
            "chat": ("api", "ollama/small"),
            "responses": ("own", "own/small"),
        }[wire]
        project.ok("start", "--drain", "--agent", name, "--model", spec)
    card = project.card()
    assert (card["column"], card["evidence"], card["rounds"]) == ("done", "proven", 1)
    assert project.git("show", "HEAD:copy.txt") == "hello"
    requests = list(map(json.loads, (project.folder / "requests").read_text().splitlines()))
    assert all(wire in request["path"] for request in requests)
    assert "API_KEY" not in json.dumps([request["body"] for request in requests[:3]])
    assert not any(KEY.encode() in p.read_bytes() for p in project.home.rglob("*") if p.is_file())


def test_a_model_that_cannot_call_tools_costs_no_round_and_says_so(project):
    project.task("Say hello", "--check", "test -f hello.txt")
    unnamed = project.drain("--agent", "api")
    assert (unnamed.returncode, "--model sonnet" in unnamed.stderr) == (2, True)
    with serving([], project.folder / "requests") as url:
        project.env["OLLAMA_HOST"] = url
        assert project.drain("--agent", "api", "--model", "ollama/tiny").returncode == 1
    card = project.card()
    assert (card["column"], card["rounds"]) == ("review", 0)
    assert "ollama/tiny called no tool" in card["reason"]
