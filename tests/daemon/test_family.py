"""A parent hands cards to factories in other repositories."""

import json
import shutil
import signal

import pytest

from bandit_py.actions.steer.pause_stop import is_running
from bandit_py.core import events as e
from bandit_py.core.ledger.measures import Lever, Measure, Movement
from tests.kit.project import Project, wait_until
from tests.kit.unattended import SETTLED, emit, is_alive, message, meter
from tests.tui.scene import open_factory


@pytest.fixture
def repository(project, zygote):
    def make(name):
        other = Project(project.folder, zygote, name)
        other.git("init", "--quiet", "--initial-branch=main")
        other.commit({"README.md": name})
        return other

    return make


def drain(parent, *children):
    """A child's daemon outlives its parent's, and would take up what the test does next."""
    status = parent.drain().returncode
    for child in map(open_factory, children):
        wait_until(lambda child=child: not is_running(child), "the child's daemon to end")
    return status


def test_a_change_spans_two_children_in_order_through_a_kill(project, repository):
    library, service = repository("library"), repository("service")
    project.script(
        work=f"""
        if grep -q library README.md; then
          touch "$CONTROL/working"; until test -e "$CONTROL/go"; do sleep 0.05; done
          echo v2 >api.txt
        else git -C {library.root} show main:api.txt >uses.txt; fi
        """
    )
    project.ok("spawn", "lib", "--path", library.root, "--mission", "Keep the API small")
    project.ok("spawn", "svc", "--path", service.root)
    project.task("Add v2", "--to", "lib", "--check", "grep v2 api.txt")
    project.task("Use v2", "--to", "svc", "--after", 1, "--holdout", "grep v2 uses.txt")
    daemon = project.spawn("start", "--drain")
    wait_until((project.control / "working").exists)
    daemon.send_signal(signal.SIGKILL)
    daemon.wait()
    assert "Keep the API small" in project.prompt()
    assert service.board()["backlog"] == []
    (project.control / "go").touch()
    assert drain(project, library, service) == 0
    for number, child in enumerate((library, service), 1):
        card = project.card(number)
        assert (card["evidence"], card["commit"]) == ("proven", child.git("rev-parse", "main"))
        assert len(child.events("card.created")) == 1
    told = project.ok("card", 1)
    assert ("red → green" in told, "+v2" in told) == (True, True)
    for command in ("verify", "revert", "open"):
        assert f"cd {service.root} && factory {command} 1" in project.run(command, 2).stderr
    assert "2 landed" in project.ok("report")
    family = json.loads(project.ok("tree", "--json"))
    assert [(c["name"], c["cards"]["done"]) for c in family["children"]] == [("lib", 1), ("svc", 1)]
    assert json.loads(library.ok("tree", "--json"))["lineage"] == [str(project.root)]


def test_a_child_that_moved_or_cannot_pay_leaves_the_card_waiting(project, repository):
    child = repository("child")
    project.script(work="touch a.txt")
    project.ok("spawn", "kid", "--path", child.root, "--budget", 0)
    project.task("No check", "--to", "kid")
    child.root = child.root.rename(child.root.with_name("moved"))
    assert project.drain().returncode == 1
    assert "no longer in" in project.card()["reason"]
    project.ok("spawn", "kid", "--path", child.root)
    assert drain(project, child) == 1
    assert "budget from the parent is spent" in project.card()["reason"]
    project.ok("spawn", "kid", "--budget", 1)
    drain(project, child)
    assert f"cd {child.root} && factory approve 1" in project.card()["reason"]
    child.ok("approve", 1)
    assert drain(project, child) == 0
    assert child.git("ls-tree", "--name-only", "main", "a.txt") == "a.txt"


def test_a_childs_spending_is_reported_and_its_cards_are_not_a_new_parents(project, repository):
    child = repository("child")
    meter(project)
    project.script(work=f"touch a.txt; {emit(message(cost=1.5), SETTLED)}")
    project.ok("spawn", "kid", "--path", child.root, "--budget", 5)
    project.task("Make it", "--to", "kid", "--check", "test -e a.txt")
    assert drain(project, child) == 0
    totals = json.loads(project.ok("report", "--json"))
    assert (totals["cost_usd"], totals["children_cost_usd"]) == (1.5, {"kid": 1.5})
    assert json.loads(project.ok("report", "--hours", 0, "--json"))["cost_usd"] is None

    child.root = child.root.rename(child.root.with_name("moved"))
    assert "What kid spent is not counted" in project.ok("report")
    project.configure(budget_usd=1)
    project.ok("spawn", "kid", "--path", child.root)
    assert "of that in kid: 100 tokens, $1.50" in project.ok("report")

    shutil.rmtree(project.root)
    project.root.mkdir()
    project.create().ok("spawn", "kid", "--path", child.root)
    project.task("Another", "--to", "kid")
    child.ok("pause")
    assert (project.drain().returncode, project.card()["column"]) == (1, "in-progress")


def test_messages_reach_the_childs_card_once_and_with_no_daemon(project, repository):
    child = repository("child")
    child.git("branch", "gone")
    project.configure(rounds=1)
    project.script(
        work='grep -q "Call it b" "$PROMPT" && touch b.txt || touch a.txt', chat="echo Ok"
    )
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Lost", "--to", "kid", "--onto", "gone")
    project.task("Name it", "--to", "kid", "--check", "test -e b.txt", "--review")
    project.ok("chat", "actor", "Mind the API", "--card", 2)
    child.git("branch", "--delete", "gone")
    drain(project, child)
    assert "no branch 'gone'" in project.card(1)["reason"]
    assert "Mind the API" in project.prompt()
    assert [message["status"] for message in project.card(2)["messages"]] == ["read"]
    assert "a.txt" in project.ok("diff", 2)
    project.ok("cancel", 2)
    assert child.card()["column"] == "cancelled"
    project.ok("retry", 2, "Call it b", "--accept", "it is b")
    assert (child.card()["column"], child.card()["accept"]) == ("backlog", ["it is b"])
    child.drain()
    child.ok("approve", 1)
    child.drain()
    assert "has landed" in project.run("cancel", 2).stderr
    kinds = ("message.sent", "card.cancelled", "card.edited", "card.retried")
    assert [len(child.events(kind)) for kind in kinds] == [1, 1, 1, 1]
    shutil.rmtree(child.root)
    assert "Evidence  proven" in project.ok("card", 2)


def test_an_edit_that_came_too_late_reopens_the_childs_card_and_a_pause_holds(project, repository):
    child = repository("child")
    project.script(work="touch a.txt")
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Make it", "--to", "kid", "--check", "test -e a.txt")
    child.ok("pause")
    assert project.drain().returncode == 1
    assert ("Paused" in project.card()["reason"], child.events("daemon.started")) == (True, [])
    child.ok("resume")
    assert child.drain().returncode == 0
    [file] = project.home.glob("board/in-progress/1-*/card.md")
    file.write_text(file.read_text().replace("a.txt", "b.txt"))
    assert project.card()["column"] == "in-progress"
    assert (child.card()["column"], child.card()["checks"]) == ("backlog", ["test -e b.txt"])


def test_a_child_whose_daemon_keeps_dying_or_that_is_deleted_ends_the_drain(project, repository):
    child = repository("child")
    newest = f"grep daemon.started {child.home}/events/* | tail -1"
    project.script(work=f"""kill -9 $({newest} | sed 's/.*"pid":\\([0-9]*\\).*/\\1/')""")
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Deadly", "--to", "kid")
    assert project.drain().returncode == 1
    assert len(child.events("daemon.started")) == 3
    assert "killed 3 times" in project.card()["reason"]

    project.script(work='touch "$CONTROL/working"; exec sleep 600')
    daemon = project.spawn("start", "--drain")
    wait_until((project.control / "working").exists)
    theirs = child.events("daemon.started")[-1]["pid"]
    shutil.rmtree(child.root.rename(project.folder / "trash"))
    assert daemon.wait(90) == 1
    assert "no longer in" in project.card()["reason"]
    wait_until(lambda: not is_alive(theirs))
    assert not child.root.exists()


def test_established_claims_flow_up_with_their_source(project, repository):
    child = repository("child")
    project.ok("spawn", "kid", "--path", child.root)
    measure = Measure(name="coverage", command="true", direction="up", source="tests")
    events = [e.MeasureAdded(name="coverage", measure=measure)]
    for name, gain in (("add-tests", 3), ("refactor", 0)):
        events.append(e.LeverAdded(name=name, lever=Lever(name=name, measure="coverage")))
        for n in range(12):
            move = Movement(before=[60 + gain * n] * 3, after=[60 + gain * (n + 1)] * 3)
            events.append(
                e.LeverPulled(name=name, by_card=n, moves={"coverage": move}, problems={})
            )
    with open_factory(child).store.transaction() as transaction:
        transaction.append(*events)
    project.drain()
    claim = "kid: the lever add-tests moves coverage, by the source tests"
    assert json.loads(project.ok("confidence", "--json"))["inherited"] == [claim]


def test_budgets_cycles_and_depth_are_bounded(project):
    def spawn(place, name, *args):
        return project.run("spawn", name, "--path", project.folder / name, *args, cwd=place)

    project.configure(budget_usd=10)
    assert spawn(project.root, "a", "--budget", 10).returncode == 0
    assert "$0.00 left" in spawn(project.root, "x", "--budget", 1).stderr
    assert "budget for the project is spent" in project.ok("board")
    assert "$10.00 left" in spawn(project.folder / "a", "b").stderr
    assert spawn(project.folder / "a", "b", "--budget", 5).returncode == 0
    assert "cycle" in spawn(project.folder / "b", "project", "--budget", 1).stderr
    assert spawn(project.folder / "b", "c", "--budget", 1).returncode == 0
    assert "generations" in spawn(project.folder / "c", "d", "--budget", 1).stderr
    assert "already" in spawn(project.folder / "a", "c", "--budget", 1).stderr
    assert not any((project.folder / name).exists() for name in "dx")
    assert "Did you mean" in project.run("task", "T", "--to", "aa").stderr
    (project.folder / "a").rename(project.folder / "moved")
    assert "cycle" in spawn(project.folder / "b", "moved", "--budget", 1).stderr
