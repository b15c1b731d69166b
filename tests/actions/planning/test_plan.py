import json
import os
import pty
import signal
import subprocess
from types import SimpleNamespace

import pytest

from tests.kit.documents import CHANGE, PHASES, PLAN, SPEC, asking, prompt, reply, sent, steps
from tests.kit.project import FACTORY

FOLDER = ".spec/features/greet"
WORK = 'touch "$(head -40 "$PROMPT" | sed -n "s/^# Card.*Write //p")"'


def with_planner(project):
    reply(project, request=CHANGE, clarify=asking(), explain="BECAUSE")
    reply(project, specify=sent("SPEC.md", SPEC), outline=sent("PLAN.md", PLAN))
    reply(project, phases=sent("PHASES.md", PHASES))
    project.configure(consult="never")
    project.script(work=WORK)
    return project


@pytest.fixture
def planner(project):
    return with_planner(project)


def specs(project):
    return [event["spec"] for event in project.events("card.created")]


@pytest.fixture(scope="module")
def story(new_bare):
    """One feature that is planned without a terminal. The fixtures below are its stages."""
    return with_planner(new_bare().create())


@pytest.fixture(scope="module")
def asked(story):
    reply(story, clarify=asking("Which language?", "How loud?"))
    story.configure(context_files=["notes/*", "gone.md"])
    story.write({"notes/a.txt": "HOUSE RULE", "notes/.env": "SECRET", "README.md": "Edited"})
    head = story.git("rev-parse", "HEAD")
    done = story.run("plan", "greet", "three times", "--size", "small")
    return SimpleNamespace(
        head=head, done=done, steps=steps(story), prompt=prompt(story, "specify")
    )


def test_without_a_terminal_questions_stop_the_plan_and_say_how_to_go_on(asked):
    assert (asked.done.returncode, asked.steps) == (1, ["request", "specify", "clarify"])
    assert f"{FOLDER}/questions/spec.md, then: factory plan greet" in asked.done.stdout


def test_the_planner_sees_the_context_files_but_no_secret(asked):
    assert "'gone.md' matches no file" in asked.done.stderr
    for words in ("HOUSE RULE", "> main", "M README.md", "greet three times"):
        assert words in asked.prompt
    assert "SECRET" not in asked.prompt


@pytest.fixture(scope="module")
def half_answered(story, asked):
    questions = story.root / FOLDER / "questions/spec.md"
    text = questions.read_text().replace("Answer:", "Answer: French", 1)
    questions.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    waiting = json.loads(story.run("plan", "greet three times", "--json").stdout)["waiting"]
    return SimpleNamespace(questions=waiting["questions"], steps=steps(story))


def test_an_open_question_is_asked_again_without_a_turn(half_answered):
    assert (half_answered.questions, half_answered.steps) == (["How loud?"], [])


@pytest.fixture(scope="module")
def answered(story, half_answered):
    questions = story.root / FOLDER / "questions/spec.md"
    questions.write_bytes(questions.read_bytes() + b"ok")
    done = story.run("plan", "greet")
    return SimpleNamespace(done=done, steps=steps(story), prompt=prompt(story, "specify"))


def test_the_answers_go_into_a_spec_that_waits_for_approval(answered):
    assert "factory plan greet --approve" in answered.done.stdout
    assert answered.steps == ["specify"]
    assert "proposal: English.)\n\n> Q: How loud?\n> A: English." in answered.prompt


@pytest.fixture(scope="module")
def outlined(story, answered):
    answer = story.ok("plan", "greet", "--ask", "Why three?")
    story.run("plan", "greet", "--approve")
    story.run("plan", "greet", "--change", "Name the risks")
    return SimpleNamespace(answer=answer, steps=steps(story), prompt=prompt(story, "outline"))


def test_a_document_can_be_asked_about_and_changed(outlined):
    assert outlined.answer == "BECAUSE\n"
    assert outlined.steps == ["explain", "outline", "outline"]
    assert all(x in outlined.prompt for x in ("Name the risks", "wants small cards"))


@pytest.fixture(scope="module")
def phased(story, outlined):
    story.run("plan", "greet", "--approve")
    specs_before = specs(story)
    phases = story.root / FOLDER / "PHASES.md"
    text = phases.read_text()
    phases.write_text(text.replace("Phase 3:", "Phase three:"))
    refused = story.run("plan", "greet", "--approve")
    specs_after_refusal = specs(story)
    phases.write_text(text.replace("-f one", "-s one"))
    output = story.ok("plan", "greet", "--approve")
    return SimpleNamespace(
        specs_before=specs_before,
        refused=refused,
        specs_after_refusal=specs_after_refusal,
        output=output,
    )


def test_phases_that_are_not_approved_or_are_broken_make_no_cards(phased):
    assert phased.specs_before == []
    assert phased.refused.returncode == 2
    assert "Phase three" in phased.refused.stderr
    assert phased.specs_after_refusal == []


def test_approved_phases_become_cards_with_the_users_edits(story, phased):
    assert "Card 3: Write three.txt" in phased.output
    assert [(spec["checks"], spec["after"]) for spec in specs(story)] == [
        (["test -s one.txt"], []),
        (["test -f two.txt"], [1]),
        (["test -f three.txt"], [2]),
    ]


def test_planning_commits_nothing(story, asked, phased):
    assert story.git("rev-parse", "HEAD") == asked.head
    status = story.git("status", "--short").split()
    assert status == ["M", "README.md", "??", ".spec/", "??", "notes/"]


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
