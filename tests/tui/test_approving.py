"""The dashboard approves only the commit that it showed."""

import pytest

from bandit_py.actions.steer.approve import ShownForApproval, approve
from bandit_py.core.errors import RefusedError
from bandit_py.tui.app import Dashboard
from tests.tui.scene import drive, open_factory, until


def test_a_commit_made_while_the_diff_is_open_must_be_seen_first(project):
    project.script(work="echo made >work.txt")
    project.task("A card", "--check", "test -f work.txt", "--review")
    project.drain()

    async def steps(pilot):
        await until(pilot, "a approve")
        await pilot.press("enter", "6")
        await until(pilot, "work.txt")
        project.git("switch", "--quiet", "factory/1")
        project.commit({"extra.txt": "unseen\n"}, "Slip this in")
        await pilot.press("a")
        await until(pilot, "New on factory/1 since the card was held")
        assert not project.events("card.approved")
        await pilot.press("escape", "a")  # The board shows no diff.
        assert not project.events("card.approved")
        await pilot.press("enter", "6")
        await until(pilot, "unseen")
        await pilot.press("a")
        await until(pilot, lambda: project.events("card.approved"))

    drive(Dashboard(open_factory(project)), steps)
    assert project.events("card.approved")[0]["head"] == project.git("rev-parse", "factory/1")


def test_a_key_pressed_for_the_plan_does_not_approve_the_work_that_followed(project):
    project.configure(approval=["plan", "land"])
    project.script(work="touch work.txt")
    project.task("A card", "--check", "test -f work.txt")
    project.drain()
    (plan,) = project.events("card.held")
    project.ok("approve", 1)
    project.drain()
    with pytest.raises(RefusedError, match="has moved on"):
        approve(open_factory(project), 1, ShownForApproval(hold=plan["seq"]))
