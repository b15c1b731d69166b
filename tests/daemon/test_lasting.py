"""A landed card's checks guard the cards after it."""

import json

HAS_A = "grep -q a shared.txt"


def obstacles(project):
    return "\n".join(json.loads(project.ok("report", "--json"))["obstacles"])


def causes(project, card):
    return [each["result"].get("cause") for each in project.events("gate.finished", card=card)]


def test_a_break_is_red_until_a_person_approves_it_and_a_revert_brings_the_check_back(project):
    project.configure(rounds=3)
    project.write({"../secret.sh": "echo PRIVATE; grep -q a shared.txt\n"})
    project.script(
        work="""
        case $FACTORY_CARD-$FACTORY_ROUND in
          1-*) echo a >shared.txt ;;
          2-1) echo b >shared.txt ;;
          2-*) echo 'TEST_CHANGE: b takes the place of a' ;;
          3-*) echo x >other.txt ;;
        esac"""
    )
    hidden = ("--holdout", "sh secret.sh", "--holdout-file", "../secret.sh")
    project.task("First", "--check", HAS_A, *hidden)
    project.task("Second", "--check", "grep -q b shared.txt", "--after", 1)
    project.drain()
    both = "it breaks check 1 of card 1, hidden check 1 of card 1"
    assert causes(project, 2) == [both, None]
    prompt = project.prompt("work", 2)
    assert both in prompt
    assert HAS_A in prompt
    assert "PRIVATE" not in prompt
    assert "secret.sh" not in prompt
    assert project.board()["review"] == [2]
    assert both in project.ok("card", 2)

    project.ok("approve", 2)
    project.drain()
    assert project.board()["done"] == [1, 2]
    assert obstacles(project) == ""

    project.ok("revert", 2)
    project.drain()
    assert (project.root / "shared.txt").read_text() == "a\n"
    broke = project.commit({"shared.txt": "c\n"}, "By hand")
    project.commit({"later.txt": "\n"})
    project.drain()
    assert f"commit {broke[:8]} (By hand): check 1 of card 1, hidden" in obstacles(project)
    assert "card 2" not in obstacles(project)

    checked = len(project.events("lasting.checked"))
    project.drain()
    assert len(project.events("lasting.checked")) == checked
    project.ok("edit", 1, "--once")
    assert obstacles(project) == ""


def test_a_card_that_was_gated_before_the_other_landed_is_sent_back(project):
    project.commit({"list.txt": "1\n\n\n\n\n2\n"})
    project.script(
        work="""
        case $FACTORY_CARD in
          1) sed -i.old s/1/one/ list.txt ;;
          2) sed -i.old s/2/two/ list.txt ;;
        esac
        rm -f list.txt.old"""
    )
    project.task("First", "--check", "grep -q one list.txt && grep -q 2 list.txt", "--review")
    project.task("Second", "--check", "grep -q two list.txt", "--review")
    project.drain()
    project.ok("approve", 1)
    project.ok("approve", 2)
    project.configure(rounds=1)
    project.script(work="echo 'BLOCKED: the two cards disagree'")
    project.drain()
    assert project.board()["done"] == [1]
    assert "it breaks check 1 of card 1" in project.events("card.returned", card=2)[0]["cause"]
