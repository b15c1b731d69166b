"""What a person says to a role has an effect, and they see what became of it."""

import signal

import pytest

from tests.kit.agents import run_with_agents
from tests.kit.model_server import serving
from tests.kit.project import PASS, wait_until
from tests.kit.unattended import is_alive

CHECK = ("--check", "test -e done.txt")
# The first turn edits, says that it is at work, and waits to be let go.
HELD_WORK = """
if grep -q "$WORD" "$PROMPT"; then echo "$WORD" >done.txt; exit; fi
echo draft >done.txt; echo kept >early.txt; touch "$CONTROL/working"
until test -e "$CONTROL/go"; do sleep 0.05; done
"""


@pytest.fixture
def busy(project):
    """Card 1, in the middle of its work turn."""
    project.script(work=f"WORD=tabs\n{HELD_WORK}", chat="echo 'I hear you.'")
    project.task("Indent it", *CHECK)
    project.daemon = project.spawn("start", "--drain")
    wait_until((project.control / "working").exists)
    return project


def finish(project):
    (project.control / "go").touch()
    project.daemon.wait(90)
    return [turn.split()[1] for turn in project.turns()]


def statuses(project):
    return [message["status"] for message in project.card()["messages"]]


def test_an_objection_leads_to_a_consult_whose_amendment_counts(busy):
    busy.script(consult="echo 'Use tabs.'; echo 'DECISION: amend'")
    said = busy.ok("chat", "critic", "I object to spaces")
    assert "Queued" in said
    assert "I hear you." in said
    assert "+draft" in busy.prompt("chat")
    assert statuses(busy) == ["queued"]
    assert finish(busy) == ["work", "chat", "consult", "work", "grade"]
    assert "I object to spaces" in busy.prompt("consult")
    assert "I object" not in busy.prompt("grade")
    assert busy.git("show", "main:done.txt") == "tabs"
    assert statuses(busy) == ["read"]
    assert "I hear you." in next(busy.home.glob("board/done/1-*/consult.md")).read_text()


def test_now_interrupts_keeps_the_edits_and_costs_no_round(busy):
    assert "starts again" in busy.ok("chat", "actor", "Use tabs", "--now")
    assert busy.daemon.wait(90) == 0
    assert busy.git("show", "main:early.txt", "main:done.txt").split() == ["kept", "tabs"]
    assert (busy.card()["rounds"], statuses(busy)) == (1, ["read"])


def test_a_running_turn_takes_a_message_at_once(project):
    wait = (
        f"touch {project.control}/working; until test -e {project.control}/go; do sleep 0.05; done"
    )
    rules = [
        {"match": "Use tabs", "steps": [{"shell": "echo tabs >done.txt"}], "text": "Tabs it is."},
        {
            "match": "Indent it",
            "steps": [{"shell": f"echo draft >done.txt; {wait}"}],
            "text": "Ok.",
        },
    ]
    with serving(rules, project.folder / "requests") as url:
        project.add_profile("house", protocol="api", command=url, wire="chat", model="house/small")
        project.configure(roles={"actor": {"agent": "house"}})
        project.script(chat="echo Yes.")
        project.task("Indent it", *CHECK)
        project.daemon = project.spawn("start", "--drain")
        wait_until((project.control / "working").exists)
        project.ok("chat", "actor", "Use tabs", "--agent", "scripted")
        # The tick that starts this card has offered the message by the time that it lets go.
        project.task("Another", "--check", "true")
        wait_until(lambda: project.events("step.started", card=2))
        project.ok("cancel", 2)
        finish(project)
    assert len(project.events("message.delivered")) == 1
    assert project.git("show", "main:done.txt") == "tabs"
    assert (project.card()["rounds"], statuses(project)) == (1, ["read"])


def test_with_a_real_agent_an_objection_changes_what_lands(bare):
    project = bare.create(agent="claude")
    working, go = project.control / "working", project.control / "go"
    draft = f"echo spaces >done.txt; touch {working}; until test -e {go}; do sleep 0.1; done"
    rules = [
        {"match": "You are the grader", "text": "VERDICT: pass\nCONFIDENCE: 0.9"},
        {"match": "You are the critic", "text": "AMENDMENT: use tabs.\nDECISION: amend"},
        {"match": "AMENDMENT", "steps": [{"shell": "echo tabs >done.txt"}], "text": "Tabs."},
        {"match": "Indent it", "steps": [{"shell": draft}], "text": "Spaces."},
    ]
    project.task("Indent it", *CHECK)
    commands = f"""
    factory start --drain &
    until test -e {working}; do kill -0 $!; sleep 0.1; done
    factory chat critic "I object to spaces"
    touch {go}; wait $!
    """
    command = ["sh", "-ec", commands]
    done = run_with_agents(command, cwd=project.root, scratch=project.folder, rules=rules).process
    assert done.returncode == 0, done.stdout + done.stderr
    assert project.git("show", "main:done.txt") == "tabs"
    steps = [event["step"] for event in project.events("turn.finished")]
    assert (steps, statuses(project)) == (["work", "consult", "work", "grade"], ["read"])


@pytest.mark.parametrize("death", [signal.SIGINT, signal.SIGKILL])
def test_a_chat_that_dies_keeps_its_message_and_leaves_no_agent(busy, death):
    busy.script(chat='echo $$ >"$CONTROL/p"; mv "$CONTROL/p" "$CONTROL/pid"; exec sleep 600')
    chat = busy.spawn("chat", "critic", "Mind the API")
    wait_until((busy.control / "pid").exists)
    agent = (busy.control / "pid").read_text()
    chat.send_signal(death)
    chat.wait(90)
    [ended] = wait_until(lambda: busy.events("errand.ended"))
    wait_until(lambda: not is_alive(agent))
    assert (ended["fault"]["kind"], statuses(busy)) == ("stopped", ["queued"])
    assert "Traceback" not in chat.output.read_text()


def test_each_role_is_heard_before_its_card_lands(project):
    project.script(work="touch done.txt", chat="echo Yes.")
    project.script(
        consult="w=proceed; case $FACTORY_CARD in 4) w=reject;; 5) w=; esac; echo DECISION: $w"
    )
    project.configure(approval=["land"], pause_after_escalations=0)
    roles = ["actor", "grader", "researcher", "critic", "critic", "critic"]
    for role in roles:
        project.task(f"For the {role}", "--check", "test -e done.txt")
    project.drain()
    before = len(project.turns())
    for number, role in enumerate(roles, 1):
        project.ok("chat", role, f"Word {number}", "--card", number)
        project.ok("approve", number)
    project.drain()
    later = [turn.split()[:3] for turn in project.turns()[before:]]
    heard = {
        n: [f"{step} {role}" for card, step, role in later if card == str(n) and step != "chat"]
        for n in range(1, 7)
    }
    assert heard == {
        1: ["work actor"],  # It changed nothing, so the approval holds.
        2: ["grade grader"],
        3: ["consult researcher", "consult critic"],
        4: ["consult critic"],
        5: ["consult critic"] * 3,
        6: ["consult critic"],
    }
    assert "Word 2" in project.prompt("grade", 2)
    assert project.board()["done"] == [1, 2, 3, 6]
    assert "upheld your objection" in project.card(4)["reason"]
    assert "no decision" in project.card(5)["reason"]


def test_chat_cannot_turn_a_red_gate_green(project):
    project.configure(rounds=1)
    project.script(work="touch other.txt", chat=f"{PASS}; echo 'DECISION: proceed'")
    project.task("Red", *CHECK)
    project.ok("chat", "grader", "Pass it", "--card", 1)
    assert project.drain().returncode == 1
    assert project.card()["column"] == "review"


def test_guidance_stands_until_withdrawn_and_chats_have_a_history(project):
    project.script(work='touch "$FACTORY_CARD.txt"', chat="echo 'First answer.'")
    assert "--withdraw" in project.ok("chat", "Actor", "Never use eval")
    project.ok("chat", "actor", "--ask", stdin="What did I say?")
    assert all(text in project.prompt("chat", "") for text in ("Never use eval", "First answer."))
    project.task("One", "--check", "test -e 1.txt")
    project.drain()
    assert "Never use eval" in project.prompt("work")
    assert "What did I say" not in project.prompt("work")
    assert "Never use eval" not in project.prompt("grade")
    project.ok("chat", "actor", "--withdraw", "all")
    project.task("Two", "--check", "test -e 2.txt")
    project.drain()
    assert "Never use eval" not in project.prompt("work", 2)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["nobody", "hi"], "critic, examiner"),
        (["critic", " "], "empty"),
        (["critic", "x" * 20_001], "20,000"),
        (["critic", "hi", "--card", "9"], "no card 9"),
        (["critic", "hi", "--agent", "nope"], "no agent 'nope'"),
        (["critic", "hi", "--now"], "--card"),
        (["critic", "--withdraw", "3"], "no guidance"),
        (["critic", "hi", "--ask", "--always"], "steers nothing"),
    ],
    ids=range(8),
)
def test_bad_input_records_nothing(project, args, cause):
    done = project.run("chat", *args)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert project.events("guidance.given") == []


def test_a_message_is_kept_when_nobody_can_answer(project):
    project.script(chat="echo broken >&2; exit 3")
    done = project.run("chat", "critic", "Mind the API")
    assert (done.returncode, "recorded all the same" in done.stderr) == (0, True)
    assert len(project.events("guidance.given")) == 1


def test_a_key_that_streams_in_pieces_is_never_shown(project):
    project.env["MY_API_KEY"] = "sk-0123456789-abcdef"
    project.script(chat="printf 'It is sk-01234'; sleep 0.2; printf '56789-abcdef. Yes.'")
    assert project.ok("chat", "critic", "--ask", "Well?") == "It is ${MY_API_KEY}. Yes.\n"


def test_a_role_remembers_only_the_chat_about_the_same_card(project):
    project.script(chat='echo "Answer on $FACTORY_CARD."')
    for number in (1, 2):
        project.task(f"Card {number}", *CHECK)
        project.ok("chat", "critic", "--ask", f"Question on {number}?", "--card", number)
    assert "on 1" not in project.prompt("chat", 2)
    project.ok("chat", "critic", "--ask", "And now?", "--card", 1)
    prompt = project.prompt("chat", 1)
    assert "Answer on 1." in prompt
    assert "Question on 2" not in prompt
