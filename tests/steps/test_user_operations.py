"""A landing waits for a git operation that the user has begun."""

import subprocess
import sys

import pytest

from bandit_py.system.git import branches
from bandit_py.system.git.repository import Git
from tests.kit.project import wait_until
from tests.kit.unattended import OWN_FILE, add, flag, subjects, until, works


def shell(project, script):
    subprocess.run(["sh", "-c", script], cwd=project.root, env=project.env, capture_output=True)


def open_editor(project, *args):
    """Start a git command whose editor stays open until the returned function is called."""
    wait = until(f"[ -f {flag(project, 'closed')} ] || [ ! -d {project.control} ]")
    env = project.env | {"GIT_EDITOR": f"touch {flag(project, 'open')}; {wait}; :"}
    process = subprocess.Popen(["git", *args], cwd=project.root, env=env)
    wait_until((project.control / "open").exists)

    def close():
        (project.control / "closed").touch()
        assert process.wait() == 0

    return close


def test_a_landing_is_taken_back_if_a_rebase_begins_during_it(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({".gitattributes": "new.txt filter=begin\n"})
    parent = bare.commit({"f": "1\n"})
    bare.git("switch", "--quiet", "--detach")
    commit = bare.commit({"new.txt": "The card's.\n"})
    bare.git("switch", "--quiet", "main")
    editor = f"touch {flag(bare, 'open')}; {until(f'[ ! -d {bare.root}/.git/rebase-merge ]')}; :"
    bare.env["GIT_EDITOR"] = editor
    begin = "git rebase --interactive HEAD~1 </dev/null >/dev/null 2>&1 &"
    is_open = f"[ -f {flag(bare, 'open')} ]"
    bare.git("config", "filter.begin.smudge", f"{is_open} || {begin} {until(is_open)}; cat")
    with pytest.raises(branches.BranchBusyError, match="rebase"):
        branches.advance(Git(bare.root, bare.env), "main", parent, commit)
    assert (bare.git("rev-parse", "main"), bare.git("status", "--porcelain")) == (parent, "")
    bare.git("rebase", "--abort")
    assert not (bare.root / "new.txt").exists()


def test_a_switch_that_read_the_target_before_a_landing_leaves_no_staged_undoing(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    first = bare.commit({".gitattributes": "f filter=slow\n"})
    parent = bare.commit({"f": "1\n"})
    bare.git("switch", "--quiet", "--detach")
    commit = bare.commit({"new.txt": "The card's.\n"})
    bare.git("switch", "--quiet", "--create", "side", first)
    has_moved = until(f"[ $(git rev-parse main) = {commit} ]")
    bare.git("config", "filter.slow.smudge", f"touch {flag(bare, 'read')}; {has_moved}; cat")
    with subprocess.Popen(["git", "switch", "--quiet", "main"], cwd=bare.root, env=bare.env):
        wait_until((bare.control / "read").exists)
        # The switch is a child of this process, and a landing overlooks its own children.
        land = f"advance(Git(Path()), 'main', '{parent}', '{commit}')"
        imports = "from bandit_py.system.git.branches import *; from pathlib import Path"
        command = [sys.executable, "-c", f"{imports}; {land}"]
        subprocess.run(command, cwd=bare.root, env=bare.env, check=True)
    assert (bare.git("branch", "--show-current"), bare.git("rev-parse", "HEAD")) == ("main", commit)
    assert bare.git("status", "--porcelain") == ""


def test_worktrees_can_be_listed_while_the_user_adds_and_removes_them(bare):
    bare.git("init", "--quiet")
    git = Git(bare.root, bare.env)
    folder = git.common_dir / "worktrees" / "side"
    script = f"import os\nfor _ in range(2000): os.makedirs('{folder}'); os.removedirs('{folder}')"
    with subprocess.Popen([sys.executable, "-c", script]) as user:
        while user.poll() is None:
            assert git.linked_git_dirs() in ([], [folder])


def test_a_landing_goes_on_if_the_user_switches_to_the_target_during_it(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    parent = bare.commit({"f": "1\n"})
    bare.git("switch", "--quiet", "--create", "side")
    commit = bare.commit({"new.txt": "The card's.\n"})

    class SwitchingGit(Git):
        def attempt(self, *args, **options):
            if args[0] == "fetch":
                bare.git("switch", "--quiet", "main")
            return super().attempt(*args, **options)

    branches.advance(SwitchingGit(bare.root, bare.env), "main", parent, commit)
    assert (bare.git("branch", "--show-current"), bare.git("rev-parse", "HEAD")) == ("main", commit)
    assert bare.git("status", "--porcelain") == ""


@pytest.fixture
def land(bare):
    """Give main and side conflicting commits, and return a function that lands on main."""
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"f": "0\n"})
    bare.git("switch", "-qc", "side")
    bare.commit({"f": "side\n"})
    bare.git("switch", "-q", "main")
    bare.commit({"f": "1\n"})
    bare.commit({"f": "2\n"})

    def advance():
        tip = bare.git("rev-parse", "main")
        commit = bare.git("commit-tree", "main^{tree}", "-p", tip, "-m", "Card")
        branches.advance(Git(bare.root, bare.env), "main", tip, commit)

    return advance


@pytest.mark.parametrize(
    ("begin", "end", "words"),
    [
        ("git rebase side", "git rebase --abort", "rebase"),
        ("git rebase --apply side", "git rebase --abort", "rebase"),
        ("git merge -s ours --no-commit side", "git merge --abort", "merge"),
        ("git cherry-pick side", "git cherry-pick --abort", "cherry-pick"),
        ("git revert --no-commit HEAD", "git revert --abort", "revert"),
        ("git format-patch -1 side --stdout | git am", "git am --abort", "git am"),
        ("git bisect start HEAD HEAD~2", "git bisect reset", "bisect"),
        ("git merge --squash side", "git reset --hard", "conflicts"),
        (
            "git switch side; git worktree add ../other main; git -C ../other rebase side",
            "git -C ../other rebase --abort",
            "rebase` in .*other",
        ),
        ("git switch -c top; git rebase --update-refs side", "git rebase --abort", "rebase"),
    ],
)
def test_a_landing_waits_for_the_operation(bare, land, begin, end, words):
    shell(bare, begin)
    with pytest.raises(branches.BranchBusyError, match=words):
        land()
    shell(bare, end)
    land()
    assert subjects(bare)[-1] == "Card"


def test_an_operation_on_another_branch_holds_nothing_up(bare, land):
    shell(bare, "git switch side; git rebase main")
    land()
    assert subjects(bare)[-1] == "Card"


def test_a_landing_waits_for_a_commit_message(bare, land):
    close = open_editor(bare, "-c", "alias.ci=commit", "ci", "--amend", "--quiet")
    try:
        with pytest.raises(branches.BranchBusyError, match="git commit"):
            land()
    finally:
        close()
    land()


def test_a_card_lands_by_itself_after_the_rebase_and_a_drain_says_why_it_ends(project):
    project.commit({"mine": ""}, "Mine")
    project.script(work=OWN_FILE)
    add(project)
    close = open_editor(project, "rebase", "-i", "--force-rebase", "--quiet", "HEAD~1")
    try:
        drained = project.drain()
        assert drained.returncode == 1
        assert "waits for your `git rebase`" in drained.stdout + drained.stderr
        assert "`git rebase`" in project.card()["reason"]
        project.spawn("start")
    finally:
        close()
    wait_until(lambda: project.events("card.landed"))
    assert subjects(project) == ["Mine", "Add 1"]
    assert works(project) == [(1, 1)]
    assert not project.events("card.held") + project.events("landing.missed")
