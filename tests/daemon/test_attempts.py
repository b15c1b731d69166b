"""Several attempts at one card, through the real daemon, git and gate."""

from tests.kit.attempts import BASE, landed_version, with_attempts


def test_attempts_are_blind_and_share_a_base_and_one_lands(project):
    with_attempts(project, "complete", "wrong", rounds=1)
    project.task("Clean names of spaces and capitals")
    project.drain()
    assert landed_version(project) == "complete"
    assert (project.control / "seen-by-attempt-2").read_text() == BASE["names.py"]
    assert "attempt 1" not in (project.control / "prompt-of-attempt-2").read_text()
    assert project.git("branch", "--format=%(refname:short)") == "main"
