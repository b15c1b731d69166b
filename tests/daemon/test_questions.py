"""A card's question and a card that needs no change, from the actor's reply to the person."""

import json

from bandit_py.tui.app import Dashboard
from tests.kit.boards import DONE, Board, say
from tests.kit.project import Project
from tests.tui.scene import drive, open_factory, until

QUESTION = ("QUESTION: Which format? Options:", "1. [red]CSV", "2. JSON")
WHOLE = "Which format? Options:\n1. [red]CSV\n2. JSON"
ASKS_ONCE = f"""
if [ -f begun-$FACTORY_CARD ]; then {DONE}; echo 'It writes JSON.'; exit; fi
touch begun-$FACTORY_CARD
{say("I began with the reader.", *QUESTION)}
"""


def test_one_command_moves_each_waiting_card_on(project):
    board = Board(project)
    project.write({".bandit/serfs/actor/prompt.md": "Nobody is there to answer questions.\n"})
    board.add("answered", work=ASKS_ONCE)
    board.add("retried", work=ASKS_ONCE)
    board.add("absent", check=None, work=say("I ran it.", "NO_CHANGE: It works already."))
    board.add("red", work=say("NO_CHANGE: It works already."))
    board.drain()

    asking = board.card("answered")
    assert (asking["column"], asking["rounds"], asking["question"]) == ("review", 0, WHOLE)
    for shown in (project.ok("report"), project.ok("board"), project.ok("card", 1)):
        assert WHOLE in "\n".join(line.strip() for line in shown.split("\n"))
        assert 'Next: factory answer 1 "TEXT"' in shown
    assert board.turns("absent") == board.turns("red") == "work:actor"
    assert "It works already." in board.card("absent")["reason"]
    assert board.card("absent")["reason"].endswith("Next: factory cancel 3")
    assert board.card("red")["reason"].endswith('Next: factory retry 4 "NOTE"')

    assert "no open question" in board.run("answer", "absent", "2").stderr
    assert "is empty" in board.run("answer", "answered", " ").stderr
    project.env["FACTORY_ROLE"] = "actor"
    assert board.run("answer", "answered", "1").returncode == 1
    del project.env["FACTORY_ROLE"]
    project.ok("answer", 1, "2")
    assert "needs no retry" in project.run("retry", "--card", 3, "--card", 1).stderr
    assert json.loads(project.ok("card", 3, "--json"))["column"] == "review"
    project.ok("retry", "--card", 2, "--card", 3, "Try JSON.")
    board.drain()

    for name, answer in (("answered", "2"), ("retried", "Try JSON.")):
        card = board.card(name)
        assert (card["column"], card["rounds"], card["question"]) == ("done", 1, None)
        for step in ("work", "grade"):
            pair = f"> 2. JSON\n\nThe user's answer, which is part of the card:\n\n{answer}\n"
            assert pair in board.prompt(name, step)
    assert board.card("answered")["summary"] == "It writes JSON."
    assert "> I began with the reader." in board.prompt("answered")
    assert "already in your files" in board.prompt("answered")
    assert "that nobody answers questions, no longer holds.\nThe user" in board.prompt("answered")
    assert "> I ran it." in board.prompt("absent")
    assert "already in your files" not in board.prompt("absent")


def test_a_childs_question_is_answered_in_the_parents_dashboard(project, zygote):
    child = Project(project.folder, zygote, "child")
    child.git("init", "--quiet", "--initial-branch=main")
    child.commit({"README.md": "A child."})
    project.script(work=ASKS_ONCE)
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Export it", "--to", "kid", "--check", "test -f done-1")
    project.drain()
    assert project.card()["question"] == WHOLE

    async def steps(pilot):
        await until(pilot, "a answer")
        await pilot.press("a")
        await until(pilot, "Card 1 asks")
        await until(pilot, "1. [red]CSV")
        await pilot.press("2", "enter")
        await until(pilot, lambda: child.events("card.retried"))

    drive(Dashboard(open_factory(project)), steps)
    [answer] = child.events("card.retried")
    assert (answer["question"], answer["note"]) == (WHOLE, "2")
    assert child.card()["column"] == "backlog"
