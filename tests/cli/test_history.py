"""Hooks, `why`, and what an agent at work may not do."""

import json

from tests.kit.project import wait_until


def test_hooks_get_their_events_once_and_hold_nothing_up(project):
    heard = project.control / "heard"
    slow = project.control / "slow"
    hooks = {
        "card.landed": [f"cat >>{heard}", "exit 3"],
        "Card.Cr*": f"cat >>{heard}",
        "step.started": f"until test -e {heard}.go; do sleep 0.1; done; touch {slow}",
    }
    project.task("Before the hooks", "--check", "test -e 1.txt")
    project.configure(hooks=hooks)
    project.script(work='touch "$FACTORY_CARD.txt"')
    project.task("After", "--check", "test -e 2.txt")
    done = project.drain()
    assert (done.returncode, slow.exists()) == (0, False)
    assert "exited 3 on card.landed" in done.stdout
    heard.with_suffix(".go").touch()
    wait_until(slow.exists)
    project.drain()
    events = [json.loads(line) for line in heard.read_text().splitlines()]
    assert events == project.events("card.created", card=2) + project.events("card.landed")
    # A further kind for the same command brings none of that kind's past.
    project.configure(hooks={"daemon.st*": f"cat >>{heard}"})
    project.drain()
    later = [json.loads(line) for line in heard.read_text().splitlines()[len(events) :]]
    assert later == project.events()[-2:]
    project.configure(hooks={"card.landd": "true"})
    assert "Did you mean 'card.landed'" in project.run("board").stderr


def test_why_finds_the_card_after_a_rebase(project):
    project.configure(consult="always", workers=1)
    project.script(work='echo "line $FACTORY_CARD" >>"a b.txt"', plan="echo 'Append a line.'")
    project.git("branch", "other")
    project.task("First", "--accept", "one line", "--check", "grep 1 'a b.txt'")
    project.task("Second", "--check", "grep 2 'a b.txt'", "--after", 1)
    assert project.drain().returncode == 0
    project.git("switch", "--quiet", "other")
    project.commit({"mine.txt": "mine\n"}, "By hand")
    project.git("rebase", "--quiet", "other", "main")
    told = project.ok("why", "a b.txt:1")
    assert project.card()["commit"] not in project.git("rev-list", "main")
    for fact in ("Card 1: First", "one line", "Append a line.", "DECISION", "scripted", "proven"):
        assert fact in told
    assert [c["id"] for c in json.loads(project.ok("why", "a b.txt", "--json"))["cards"]] == [2, 1]
    project.write({"a b.txt": "edited\n"})
    for place, status in {"mine.txt:1": 1, "a b.txt:1": 1, "a b.txt:9": 2, "no.txt": 2}.items():
        assert project.run("why", place).returncode == status
    tree = project.ok("card", 1, "--tree").splitlines()
    work = next(number for number, line in enumerate(tree) if "work:" in line)
    assert tree[work + 1].endswith("a b.txt")
    assert "First" in (project.root / tree[work + 2].split()[-1]).read_text()


def test_an_agent_at_work_can_look_but_not_decide(project):
    project.script(work="touch a.txt")
    project.task("Waits for a person")
    project.drain()
    project.script(
        work=f"""
        cd {project.root}; exec >"$CONTROL/statuses" 2>/dev/null
        factory approve 1; echo $?
        env -i PATH="$PATH" HOME="$HOME" factory retry 2 --check true; echo $?
        factory card 1 >/dev/null; echo $?
        """
    )
    project.task("Meddles", "--check", "true && false")
    project.configure(rounds=1)
    project.drain()
    assert (project.control / "statuses").read_text().split() == ["1", "1", "0"]
    assert (project.card(1)["approved"], project.card(2)["checks"]) == (False, ["true && false"])
