import pytest

from bandit_py.core.cards.checks_in_criteria import AdoptedCheck, adopt_check, adopt_checks
from bandit_py.core.cards.spec import Spec


@pytest.mark.parametrize(
    ("command", "claim", "repeat"),
    [
        ("pytest tests/test_login.py", "passes 3x in a row", 3),
        ("pytest", "passes twice", 2),
        ("pytest tests", "must pass five times in a row.", 5),
        ("pytest -q tests/a.py::test_b[x] -k login", "still passes", 1),
        ("pytest -k 'a and b'", "is green", 1),
        ("python -m unittest", "exits with code 0", 1),
        ("uv run pytest -x", "passes", 1),
        ("npm run e2e", "succeeds", 1),
        ("npm test && npm run lint", "passes", 1),
        ("CI=1 go test ./...", "passes 10 times", 10),
        ("cargo test -p core", "passes", 1),
        ("make test", "passes", 1),
        ("php artisan test", "passes", 1),
        ("./check.sh", "exits 0", 1),
        ("`make docs`", "passes", 1),
        ("`grep -q hi a.txt`", "succeeds", 1),
        ("`ours selftest`", "exits 0", 1),
    ],
)
def test_a_command_that_is_said_to_pass_is_adopted(command, claim, repeat):
    assert adopt_check(f"{command} {claim}") == AdoptedCheck(command.strip("`"), repeat)


@pytest.mark.parametrize(
    "criterion",
    [
        "all tests pass",
        "the login test passes 3x in a row",
        "make login pass",
        "make sure it passes",
        "pytest tests pass",
        "npm tests must pass",
        "mypy check passes",
        "mypy strict passes",
        "node 18 passes",
        "python passes",
        "python 3.12 build passes",
        "go to /login succeeds",
        "pytest tests/a.py fails before but passes",
        "pytest tests/a.py -q reliably passes",
        "pytest tests/a.py, passes",
        "pytest tests/a.py no longer passes",
        "pytest tests/a.py should not pass",
        "pytest tests/a.py won't pass",
        "pytest passes on Windows",
        "pytest passes 0 times",
        "pytest passes fİve times",
        "`pytest <file>` passes",
        "`test_login` passes",
        "`user can log in` passes",
        "`GET /health` succeeds",
        "`parse(a, b)` succeeds",
        "`a` and `b` pass",
        "pytest " + "a/ " * 1000 + "passes",
    ],
)
def test_prose_is_left_to_the_grader(criterion):
    assert adopt_check(criterion) is None


def test_a_check_that_the_card_has_is_not_added_again():
    spec = Spec(title="A", onto="main", checks=("pytest",))
    adopted = adopt_checks(spec, ["pytest passes 3x", "it is quick", "mypy passes"])
    assert (adopted.checks, adopted.repeat) == (("pytest", "mypy"), 3)
