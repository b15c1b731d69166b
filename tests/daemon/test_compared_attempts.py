"""Attempts that are run on each other's tests, through the real daemon, git and gate."""

from tests.kit.attempts import landed_version, with_attempts


def test_the_complete_attempt_lands_though_it_is_later_and_larger(project):
    with_attempts(project, "only spaces", "complete")
    project.task("Clean names of spaces and capitals")
    project.drain()
    assert landed_version(project) == "complete"
    (compared,) = project.events("attempts.compared")
    failed = [[each["test"] for each in run.get("failed", ())] for run in compared["runs"]]
    assert failed == [[], ["test_names::test_capitals"]]
