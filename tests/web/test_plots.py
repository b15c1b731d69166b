"""The plots and the follow-ups of a real card, over HTTP and by command."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from tests.kit.boards import from_round, say

MARKUP = "<b>Bold</b> & more"


def test_the_plots_are_empty_and_then_show_a_night(project, client):
    empty = client.get("plots").text
    assert "<svg" not in empty.partition("<main")[2]
    for words in ("No agent has finished a turn", "No step ran", "One agent does every card"):
        assert words in empty
    assert "must be a number" in client.get("plots?hours=night").text

    project.configure(pool=[{"agent": "scripted"}], probes=0)
    project.script(work="touch done")
    project.task(MARKUP, "--check", "test -f done")
    assert project.drain().returncode == 0
    assert "No agent reported a cost" in client.get("plots").text

    (log,) = project.home.glob("events/*.jsonl")
    turn = project.events("turn.finished")[0]["turn"] | {"usage": {"cost_usd": 1.25}}
    last = project.events()[-1]
    chat = {"v": 1, "seq": last["seq"] + 1, "ts": last["ts"], "type": "errand.ended"}
    with log.open("a") as file:
        print(json.dumps(chat | {"errand": "chat", "token": "a", "turn": turn}), file=file)
    assert "$1.25" in project.ok("report")
    for hours, unit in ((24, "hour"), (720, "day")):
        page = client.get(f"plots?hours={hours}").text
        assert f"Cost by {unit}" in page
        assert "<b>$1.25</b>" in page
        bar = re.findall(r"at=(\d+)#timeline", page)[-1]
        assert "Show the last 24 hours" in client.get(f"plots?hours={hours}&at={bar}").text
    assert MARKUP not in page
    assert page.count('cards/1" tabindex') == len(project.events("step.started"))
    assert re.search(r"First try: <b> *\d+% \(\d+% to \d+%\)", page)


def test_a_follow_up_costs_nothing_and_becomes_one_card(project, client):
    proposals = say(f"FOLLOW_UP: {MARKUP}", "FOLLOW_UP: Second")
    again = say("FOLLOW_UP: second.", "FOLLOW_UP: Third")
    project.script(work=from_round(2, f"touch done; {again}", proposals))
    project.configure(probes=0)
    project.task("The first", "--check", "test -f done", "--review")
    project.drain()
    assert "FOLLOW_UP:" in project.prompt()
    assert len(project.events("card.created")) == 1
    assert [each["title"] for each in project.card()["follow_ups"]] == [MARKUP, "Second", "Third"]

    with ThreadPoolExecutor() as tabs:
        answers = list(tabs.map(client.post, ["cards/1/follow-ups/1"] * 2))
    assert sorted(answer.status_code for answer in answers) == [200, 400]
    assert any("already card 2" in answer.text for answer in answers)
    spec = project.events("card.created")[-1]["spec"]
    assert (spec["title"], spec["after"]) == (MARKUP, [1])
    assert spec["body"] == "Proposed by the actor of card 1: The first"
    assert client.post("cards/1/follow-ups/1/dismiss").status_code == 400
    assert "has no follow-up 4" in client.post("cards/1/follow-ups/4").text

    assert client.post("cards/1/follow-ups/2/dismiss").status_code == 200
    shown = project.ok("card", 1)
    for words in ("(now card 2)", "Second (dismissed)", "factory task --follow-up 1.3"):
        assert words in shown
    assert "Dismissed follow-up 1.3" in project.ok("task", "--follow-up", "1.3", "--dismiss")
    assert project.card()["follow_ups"] == []
    assert "such as 7.1" in project.run("task", "--follow-up", "1").stderr
    assert "nothing else" in project.run("task", "A title", "--dismiss").stderr

    added = json.loads(project.ok("task", "--follow-up", "1.2", "--check", "test -f b", "--json"))
    assert (added["id"], added["title"], added["checks"]) == (3, "Second", ["test -f b"])
