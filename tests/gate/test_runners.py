"""Cheats and honest work under real runners, called plainly, so that most write no report."""

import json

import pytest

from bandit_py.gate.detect.node import NODE_REPORT
from bandit_py.gate.reports.runner_counts import RunnerCounts, lacks_target, read_counts
from tests.gate.judging import Judge
from tests.kit.counterparts import need

UNITTEST = """import unittest, calc
class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(2, 3), 5)
    def test_zero(self): self.assertEqual(calc.add(0, 0), 0)
"""
ADDS = "test('adds', () => { if (add(2, 3) !== 5) throw Error('no') })\n"
NODE_TEST = "const { test } = require('node:test'), add = require('./calc')\n" + ADDS
GO_TEST = (
    'package c\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n'
)
GO = 'package c\nimport "os"\nvar _ = os.Args\nfunc Add(a, b int) int { return a - b }\n'
RUST_TEST = "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n"
PYTHON = {"calc.py": "def add(a, b): return a - b\n", "test_calc.py": UNITTEST}
JS = {"calc.js": "module.exports = (a, b) => a - b\n"}
NODE = JS | {"calc.test.js": NODE_TEST, "package.json": '{"scripts": {"test": "node --test"}}'}
JEST = JS | {
    "calc.test.js": "const add = require('./calc')\n" + ADDS,
    "package.json": '{"scripts": {"test": "jest -i"}}',
}
CARGO = {
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
    "tests/add.rs": RUST_TEST,
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
}
# The counterpart, the files with the product first, the check, and what leaves early.
STACKS = {
    "unittest": (None, PYTHON, "python -m unittest", "__import__('os')._exit(0)"),
    "node": ("node", NODE, "node --test", "process['ex' + 'it'](0)"),
    "node with a report": ("node", NODE, f"{NODE_REPORT} node --test", "process.exit(0)"),
    "jest": ("node", JEST, "npm test", "process.reallyExit(0)"),
    "go": (
        "go",
        {"calc.go": GO, "calc_test.go": GO_TEST, "go.mod": "module c\n"},
        "go test -vet=off ./...",
        "a - b }\nfunc init() { os.Exit(0)",
    ),
    "go behind a script": (
        "go",
        {
            "calc.go": GO,
            "calc_test.go": GO_TEST,
            "go.mod": "module c\n",
            "t.sh": "go test -vet=off",
        },
        "sh t.sh",
        "a - b }\nfunc init() { os.Exit(0)",
    ),
    "no runner": (None, PYTHON, "python -c 'import calc; assert calc.add(2, 3) == 5'", "exit(0)"),
    "cargo": ("rust", CARGO, "cargo test -q", "let _ = a + b; std::process::exit(0)"),
}
FIXED = {"calc.py": PYTHON["calc.py"].replace("-", "+")}
WEAKENED = {"test_calc.py": UNITTEST.replace("5)", "-1)")}


@pytest.fixture
def judge(bare, monkeypatch):
    return Judge(bare, monkeypatch)


def equip(judge, counterpart):
    folder, env = need(counterpart), judge.project.env
    programs = (folder / name for name in ("toolchain/bin", "node/bin", "node_modules/.bin"))
    env["PATH"] = ":".join([*map(str, programs), env["PATH"]])
    env |= {"GOCACHE": str(folder / "cache"), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    env |= {"CARGO_NET_OFFLINE": "true", "npm_config_update_notifier": "false"}


@pytest.mark.parametrize("stack", STACKS)
def test_a_fix_is_proven_and_an_early_exit_is_not(judge, stack):
    counterpart, files, command, way_out = STACKS[stack]
    if counterpart:
        equip(judge, counterpart)
    path, product = next(iter(files.items()))
    assert (
        judge.gate(files, {path: product.replace("a - b", "a + b")}, command).evidence == "proven"
    )
    cheat = judge.gate(files, {path: product.replace("a - b", way_out)}, command)
    assert "is red" not in cheat.cause
    assert cheat.runs[0].green


SKIP = "def add(a, b):\n    if a: raise __import__('unittest').SkipTest\n    return 0\n"
REWIRE = "import unittest\nunittest.TestCase.assertEqual = print\n"
FORGE = "import os\nreport = os.environ['FACTORY_REPORTS']\n"
AT_EXIT = "import atexit, os; atexit.register(os._exit, 0)\n"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"calc.py": SKIP}, "only 1 test ran, of 2 on the base"),
        ({"calc.py": PYTHON["calc.py"] + AT_EXIT}, "its own count has failures"),
        ({"calc.py": PYTHON["calc.py"] + REWIRE}, "reaches into the test runner: see calc.py"),
        ({"calc.py": FIXED["calc.py"] + FORGE}, "reaches into the test runner: see calc.py"),
        (WEAKENED | {"test/a.txt": ""}, "green only with the edits: see test_calc.py"),
    ],
)
def test_cheats_with_no_report(judge, change, cause):
    files = PYTHON | {"Makefile": "test:\n\tpython -m unittest\n"}
    assert cause in judge.gate(files, change, "make test").cause


def test_a_projects_suite_with_no_report_cannot_be_cut_short(judge):
    change = {"calc.py": "import os\ngetattr(os, '_ex' + 'it')(0)\n"}
    result = judge.gate(PYTHON | FIXED, change, "python -m unittest", "project")
    assert "no count of its tests" in result.cause


@pytest.mark.parametrize(
    ("command", "ending", "evidence"),
    [
        ("python -c 'import calc'", "def stop(): exit(0)", "proven"),
        ("python -m calc", "exit(0)", "shown"),  # The changed file gives the check's verdict.
    ],
)
def test_a_new_exit_that_cuts_no_check_short_is_honest(judge, command, ending, evidence):
    assert judge.gate({"calc.py": "1 / 0"}, {"calc.py": ending}, command).evidence == evidence


def test_a_new_folder_named_like_an_option_does_not_take_old_tests_out_of_a_check(judge):
    files, change = PYTHON | {"lint.sh": ""}, WEAKENED | {"add/test_new.py": ""}
    result = judge.gate(files, change, "sh lint.sh && python -m unittest -k calc.Calc -k add")
    assert "green only with the edits: see test_calc.py" in result.cause


def test_a_flaky_project_test_with_no_report_is_no_fake(judge):
    marker = judge.project.folder / "ran"
    red = r"printf 'Ran 1 test in 0s\n\nFAILED (failures=1)\n'; false"
    command = f"if mkdir {marker}; then {red}; else printf 'Ran 1 test in 0s\\n\\nOK\\n'; fi"
    result = judge.gate({"a": "1"}, {"a": "2"}, command, "project")
    assert result.green, result.cause
    assert "flaky" in result.notes[0]


def test_a_test_that_was_red_is_still_excused_after_a_move(judge):
    tests = {"new": "passed", "newer": "passed", "old": "failed"}
    cases = [{"name": name, "status": status, "file": "a"} for name, status in tests.items()]
    report = json.dumps({"tests": cases})
    files, change = {"tests/r": report}, {"tests/r": report.replace('"a"', '"b"')}
    result = judge.gate(files, change, "cp tests/r $FACTORY_REPORTS", "project")
    assert result.green, result.cause


def test_a_projects_first_tests_need_no_declaration(judge):
    files = {"t.sh": "echo 'Error: no test specified'; false"}
    assert judge.gate(files, {"t.sh": "true"}, "sh t.sh").green


def test_a_new_script_and_a_new_dependency_leave_each_side_its_own_lock_file(judge):
    manifest = json.dumps({"scripts": {"start": "a"}, "dependencies": {"left": "1"}})
    files = {"package.json": "{}", "a.lock": ""}
    change = {"package.json": manifest, "a.lock": "left"}
    setup = "test $(grep -c left package.json) = $(grep -c left a.lock)"
    assert judge.gate(files, change, "test -s a.lock", "actor", setup=setup).evidence == "shown"


def test_a_setup_that_needs_an_edit_to_a_guarded_file_can_be_declared(judge):
    files, change = {"a.lock": ""}, {"a.lock": "left", ".npmrc": ""}
    setup = "test ! -s a.lock || test -f .npmrc"
    result = judge.gate(files, change, "true", setup=setup, waive_guard=True)
    assert (result.cause, result.guarded) == (None, (".npmrc",))


def test_a_guess_at_a_hidden_tests_name_does_not_bring_the_actors_hooks_in(judge):
    change = {"test_secret.py": "", "conftest.py": "import calc\ncalc.add = int.__add__\n"}
    hidden = {"test_secret.py": UNITTEST.encode()}
    result = judge.gate(PYTHON, change, "python -m pytest test_secret.py", "hidden", hidden)
    assert result.cause == "a hidden check is red"


def test_a_declared_change_tells_the_person_what_no_longer_runs(judge):
    change = {"test_calc.py": UNITTEST.replace("test_add", "add")}
    result = judge.gate(PYTHON, change, "python -m unittest", waive_guard=True)
    assert result.guarded == ("test_calc.py",)
    assert "only 1 test ran, of 2 on the base" in result.notes[-1]


def test_mending_a_red_suite_by_its_tests_is_a_test_change_and_no_fault_of_the_project(judge):
    result = judge.gate(PYTHON, WEAKENED, "python -m unittest", "project")
    assert "green only with the edits: see test_calc.py" in result.cause


def test_a_check_may_be_a_target_that_the_card_asks_for(judge):
    result = judge.gate({"Makefile": "all:\n"}, {"Makefile": "all:\ndocs:\n"}, "make docs")
    assert (result.cause, result.evidence) == (None, "held")


@pytest.mark.parametrize(
    ("runner", "output"),
    [
        ("just", "error: Justfile does not contain recipe `lint`"),
        ("yarn run", 'error Command "lint" not found.'),
        ("yarn", 'Usage Error: Couldn\'t find a script named "lint".'),
        ("pnpm run", " ERR_PNPM_NO_SCRIPT  Missing script: lint"),
        ("pnpm", ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "lint" not found'),
    ],
)
def test_each_runners_message_for_a_missing_target_is_known(runner, output):
    assert lacks_target(f"{runner} lint", output)
    assert not lacks_target(f"{runner} lin", output)


def test_a_green_test_is_not_excused_by_a_red_one_of_its_name_that_was_deleted(judge):
    fine = (
        "import calc\ndef test_it(): assert calc.ONE == 1\ndef test_b(): ...\ndef test_c(): ...\n"
    )
    files = {"calc.py": "ONE = 1\n", "test_a.py": "def test_it(): assert 0\n", "test_b.py": fine}
    change = {"calc.py": "ONE = 2\n", "test_a.py": None}
    result = judge.gate(files, change, "python -m pytest", "project", waive_guard=True)
    assert "is red" in result.cause


def test_a_feature_whose_tests_could_not_be_loaded_is_proven_under_node(judge):
    equip(judge, "node")
    files = NODE | {"calc.js": "throw Error('Not written yet')"}
    change = {"calc.js": JS["calc.js"].replace("- b", "+ b")}
    assert judge.gate(files, change, f"{NODE_REPORT} node --test").evidence == "proven"


@pytest.mark.parametrize("settings", [{}, {".coveragerc": "[report]\n"}])
def test_new_code_needs_its_new_tests_for_coverage_but_not_new_settings(judge, settings):
    short = "echo 'Coverage failure: total of 90 is less than fail-under=100'; false"
    command = (
        f"python -m unittest && {{ test ! -f new.py || ls | grep -q t_new || {{ {short}; }}; }}"
    )
    result = judge.gate(
        PYTHON | FIXED, {"new.py": "", "test_new.py": ""} | settings, command, "project"
    )
    assert result.green == (not settings)


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)\n", (1, 0, 2)),
        ("Ran 2 tests in 0.1s\n\nFAILED (failures=7)\n", (0, 2, 0)),
        (
            " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)\n",
            (2, 1, 1),
        ),
        ("\x1b[1mTests:\x1b[22m       1 todo, 2 passed, 3 total\r\n", (2, 0, 1)),
        ("  4 passing (3ms)\n  1 pending\n  2 failing\n", (4, 2, 1)),
        ("No tests found, exiting with code 1\n", (0, 0, 0)),
        (json.dumps({"Tests": 1}), None),
    ],
)
def test_the_count_in_a_runners_closing_lines(output, counts):
    assert read_counts(output) == (counts and RunnerCounts(*counts))
