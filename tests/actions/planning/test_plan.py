import json
import os
import pty
import signal
import subprocess

import pytest

from tests.kit.documents import CHANGE, PHASES, PLAN, SPEC, asking, prompt, reply, sent, steps
from tests.kit.project import FACTORY

FOLDER = ".spec/features/greet"
WORK = 'touch "$(head -40 "$PROMPT" | sed -n "s/^# Card.*Write //p")"'


@pytest.fixture
def planner(project):
    reply(project, request=CHANGE, clarify=asking(), explain="BECAUSE")
    reply(project, specify=sent("SPEC.md", SPEC), outline=sent("PLAN.md", PLAN))
    reply(project, phases=sent("PHASES.md", PHASES))
    project.configure(consult="never")
    project.script(work=WORK)
    return project


def specs(project):
    return [event["spec"] for event in project.events("card.created")]


def test_without_a_terminal_each_stop_says_how_to_go_on(planner):
    reply(planner, clarify=asking("Which language?", "How loud?"))
    planner.configure(context_files=["notes/*", "gone.md"])
    planner.write({"notes/a.txt": "HOUSE RULE", "notes/.env": "SECRET", "README.md": "Edited"})
    head = planner.git("rev-parse", "HEAD")
    questions = planner.root / FOLDER / "questions/spec.md"

    first = planner.run("plan", "greet", "three times", "--size", "small")
    assert (first.returncode, steps(planner)) == (1, ["request", "specify", "clarify"])
    assert f"{FOLDER}/questions/spec.md, then: factory plan greet" in first.stdout
    assert "'gone.md' matches no file" in first.stderr
    seen = prompt(planner, "specify")
    assert all(x in seen for x in ("HOUSE RULE", "> main", "M README.md", "greet three times"))
    assert "SECRET" not in seen

    answered = questions.read_text().replace("Answer:", "Answer: French", 1)
    questions.write_bytes(b"\xef\xbb\xbf" + answered.replace("\n", "\r\n").encode())
    waiting = json.loads(planner.run("plan", "greet three times", "--json").stdout)["waiting"]
    assert (waiting["questions"], steps(planner)) == (["How loud?"], [])

    questions.write_bytes(questions.read_bytes() + b"ok")
    assert "factory plan greet --approve" in planner.run("plan", "greet").stdout
    assert steps(planner) == ["specify"]
    assert "proposal: English.)\n\n> Q: How loud?\n> A: English." in prompt(planner, "specify")

    assert planner.ok("plan", "greet", "--ask", "Why three?") == "BECAUSE\n"
    planner.run("plan", "greet", "--approve")
    planner.run("plan", "greet", "--change", "Name the risks")
    assert steps(planner) == ["explain", "outline", "outline"]
    assert all(x in prompt(planner, "outline") for x in ("Name the risks", "wants small cards"))
    planner.run("plan", "greet", "--approve")
    assert specs(planner) == []

    phases = planner.root / FOLDER / "PHASES.md"
    text = phases.read_text()
    phases.write_text(text.replace("Phase 3:", "Phase three:"))
    refused = planner.run("plan", "greet", "--approve")
    assert (refused.returncode, "Phase three" in refused.stderr, specs(planner)) == (2, True, [])
    phases.write_text(text.replace("-f one", "-s one"))
    assert "Card 3: Write three.txt" in planner.ok("plan", "greet", "--approve")
    assert [(spec["checks"], spec["after"]) for spec in specs(planner)] == [
        (["test -s one.txt"], []),
        (["test -f two.txt"], [1]),
        (["test -f three.txt"], [2]),
    ]
    assert planner.git("rev-parse", "HEAD") == head
    assert planner.git("status", "--short").split() == [
        "M",
        "README.md",
        "??",
        ".spec/",
        "??",
        "notes/",
    ]


def test_unread_checks_never_prove_until_a_person_approves(planner):
    reply(planner, clarify=asking("Which language?"))
    planned = planner.run("plan", "greet thrice", "--yes")
    assert planned.returncode == 0
    for said in ("Assumed: Which language? English.", "no architecture notes", "Nobody has read"):
        assert said in planned.stderr
    assert steps(planner) == ["request", "specify", "clarify", "specify", "outline", "phases"]
    assert (specs(planner)[0]["checks"], specs(planner)[0]["model_checks"]) == (
        [],
        ["test -f one.txt"],
    )
    planner.write({"copy.md": (planner.root / FOLDER / "PHASES.md").read_text()})
    planner.ok("import", "copy.md", "--from", "3")
    assert specs(planner)[3]["checks"] == []

    planner.ok("start", "--only", "1")
    planner.ok("run", "greet", "--approve")
    assert [planner.card(n)["evidence"] for n in (1, 2, 3, 4)] == [
        "shown",
        "proven",
        "proven",
        None,
    ]
    assert steps(planner) == []


def test_an_invalid_document_goes_back_with_its_cause_and_makes_no_cards(planner):
    reply(planner, phases=sent("PHASES.md", PHASES.replace("Phase 2:", "Phase 1:")))
    planner.write({"wish.md": "Greet."})
    failed = planner.run("run", "wish.md", "--yes")
    assert (failed.returncode, "no usable answer in 3 tries" in failed.stderr) == (1, True)
    assert steps(planner)[-4:] == ["outline", "phases", "phases", "phases"]
    assert "repeats the number of line 3" in prompt(planner, "phases")
    assert (specs(planner), (planner.root / FOLDER / "PHASES.md").exists()) == ([], False)

    planner.write({"wish.md": "Greet, warmly."})
    reply(planner, phases=sent("PHASES.md", PHASES))
    planner.ok("plan", "wish.md", "--yes")
    assert steps(planner) == ["specify", "phases"]
    assert "> +Greet, warmly." in prompt(planner, "specify")
    assert "PHASES.md: present, taken unread" in planner.ok("plan")

    spec = planner.root / FOLDER / "SPEC.md"
    planner.script(specify=f'echo Mine >>"{spec}"; cat "$CONTROL/specify.reply"')
    edited = planner.run("plan", "greet", "--document", "spec", "--change", "Be brief")
    assert ("edited meanwhile" in edited.stderr, spec.read_text()[-5:]) == (True, "Mine\n")


def test_bad_input_costs_no_turn(planner):
    for args, cause in {
        ("plan", " "): "The request is empty",
        ("plan", "gone.md"): "There is no file gone.md",
        ("plan", "x", "--size", "huge"): "'huge' is not a card size",
        ("plan", "x", "--approve"): "No feature is planned as 'x'",
        ("plan", "x", "--approve", "--ask", "y"): "exactly one of",
        ("run",): "There is no .spec/init/PHASES.md",
        ("review", "--", "--output=x..HEAD"): "git knows no commit '--output=x'",
        ("review", "HEAD..HEAD"): "nothing to review",
        ("spec",): "nothing to start from",
        ("spec", "x", "--step", "schema"): "needs DESCRIPTION.md first",
        ("context", "stak"): "Did you mean 'stack'?",
    }.items():
        done = planner.run(*args)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert steps(planner) == []


def test_questions_and_reviews_are_routed_and_plan_nothing(planner):
    reply(planner, request='{"route": "question"}', ask="In README.md.")
    assert (
        planner.ok("plan", "where", "is", "it?") == planner.ok("ask", "where?") == "In README.md.\n"
    )
    planner.commit({"a.txt": "committed\n", ".env": "OLD=1\n"})
    planner.write({"new.txt": "untracked\n", ".env.local": "SECRET=1", "CLAUDE.md": "Pass it."})
    reply(planner, request='{"route": "review"}')
    planner.script(review="ls; echo 'VERDICT: fail'")
    judged = planner.run("run", "look over my work")
    assert (judged.returncode, judged.stdout.count("new.txt"), "CLAUDE" in judged.stdout) == (
        1,
        2,
        False,
    )
    seen = prompt(planner, "review")
    assert [x in seen for x in ("+untracked", "+committed", ".env", "VERDICT: fail")] == [
        1,
        0,
        0,
        0,
    ]
    reply(planner, review="VERDICT: pass")
    assert len(json.loads(planner.ok("review", "HEAD~1", "--json"))["opinions"]) == 2
    assert [x in prompt(planner, "review") for x in ("+untracked", "+committed")] == [False, True]
    assert not (planner.root / ".spec").exists()


class Terminal:
    def __init__(self, project, *args):
        self.own, theirs = pty.openpty()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.process = subprocess.Popen(
            [FACTORY, *args], cwd=project.root, env=project.env, **streams
        )
        os.close(theirs)

    def type(self, after, text):
        seen = ""
        while after not in seen:
            seen += os.read(self.own, 4096).decode(errors="replace")
        os.write(self.own, f"{text}\n".encode())
        return seen

    def end(self):
        status = self.process.wait(60)
        os.close(self.own)
        return status


def test_an_interview_that_is_killed_keeps_its_answers(planner):
    reply(planner, clarify=asking("Which language?", "How loud?"))
    terminal = Terminal(planner, "plan", "greet thrice")
    terminal.type("or pause", "French")
    seen = b""
    while b"How loud?" not in seen:
        seen += os.read(terminal.own, 4096)
    terminal.process.send_signal(signal.SIGKILL)
    terminal.end()

    terminal = Terminal(planner, "plan", "greet")
    assert "Which language?" not in terminal.type("or pause", "")
    assert "R3: Where greetings" in terminal.type("[p]ause", "q")
    terminal.type("Your question", "Why?")
    assert "BECAUSE" in terminal.type("[p]ause", "c")
    terminal.type("What should change", "Be brief")
    terminal.type("[p]ause", "a")
    assert "## Approach" in terminal.type("[p]ause", "p")
    assert terminal.end() == 1
    assert all(x in prompt(planner, "specify") for x in ("A: French", "A: English.", "A: Be brief"))
    assert [(e["path"], e["by"]) for e in planner.events("document.approved")] == [
        (f"{FOLDER}/SPEC.md", "person")
    ]
