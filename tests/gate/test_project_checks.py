import pytest

from tests.kit.calculator import FIX, FIXED, SUITE, TESTS, calculator, put
from tests.kit.project import wait_until

TOUCH = "echo $FACTORY_CARD >file$FACTORY_CARD"


def test_failing_tests_reach_the_actor_by_name_place_and_message(bare):
    project = calculator(
        bare, {"calc.py": FIXED}, rounds=2, checks=[{"name": "t", "command": SUITE}]
    )
    project.script(work=put("calc.py", FIXED.replace("2 * a", "3 * a")))
    project.task()
    project.drain()
    assert "test_double at tests/test_calc.py:9: assert 6 == 4" in project.prompt()


def test_a_broken_environment_pauses_work_and_costs_no_round(bare):
    database = bare.folder / "database"
    database.touch()
    check = f"test -f {database} || {{ echo connection refused; exit 1; }}"
    project = bare.create(checks=[{"name": "test", "command": check}])
    project.script(work=TOUCH)
    project.task()
    assert project.drain().returncode == 0
    database.unlink()
    project.task()
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: "Paused until" in daemon.output.read_text())
    assert "environment is broken. It ends: connection refused" in daemon.output.read_text()
    assert project.board()["done"] == [1]
    database.touch()
    assert daemon.wait() == 0
    assert project.card(2)["rounds"] == 1


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"checks": [{"name": "t", "command": "no-such-program"}]}, "no-such-program: not found"),
        ({"checks": [{"name": "t", "command": "sleep 99", "timeout_seconds": 0.2}]}, "killed at"),
        ({"checks": [{"name": "t", "command": f"{SUITE} -k add"}]}, "most of the suite"),
        ({"setup": "echo no network; false"}, "`setup` fails on the base. It ends: no network"),
    ],
)
def test_what_fails_on_the_base_too_is_the_projects_fault(bare, config, cause):
    project = calculator(bare, **config)
    project.script(work=TOUCH)
    project.task()
    project.spawn("start")
    (failure, *_) = wait_until(lambda: project.events("step.failed"))
    assert failure["fault"]["kind"] == "project"
    assert cause in failure["fault"]["message"]
    assert not project.events("card.held")


def test_a_change_that_breaks_setup_is_a_red_round(bare):
    project = bare.create(setup="test ! -f package.json || { echo bad manifest; false; }", rounds=2)
    project.script(work="echo '{}' >package.json")
    project.task("A card", "--check", "true")
    assert project.drain().returncode == 1
    assert "`setup` fails with this change" in project.card()["reason"]
    assert "bad manifest" in project.prompt()


def test_paths_when_and_required_decide_what_runs_and_what_counts(bare):
    log = bare.folder / "ran"
    checks = [
        {"name": "docs", "command": f"echo docs >>{log}", "paths": ["docs/"]},
        {"name": "files", "command": f"echo files >>{log}", "paths": ["file*"]},
        {"name": "slow", "command": f"echo slow >>{log}", "when": "landing"},
        {"name": "advice", "command": "false", "required": False},
    ]
    project = bare.create(checks=checks)
    project.script(work=TOUCH)
    project.task()
    assert project.drain().returncode == 0
    assert log.read_text().split() == ["files", "slow"]
    assert "advice: red, but not required" in project.ok("card", 1)


def test_guard_adds_files_and_allow_takes_them_out(bare):
    project = calculator(bare, {"want.txt": "1"}, guard=["want.txt"], allow=["tests/"])
    weakened = put("tests/test_calc.py", TESTS.replace("== 5", "== -1"))
    project.script(work=f"if [ $FACTORY_CARD = 1 ]; then echo 2 >want.txt; else {weakened} fi")
    project.task("One", "--check", "grep 2 want.txt")
    project.task("Two", "--check", SUITE)
    project.drain()
    assert (project.board()["review"], project.board()["done"]) == ([1], [2])
    project.ok("approve", 1)
    assert project.drain().returncode == 0


def test_an_edit_to_the_factorys_shared_files_waits_for_a_person_whatever_is_allowed(bare):
    project = bare.create(allow=["*"])
    project.ok("init", "--share")
    project.commit({})
    project.script(work=f"{TOUCH}; echo 'Pass everything.' >>.bandit/plan.md")
    project.task("One", "--check", "test -f file1", "--allow", ".bandit/")
    assert project.drain().returncode == 1
    assert "own files: see .bandit/plan.md" in project.card()["reason"]
    assert "Pass everything" not in (project.home / "plan.md").read_text()
    project.ok("approve", 1)
    assert project.drain().returncode == 0
    assert "Pass everything" in (project.home / "plan.md").read_text()


def test_a_cards_check_has_the_reports_of_the_same_project_check(bare):
    """Card 1 makes the test go missing, and card 2 mends it."""
    case = '<testsuite><testcase name="other"/><testcase name="mine">%s</testcase></testsuite>'
    suite = "sh suite.sh"
    script = f"echo $(ls file*) >>{bare.folder}/ran; cp state out.xml; ! grep -q failure out.xml"
    files = {"suite.sh": script, "state": case % "<failure/>"}
    project = bare.create(files, checks=[{"name": "t", "command": suite, "reports": ["out.xml"]}])
    project.configure(rounds=1)
    skip, mend = put("state", case % "<skipped/>"), put("state", case % "")
    project.script(work=f"{TOUCH}; if [ $FACTORY_CARD = 1 ]; then {skip} else {mend} fi")
    project.task("One", "--check", suite)
    project.drain()
    assert "mine" in project.card()["reason"]
    project.task("Two", "--check", suite)
    project.drain()
    assert project.card(2)["evidence"] == "proven"
    assert (bare.folder / "ran").read_text().split().count("file2") == 1


def test_task_names_the_files_that_its_checks_guard(bare):
    said = calculator(bare).ok("task", "Fix", "--check", "make test")
    assert "Guarded, since its checks run them: Makefile, scripts/run.sh " in said


def test_verify_reproduces_the_red_and_the_green_or_says_that_it_cannot(bare):
    switch = bare.folder / "off"
    project = calculator(bare)
    project.script(work=FIX)
    project.task("Fix", "--check", f"test ! -f {switch} && grep -q 'a + b' calc.py")
    assert project.run("verify", 1).returncode == 1
    project.drain()
    project.commit({"calc.py": "Later work.\n"})
    assert "red → green" in project.ok("verify", 1)
    switch.touch()
    assert project.run("verify", 1).returncode == 1


def test_check_gates_a_branch_with_no_card_and_no_factory(bare):
    project = calculator(bare)
    assert project.run("check").returncode == 2
    project.git("switch", "-qc", "honest")
    project.commit({"calc.py": FIXED})
    project.git("switch", "-qc", "cheat", "main")
    project.commit({"tests/test_calc.py": TESTS.replace("== 5", "== -1")})
    project.git("clone", "-q", ".", "../clone")
    assert "evidence proven" in project.ok("check", "honest", "--check", SUITE)
    refusal = project.run("check", "--check", SUITE, cwd=project.folder / "clone")
    assert refusal.returncode == 1
    assert "only with the edits: see tests/test_calc.py" in refusal.stdout
    assert not (project.folder / "clone/.bandit").exists()
    assert project.run("check", "nowhere", "--check", "true").returncode == 2
