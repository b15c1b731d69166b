"""Hooks and graders see the target branch as checks do."""

from tests.kit.project import PASS

ONLY_THE_CARD = 'test "$(git diff --name-only origin/main)" = new'


def test_a_hook_and_a_grader_can_compare_with_the_target(project):
    hook = project.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{ONLY_THE_CARD}\n")
    hook.chmod(0o755)
    project.script(work="echo 1 >new", grade=f"{ONLY_THE_CARD} && {{ {PASS}; }}")
    project.task("A card", "--check", "test -f new")

    project.drain()

    assert project.git("show", "main:new") == "1"
    assert any(" grade " in turn for turn in project.turns())
