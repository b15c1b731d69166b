"""A parent hands cards to factories in other repositories."""

import json
import signal

import pytest

from tests.kit.project import Project, wait_until


@pytest.fixture
def repository(project, zygote):
    def make(name):
        other = Project(project.folder, zygote, name)
        other.git("init", "--quiet", "--initial-branch=main")
        other.commit({"README.md": name})
        return other

    return make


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
    assert project.drain().returncode == 0
    for number, child in enumerate((library, service), 1):
        card = project.card(number)
        assert (card["evidence"], card["commit"]) == ("proven", child.git("rev-parse", "main"))
        assert len(child.events("card.created")) == 1
    told = project.ok("card", 1)
    assert ("red → green" in told, "+v2" in told) == (True, True)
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
    assert project.drain().returncode == 1
    assert "budget from the parent is spent" in project.card()["reason"]
    project.ok("spawn", "kid", "--budget", 1)
    project.drain()
    assert f"cd {child.root} && factory approve 1" in project.card()["reason"]
    child.ok("approve", 1)
    assert project.drain().returncode == 0
    assert child.git("ls-tree", "--name-only", "main", "a.txt") == "a.txt"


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
