"""A card runs under its target's shared files, whatever the user has checked out."""

import pytest

LINT = [{"name": "lint", "command": "test ! -e bad"}]
PROMPT = ".bandit/serfs/actor/prompt.md"


@pytest.fixture
def project(bare):
    """`unshared` has no `.bandit/`, `older` has no lint, and `main` has it."""
    project = bare.create(rounds=1)
    project.git("branch", "unshared")
    project.ok("init", "--share")
    project.commit({})
    project.git("branch", "older")
    project.configure(checks=LINT)
    project.commit({".bandit/plan.md": "The plan of main.\n"})
    project.script(work="touch bad file$FACTORY_CARD")
    return project


def add(project, number=1, *flags):
    project.task("A card", "--check", f"test -f file{number}", *flags)


@pytest.mark.parametrize("checkout", ["older", "--detach older"])
def test_leaving_the_target_during_a_turn_keeps_its_checks(project, checkout):
    leave = f"git -C {project.root} checkout -q {checkout}; cd /; env -i HOME=$HOME PATH=$PATH"
    project.script(work=f"touch bad file1; {leave} sh -c 'cd {project.root}; factory board'")
    add(project)
    project.drain()
    assert project.board()["review"] == [1]
    assert "lint" in project.card()["reason"]
    assert project.git("status", "--porcelain") == ""


def test_a_branch_without_the_files_is_left_without_them(project):
    add(project)
    project.git("switch", "-q", "unshared")
    project.drain()
    assert "lint" in project.card()["reason"]
    assert "The plan of main." in project.prompt()
    assert not (project.home / "config.json").exists()
    project.git("switch", "-q", "main")


def test_cards_for_two_targets_each_get_their_own_config_prompt_and_profile(project):
    agent = str(project.control / "agent.sh")
    project.add_profile("scripted", command="sh", args=[agent], env={"FROM": "main"})
    project.commit({PROMPT: "The actor of main.\n"})
    project.script(work='touch bad file$FACTORY_CARD; echo "$FROM" >$CONTROL/from$FACTORY_CARD')
    project.git("switch", "-q", "older")
    add(project, 1)
    add(project, 2, "--onto", "main")
    project.drain()
    assert (project.board()["done"], project.board()["review"]) == ([1], [2])
    assert "The actor of main." in project.prompt(card=2)
    assert "The actor of main." not in project.prompt(card=1)
    assert [(project.control / f"from{n}").read_text() for n in (1, 2)] == ["\n", "main\n"]


def test_an_uncommitted_edit_holds_on_the_target_and_on_a_branch_made_from_it(project):
    project.configure(checks=[])
    add(project)
    project.git("switch", "-qc", "feature")
    assert project.drain().returncode == 0


def test_an_edit_to_another_branchs_config_is_not_used_and_the_user_is_told(project):
    add(project)
    project.git("switch", "-q", "older")
    project.configure(workers=7)
    assert "is not in force" in project.run("board").stderr
    assert project.events("settings.changed")[-1]["settings"]["checks"]


def test_a_tracked_file_that_the_user_deleted_is_not_written_again(project):
    project.ok("board")
    (project.home / "plan.md").unlink()
    project.ok("board")
    assert project.git("status", "--porcelain") == "D .bandit/plan.md"


def add_behind_a_card_for_older(project, **rules_of_main):
    """Card 1 stays at work, so that its target's config schedules, until card 2 has ended."""
    project.configure(**rules_of_main)
    project.commit({})
    project.git("switch", "-q", "older")
    ended = f"ls {project.home}/board/review/*2* || ls {project.home}/board/done/*2*"
    wait = f"until {ended}; do sleep 0.05; done >/dev/null 2>&1"
    project.script(work=f'touch file$FACTORY_CARD; [ "$FACTORY_CARD" = 2 ] || {wait}')
    add(project, 1)
    add(project, 2, "--onto", "main")
    project.drain("--workers", 2)


@pytest.mark.parametrize(
    ("rules", "command"),
    [
        ({"approval": ["land"]}, "approve"),
        ({"approval": ["plan"]}, "retry"),
        ({"land": "branch"}, "retry"),
    ],
)
def test_a_card_does_not_land_by_the_laxer_rules_of_another_target(project, rules, command):
    add_behind_a_card_for_older(project, **rules)
    assert (project.board()["done"], project.board()["review"]) == ([1], [2])
    assert f"factory {command} 2" in project.card(2)["reason"]
    project.ok(command, 2)
    project.drain()
    if rules == {"approval": ["plan"]}:
        assert "Its plan waits" in project.card(2)["reason"]
    else:
        assert project.board()["review"] == []
    assert ("file2" in project.git("ls-tree", "main")) == (command == "approve")
