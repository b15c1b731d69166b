"""How a command that runs a suite is narrowed to the card's own test files."""

import json

import pytest

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.strength.own_tests import may_run_suite, narrow
from bandit_py.system.git.commits import TreeEntry

CHANGED = {
    "tests/test_a b.py": "def test_a(): ...",
    "tests/conftest.py": "def test_hook(): ...",
    "tests/helpers.py": "def build(): ...",
    "web/a.test.js": "test('a', () => {})",
    "p/a_test.go": "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}",
    "tests/it.rs": "#[test]\nfn one() {}",
    "src/lib.rs": "#[test]\n#[should_panic]\nfn two() {}",
    "check.py": "",
}
SCRIPTS = {
    "test": "eslint . && tsc && c8 mocha -r setup --recursive spec",
    "unit": "vitest run src",
}
FILES = CHANGED | {
    "Makefile": "test:\n\tA=1 pytest --cov=x tests\n",
    "web/package.json": json.dumps({"scripts": SCRIPTS}),
    "old.sh": "true",
}
PYTHON = "--color=no 'tests/test_a b.py'"
IN_WEB = 'cd ./web && env PATH="$PWD"/node_modules/.bin:"$PATH"'
CARGO = "cargo test --features x --manifest-path=Cargo.toml"


def tree(files=FILES):
    found = CommitFiles(None, "", {path: text.encode() for path, text in files.items()})
    found.files = dict.fromkeys(files, TreeEntry("100644", ""))
    return found


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -q tests -k slow -p no:x", f"pytest -q -p no:x {PYTHON}"),
        (
            "ruff check && python -m pytest -x tests/helpers.py::c | tail",
            f"python -m pytest -x {PYTHON}",
        ),
        ("uv run --with pytest pytest --cov x", f"uv run --with pytest pytest {PYTHON}"),
        (
            "pytest -W error::A --html out/a -q $MORE",
            f"pytest -W error::A --html out/a -q {PYTHON}",
        ),
        ("tape 'web/**/*.js'", "tape web/a.test.js"),
        ("uv run make test", f"uv run env A=1 pytest {PYTHON}"),
        ("python -m unittest discover -v", "python -m unittest discover -s tests -p 'test_a b.py'"),
        ("node --import tsx --test '**/*.js'", "node --import tsx --test web/a.test.js"),
        ("npx jest --coverage a", "npx jest --coverage=false --runTestsByPath web/a.test.js"),
        ("cd web && npm run unit", f"{IN_WEB} vitest --coverage.enabled=false --run a.test.js"),
        ("npm --prefix web test", f"({IN_WEB} tsc) && ({IN_WEB} c8 mocha -r setup a.test.js)"),
        ("go test -tags x -run B -v ./...", "go test -tags x -v -count=1 '-run=^(TestA)$' ./p"),
        (
            "cargo test --workspace --features x",
            f"({CARGO} --lib -- two) && ({CARGO} --test=it --)",
        ),
    ],
)
def test_a_suite_is_narrowed_to_the_changed_test_files(command, expected):
    assert [tests.command for tests in narrow(tree(), command, CHANGED)] == [expected]


@pytest.mark.parametrize(
    "command", ["tox", "grep pytest a", "python -m pip install pytest", "cd web && pytest"]
)
def test_other_commands_are_not_narrowed(command):
    assert narrow(tree(), command, CHANGED) == []


def test_mocha_is_not_narrowed_where_its_settings_name_the_suite():
    assert narrow(tree(FILES | {".mocharc.yml": "spec: test/**"}), "mocha", CHANGED) == []


@pytest.mark.parametrize(
    "command", ["tox -e py", "sh old.sh", "mvn test", "pytest a.py", "make test"]
)
def test_a_runner_or_an_old_script_may_run_a_suite(command):
    assert may_run_suite(tree(), command, CHANGED)


@pytest.mark.parametrize("command", ["grep -q a b.py", "python check.py", "python -c 'import a'"])
def test_a_check_made_for_the_card_runs_no_suite(command):
    assert not may_run_suite(tree(), command, CHANGED)
