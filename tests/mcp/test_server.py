import json
from functools import partial

import psutil
import pytest

from tests.kit import documents
from tests.kit.documents import asking, reply, sent
from tests.kit.project import wait_until
from tests.mcp.client import serving

KEY = "a-key-0123456789"
ONLY_READ = {"status", "board", "card", "config", "wait"}
CHANGE = {"init", "task", "plan", "run", "stop", "check", "chat", "retry", "spec", "principles"}
CHANGE |= {"answer"}


@pytest.fixture(scope="module")
def server(new_bare):
    """A server that was started outside any repository, and an empty folder."""
    bare = new_bare()
    bare.env["SOME_API_KEY"] = KEY
    with serving(bare, cwd=bare.folder / "home") as client:
        yield client, bare


def test_each_tool_is_described_and_says_whether_it_only_reads(server):
    client, _ = server
    tools = client.result(client.send("tools/list"))["tools"]
    hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools}
    assert hints == dict.fromkeys(ONLY_READ, True) | dict.fromkeys(CHANGE | {"context"}, False)
    for tool in tools:
        arguments = tool["inputSchema"]["properties"].values()
        assert all(part["description"] for part in (tool, *arguments))


def test_a_bad_call_gets_an_error_that_names_its_cause(server):
    client, _ = server
    client.write("not JSON")
    assert "not in a git repository" in client.error("status")
    assert "is no folder" in client.error("status", folder="nowhere\0")
    assert "Did you mean 'checks'" in client.error("task", title="A", check=["true"])
    assert "valid integer" in client.error("card", id=True)
    assert "no tool 'approve'" in client.error("approve", id=1)


@pytest.fixture(scope="module")
def answers(server):
    """What the tools answered, from `init` to a card that lands at its second try."""
    client, bare = server
    call = partial(client.ok, folder=str(bare.root))
    bare.git("init", "--quiet", "--initial-branch=main")
    answers = {"init": call("init")}
    project = bare.create(consult="never", rounds=1, hooks={"card.landed": "true WEBHOOK"})
    project.write({"wanted.sh": "test -f a || { echo NO FILE; exit 1; }"})
    project.script(work="touch b", chat="echo 'Make a.'")
    card = {"checks": ["sh wanted.sh"], "files": ["wanted.sh"], "holdouts": ["echo HIDDEN"]}
    answers["task"] = call("task", title="Mach ä", **card)
    try:
        answers["run"] = call("run")
        wait_until(lambda: project.events("card.held"), "the card to wait")
        answers["status"] = call("status")
        answers["card"] = call("card", id=1, diff=True)
        answers["chat"] = call("chat", role="Critic", message="Why?", card=1, ask=True)
        (project.root / "wanted.sh").unlink()
        project.script(work="echo 'QUESTION: Which letter?'")
        call("retry", id=1, note="Make a file.")
        wait_until(lambda: project.events("card.held", code="question"), "the question")
        answers["asking"] = call("card", id=1)
        project.script(work='grep -qx "The first." "$PROMPT" && touch a')
        answers["answer"] = call("answer", id=1, text="The first.")
        wait_until(lambda: project.events("card.landed"), "the landing")
        answers["stop"] = call("stop")
    finally:
        project.ok("stop")
    answers["board"] = call("board")
    project.configure(setup=f"fetch {KEY}")
    answers["config"] = call("config")
    return answers


def test_from_a_folder_with_no_factory_to_a_landed_card(answers):
    assert answers["init"]["is_new"]
    assert answers["task"]["title"] == "Mach ä"
    assert answers["run"]["started"]
    assert answers["stop"]["was_running"]
    assert answers["board"]["done"][0]["evidence"] == "proven"


def test_a_held_card_shows_its_red_check_and_diff_but_no_hidden_check(answers):
    assert answers["status"]["waiting_for_the_user"][0]["id"] == 1
    assert answers["card"]["gate"]["red"] == [{"command": "sh wanted.sh", "output": "NO FILE"}]
    assert "b/b" in answers["card"]["diff"]
    assert "HIDDEN" not in json.dumps(answers["card"])


def test_a_cards_question_is_shown_and_answered(answers):
    assert answers["asking"]["question"] == "Which letter?"
    assert answers["answer"]["question"] is None


def test_a_question_to_a_role_gets_its_answer(answers):
    assert answers["chat"]["answer"] == "Make a."


def test_the_config_shows_no_key_and_no_hooks_command(answers):
    config = answers["config"]
    assert config["settings"]["setup"] == "fetch ${SOME_API_KEY}"
    assert config["hooked_events"] == ["card.landed"]
    assert "WEBHOOK" not in json.dumps(config)


def test_a_long_call_blocks_no_other_and_ends_when_cancelled_or_left(project):
    def hang(name):
        return [f"echo $$ > {project.control}/{name}; exec sleep 600"]

    def process(name):
        path = project.control / name
        return psutil.Process(int(wait_until(lambda: path.exists() and path.read_text())))

    places = "home/.cache/factory/workspaces/once-*"
    with serving(project) as client:
        first = client.begin("check", checks=hang("first"))
        client.begin("check", checks=hang("second"))
        cancelled = process("first")
        left = process("second")
        other = client.ok("check", checks=["echo X; false"])
        assert (other["green"], other["red"][0]["output"]) == (False, "X")
        client.notify("notifications/cancelled", requestId=first)
        wait_until(lambda: not cancelled.is_running(), "the cancelled check to end")
        assert left.is_running()
        assert list(project.folder.glob(places))
    wait_until(lambda: not left.is_running(), "the check to end with its server")
    wait_until(lambda: not list(project.folder.glob(places)), "the cleaning")


def test_a_wait_after_a_cancelled_one_says_that_the_call_was_stopped(project):
    pid = project.control / "pid"
    with serving(project, "--wait", "1") as client:
        begun = client.begin("check", checks=[f"echo $$ > {pid}; exec sleep 600"])
        call = client.result(begun)["structuredContent"]["still_running"]
        check = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))

        def cancel_a_wait():
            waiting = client.begin("wait", call=call)
            client.error("wait", call=call + 1)  # By its answer, the first has begun.
            client.notify("notifications/cancelled", requestId=waiting)
            return not check.is_running()

        wait_until(cancel_a_wait, "the check to end")
        assert f"Call {call} was stopped" in client.error("wait", call=call)


def test_a_model_waits_for_planning_and_carries_answers_but_approves_nothing(project):
    reply(project, request=documents.CHANGE, clarify=asking("Which language?"))
    reply(project, specify=sent("SPEC.md", documents.SPEC), outline=sent("PLAN.md", documents.PLAN))
    reply(project, phases=sent("PHASES.md", documents.PHASES), interview=asking("For whom?"))
    reply(project, principles=sent("PRINCIPLES.md", documents.PRINCIPLES))
    reply(project, context=sent("AGENTS.md", documents.CONTEXT) + "SOURCES: README.md")
    project.script(
        request='until [ -f "$CONTROL/go" ]; do sleep .05; done; cat "$CONTROL/request.reply"'
    )
    with serving(project, "--wait", "0.5") as client:
        call = client.result(client.begin("plan", request="Greet"))["structuredContent"][
            "still_running"
        ]
        (project.control / "go").touch()
        assert client.ok("wait", call=call)["waiting"]["questions"] == ["Which language?"]
        assert f"No call {call} is open" in client.error("wait", call=call)
        answers = {"which language?": "French", "Other?": "No"}
        step = client.ok("plan", request="greet", answers=answers)
        assert "A: French" in documents.prompt(project, "specify")
        assert step["warnings"] == ["This answer was not used: other?"]
        assert step["next"].endswith("factory plan greet --approve")
        assert client.ok("plan", request="greet", unread=True)["cards"] == [1, 2, 3]
        assert client.ok("principles", notes="tabs")["waiting"]["needs"] == "approval"
        assert client.ok("spec", idea="Notes")["waiting"]["questions"] == ["For whom?"]
        written = client.ok("context", documents=["agents"])["documents"]
        assert written[0] == {"path": "AGENTS.md", "outcome": "written"}
    assert {event["by"] for event in project.events("document.approved")} == {"yes"}
    assert project.card(1)["checks"] == []
