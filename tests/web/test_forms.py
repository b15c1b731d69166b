"""The forms that steer cards and the daemon, add and edit a card, and chat."""

import html
import re

import psutil

from tests.kit.project import wait_until

MARKUP = '</textarea>"><img src=x>'


def hidden_fields(page):
    """What a browser would send for the page's hidden inputs."""
    found = re.findall(r'type="hidden"[^>]* name="([^"]+)" value="([^"]*)"', page)
    return {name: html.unescape(value) for name, value in found}


def done(response):
    assert response.status_code == 200, response.text
    return response.json()["message"]


def refused(response):
    assert response.status_code == 400, response.text
    return response.text


def test_a_card_is_answered_retried_approved_and_reverted_only_as_it_was_shown(project, client):
    def offered():
        return re.findall(
            r'(?:action|"button.*" href)="\S*/cards/1/(?!diff)(\w+)"', client.get("cards/1").text
        )

    def post(name, **fields):
        return client.post(f"cards/1/{name}", data=fields)

    project.script(work="echo 'QUESTION: Which one?'")
    project.task("A card", "--check", "test -f a", "--review")
    project.drain()
    assert offered() == ["answer", "retry", "edit", "cancel"]
    question = hidden_fields(client.get("cards/1").text)
    assert "empty" in refused(post("answer", **question, answer=" "))
    assert "press Start" in done(post("answer", **question, answer="One\r\nTwo"))
    assert project.events("card.retried")[0]["note"] == "One\nTwo"

    project.script(work="echo more >>a")
    project.drain()
    assert offered() == ["approve", "retry", "edit", "cancel"]
    assert "moved on" in refused(post("answer", **question, answer="Late"))
    first = hidden_fields(client.get("cards/1").text)
    first["commit"] = project.git("rev-parse", project.card()["branch"])
    done(post("retry", **first, note="Once more"))
    project.drain()
    second = hidden_fields(client.get("cards/1").text)
    for stale in ({}, first, second | {"commit": first["commit"]}, second | {"commit": ""}):
        assert "Nothing was" in refused(post("approve", **stale))
    assert not project.events("card.approved")
    assert project.git("rev-parse", project.card()["branch"])[:12] in done(
        post("approve", **second)
    )

    project.drain()
    assert offered() == ["retry", "revert"]
    assert "moved on" in refused(post("retry", **second))
    project.task("Built on it", "--after", "1")
    assert "Warning: These cards built on card 1: 2" in done(post("revert", reason="Too slow"))
    assert "Too slow" in project.events("card.created", card=3)[0]["spec"]["body"]
    done(client.post("cards/3/cancel"))
    assert project.events("card.cancelled", card=3)


def test_only_the_ticked_tests_are_struck(project, client):
    test = "TEST_FILE: tests/{0}.sh\nTEST_COMMAND: `sh tests/{0}.sh`\n```sh\ntest -f {0}\n```\n"
    project.script(examine=f"echo '{test.format('a')}{test.format('b')}'", work="touch a")
    project.configure(rounds=1)
    project.task("A card", "--examine")
    project.drain()
    page = client.get("cards/1").text
    shown = hidden_fields(page)
    assert "No test is ticked" in refused(client.post("cards/1/strike", data=shown))
    box = re.search(r'name="(test-\d)"> <code>tests/b.sh', page)[1]
    assert "Struck tests/b.sh." in done(client.post("cards/1/strike", data=shown | {box: "on"}))


def test_a_daemon_starts_with_the_servers_own_environment_and_pauses(project, server, client):
    try:
        pid = int(re.search(r"pid (\d+)", done(client.post("start")))[1])
        assert psutil.Process(pid).environ().keys() - project.env.keys() == set()
        refused(client.post("start"))
        done(client.post("pause"))
        wait_until(lambda: "/resume" in client.get("new").text)
        done(client.post("resume"))
        wait_until(lambda: "/pause" in client.get("new").text)
    finally:
        project.ok("stop")


def test_a_card_is_added_and_edited_from_two_tabs(project, client):
    project.write({"check.sh": "true\n"})
    assert "title" in refused(client.post("new", data={"body": "No title"}))
    typed = {"title": MARKUP, "checks": "sh check.sh\n\ntrue", "body": f"One\n{MARKUP}"}
    assert "Warning: A check names check.sh" in done(client.post("new", data=typed))
    done(
        client.post("new", data={name: text.replace("\n", "\r\n") for name, text in typed.items()})
    )
    clean, from_browser = (event["spec"] for event in project.events("card.created"))
    assert clean == from_browser
    assert clean["checks"] == ["sh check.sh", "true"]

    page = client.get("cards/1/edit").text
    assert "<img" not in page
    before = hidden_fields(page)
    form = before | {name.removeprefix("before-"): text for name, text in before.items()}
    assert "as it was" in done(client.post("cards/1/edit", data=form))
    done(client.post("cards/1/edit", data=form | {"title": "First tab"}))
    done(client.post("cards/1/edit", data=form | {"review": "yes"}))
    assert "First tab" in refused(client.post("cards/1/edit", data=form | {"title": "Second tab"}))
    assert project.events("card.edited")[-1]["spec"] == clean | {
        "title": "First tab",
        "review": True,
    }


def test_a_chat_is_answered_in_the_background_and_stays_with_its_card(project, server, client):
    def say(line, address="cards/1/chat?role=actor"):
        return client.post(address, data={"line": line})

    def shown(address="cards/1/chat?role=actor"):
        return client.get(address).text

    wait = 'echo $$ >"$CONTROL/pid"; until [ -e "$CONTROL/go" ]; do sleep 0.05; done'
    project.script(chat=f"{wait}; echo 'Noted <img src=y>'")
    project.task("First")
    project.task("Second")
    assert "/ask" in refused(say("/aks Why?"))
    assert "empty" in refused(say("/ask"))
    assert "actor" in refused(say("Hello", "chat?role=actr"))
    assert "Name the card" in refused(say("/now Stop", "chat"))
    done(say(f"Use tabs\r\n{MARKUP}"))
    assert ">queued<" in shown()
    assert ">answering<" in shown()
    (project.control / "go").touch()
    wait_until(lambda: ">answering<" not in shown())
    assert shown().count("Use tabs\n") == shown().count("Noted &lt;img") == 1
    assert "<img" not in shown()
    for elsewhere in ("cards/2/chat?role=actor", "cards/1/chat", "chat?role=actor"):
        assert "Use tabs" not in shown(elsewhere)

    done(say("/always Be brief"))
    wait_until(lambda: ">answering<" not in shown())
    done(say(re.search(r"/withdraw \d+(?=\">Withdraw)", shown("chat?role=actor"))[0]))
    assert project.events("guidance.withdrawn")

    for name in ("go", "pid"):
        (project.control / name).unlink()
    done(say("/ask Why?"))
    wait_until((project.control / "pid").exists)
    server.terminate()
    wait_until(lambda: len(project.events("errand.ended")) == 3)
    assert project.events("errand.ended")[-1]["fault"]["kind"] == "stopped"
    assert len(project.events("message.sent")) == 1
