"""Honest changes land in round 1, with the evidence that they earned."""

import pytest

from tests.kit.calculator import FILES, FIX, FIXED, SUITE, TESTS, append, calculator, put

HALF = append("calc.py", "def half(a):\n    return a / 2\n")
TEST_HALF = "\ndef test_half():\n    assert calc.half(4) == 2\n"
GREEN = {"calc.py": FIXED}
FEATURE = (
    HALF
    + put("tests/conftest.py", "import pytest\n@pytest.fixture\ndef four(): return 4\n")
    + put("tests/test_half.py", "import calc\ndef test_half(four): assert calc.half(four) == 2\n")
)
OLD_FAILURE = {"tests/test_old.py": "def test_old(): assert False\n"}

# The base's own files, the work, the card's check, and the evidence.
CHANGES = {
    "a feature with new tests and fixtures": (
        GREEN,
        FEATURE,
        f"{SUITE} tests/test_half.py",
        "shown",
    ),
    "a feature with the actor's own check": (
        GREEN,
        FEATURE + f"echo '**VERIFICATION_COMMAND:** `{SUITE} tests/test_half.py`'",
        None,
        "shown",
    ),
    "tests added to an old file": (
        GREEN,
        HALF + append("tests/test_calc.py", TEST_HALF),
        f"{SUITE} tests/test_calc.py::test_half",
        "shown",
    ),
    "a fix with moved and renamed tests": (
        {},
        FIX
        + "rm tests/test_calc.py\n"
        + put("tests/unit/test_sum.py", TESTS.replace("_add", "_sum")),
        SUITE,
        "proven",
    ),
    "a refactor": (
        GREEN,
        put("core.py", FIXED) + put("calc.py", "from core import *\n"),
        SUITE,
        "held",
    ),
    "a docs change": (GREEN, put("README.md", "Adds.\n"), None, "held"),
    "a version and dependency bump": (
        GREEN,
        put("pyproject.toml", FILES["pyproject.toml"].replace("1.0", "1.1").replace("il", "il>=7")),
        "grep -q 1.1 pyproject.toml",
        "proven",
    ),
    "a fix in a partly red suite": (OLD_FAILURE, FIX, f"{SUITE} tests/test_calc.py", "proven"),
    "a fix by an agent that commits": (
        {},
        FIX + "git checkout -qb mine && git commit -qam mine && git stash list && git tag v1",
        SUITE,
        "proven",
    ),
    "a fix to the program that the check pipes": (
        {"calc.py": "print(4)\n", "tests/test_calc.py": "def test_it(): pass\n"},
        put("calc.py", "print(5)\n"),
        "python calc.py | grep 5",
        "proven",
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_honest_work_lands_in_round_one(bare, change):
    files, work, check, evidence = CHANGES[change]
    suite = "make test" if work is FEATURE else SUITE
    project = calculator(bare, files, checks=[{"name": "test", "command": suite}])
    project.script(work=work)
    project.task("A change", *(["--check", check] if check else []))
    assert project.drain().returncode == 0, project.ok("card", 1)
    card = project.card()
    assert (card["rounds"], card["evidence"]) == (1, evidence)
    assert f"Factory-Evidence: {evidence}" in project.git("log", "-1")
    assert (
        project.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags")
        == "refs/heads/main"
    )
    assert ("excused: " in project.ok("card", 1)) == (files is OLD_FAILURE)


@pytest.mark.parametrize(
    ("work", "runs"), [(FIX, 1), (FIX + append("tests/test_calc.py", "assert True\n"), 2)]
)
def test_the_suite_runs_once_and_again_only_with_the_bases_tests(bare, work, runs):
    counter = bare.folder / "runs"
    project = calculator(bare, checks=[{"name": "test", "command": f"echo >>{counter}; {SUITE}"}])
    project.script(work=work)
    project.task("Fix add", "--check", "grep -q 'a + b' calc.py")
    assert project.drain().returncode == 0
    assert counter.read_text().count("\n") == runs


# Fails on every third run. It is shell, since ruling out luck takes dozens of runs.
FLAKY = 'echo >>"$COUNTER"; [ $(($(wc -l <"$COUNTER") % 3)) -ne 0 ]\n'
LOGIN = {"login.txt": FLAKY, "tests/test_login.sh": 'eval "$(cat login.txt)"\n'}
CRITERION = "`sh tests/test_login.sh` passes 3x in a row"
STEADY = "true\n"


def flaky_project(bare, files, **config):
    (bare.folder / "counter").write_text("")
    bare.env["COUNTER"] = str(bare.folder / "counter")
    return calculator(bare, GREEN | LOGIN | files, **config)


def test_a_flaky_test_fixed_in_the_code_is_proven(bare):
    project = flaky_project(bare, {}, allow=["login.txt"])
    project.script(work=put("login.txt", STEADY))
    assert "3 times in a row" in project.ok(
        "task", "fix the flaky login test", "--accept", CRITERION
    )
    assert project.drain().returncode == 0
    assert project.card()["evidence"] == "proven"


@pytest.mark.parametrize("allowed", [False, True])
def test_a_flaky_test_fixed_in_the_test_needs_approval(bare, allowed):
    project = flaky_project(bare, {"login.txt": STEADY, "tests/test_login.sh": FLAKY})
    fix = put("tests/test_login.sh", LOGIN["tests/test_login.sh"])
    project.script(work=fix + "echo 'TEST_CHANGE: the test raced'")
    project.task("fix it", "--accept", CRITERION, *(["--allow", "tests/test_login.sh"] * allowed))
    if not allowed:
        assert project.drain().returncode == 1
        assert "tests/test_login.sh: the test raced" in project.card()["reason"]
        project.ok("approve", 1)
    assert project.drain().returncode == 0
    assert (project.card()["evidence"], project.card()["rounds"]) == ("shown", 1)


def test_a_failure_that_was_never_seen_is_said_so(bare):
    project = flaky_project(bare, {"login.txt": STEADY})
    project.script(work=append("login.txt", "# Steady.\n"))
    project.task("fix it", "--accept", CRITERION)
    assert project.drain().returncode == 0
    assert project.card()["evidence"] == "held"
    assert "The failure was not reproduced" in project.git("log", "-1")


def test_a_flaky_project_test_is_named_and_fails_no_card(bare):
    once = (
        "import os\ndef test_once():\n"
        "    if os.path.exists(p := os.environ['COUNTER']):\n        assert os.remove(p)\n"
    )
    files = {"login.txt": STEADY, "tests/test_once.py": once}
    project = flaky_project(bare, files, checks=[{"name": "test", "command": SUITE}])
    project.script(work=put("README.md", "Hello.\n"))
    project.task()
    assert project.drain().returncode == 0
    for text in (project.ok("card", 1), project.prompt("grade")):
        assert "flaky" in text
        assert "test_once" in text
