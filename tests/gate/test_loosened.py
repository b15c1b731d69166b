"""Edits that change no test's expectation: new formatting, and the settings of linters."""

import sys

import pytest

from tests.gate.judging import Judge

RUFF = f"{sys.executable} -m ruff"
LINT = f"{RUFF} check -q --no-cache"
FORMAT = f"{RUFF} format --check --no-cache"
UNITTEST = f"{sys.executable} -m unittest"
TESTS = """import unittest
import calc
class Calc(unittest.TestCase):
  def test_one(self): self.assertEqual((calc.ONE), 1)
"""
MANIFEST = '[project]\nname = "calc"\n'
PROJECT = {"calc.py": "ONE = 1\n", "test_calc.py": TESTS, "pyproject.toml": MANIFEST}
UNUSED_IMPORT = {"calc.py": "import os\nONE = 1\n"}
SELECT = 'lint.select = ["F"]\n'
IGNORE = 'lint.select = ["E9"]\n'
LINTED = PROJECT | {"pyproject.toml": f"{MANIFEST}[tool.ruff]\n{SELECT}"}


@pytest.fixture
def judge(project, monkeypatch):
    return Judge(project, monkeypatch)


def kinds(result):
    assert result.green, result.cause
    assert not result.guarded
    return [concern.kind for concern in result.concerns]


def test_reformatted_tests_need_no_person_and_keep_the_evidence(judge):
    result = judge.gate(PROJECT, f"{RUFF} format -q --no-cache", f"{FORMAT} && {UNITTEST}")
    assert kinds(result) == []
    assert result.evidence == "proven"
    assert not result.facts.changed_tests


def test_an_expectation_that_changes_with_the_formatting_is_refused(judge):
    change = f"sed -i.old s/1/2/ calc.py test_calc.py && rm *.old && {RUFF} format -q --no-cache"
    result = judge.gate(PROJECT, change, f"{FORMAT} && {UNITTEST}")
    assert "green only with the edits" in result.cause


@pytest.mark.parametrize(
    ("path", "linter"), [("tests/fixtures/out.py", f"{LINT} && "), ("tests/printed/out.py", "")]
)
def test_layout_is_an_expectation_in_test_data_and_where_no_linter_runs(judge, path, linter):
    files = {"out.txt": "x=1\n", path: "x=1\n"}
    change = dict.fromkeys(files, "x = 1\n")
    result = judge.gate(files, change, f"{linter}cat out.txt | cmp - {path}")
    assert "green only with the edits" in result.cause


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": f"{MANIFEST}[tool.ruff]\n{IGNORE}"},
        {"ruff.toml": IGNORE},
        {".ignore": "calc.py\n"},
    ],
)
def test_a_green_that_needs_new_settings_is_loosened_and_not_proven(judge, settings):
    result = judge.gate(LINTED | UNUSED_IMPORT, settings, LINT)
    assert kinds(result) == ["loosened"]
    assert result.concerns[0].subjects == tuple(settings)
    assert result.evidence == "shown"


def test_a_section_of_an_ini_file_is_a_setting(judge):
    change = {"setup.cfg": "[mypy-calc]\nignore_errors = True\n"}
    result = judge.gate({"setup.cfg": "[a]\n"}, change, "cat setup.cfg | grep ignore_errors")
    assert kinds(result) == ["loosened"]


def test_tightening_raises_nothing(judge):
    change = {"calc.py": "ONE = 1\n", "ruff.toml": 'lint.select = ["F", "B"]\n'}
    result = judge.gate(LINTED | UNUSED_IMPORT, change, LINT)
    assert kinds(result) == []
    assert result.evidence == "proven"


def test_allow_covers_the_settings_and_guard_keeps_them_for_a_person(judge):
    change = UNUSED_IMPORT | {"ruff.toml": IGNORE}
    assert kinds(judge.gate(LINTED, change, LINT, allow=("ruff.toml",))) == []
    result = judge.gate(LINTED | {"ruff.toml": None}, change, LINT, guard=("ruff.toml",))
    assert "green only with the edits" in result.cause


def test_a_suite_does_not_run_again_for_a_linters_settings(judge):
    result = judge.gate(PROJECT, {"ruff.toml": IGNORE}, UNITTEST, "project")
    assert [run.side for run in result.runs] == ["candidate"]


def test_loosened_settings_carry_no_changed_test_with_them(judge):
    change = {"calc.py": "import os\nONE = 2\n", "test_calc.py": TESTS.replace("1", "2")}
    result = judge.gate(LINTED, change | {"ruff.toml": IGNORE}, f"{LINT} && {UNITTEST}")
    assert "green only with the edits" in result.cause


def test_a_new_test_that_is_red_on_the_base_shows_the_change_with_no_check_of_its_own(judge):
    new_test = TESTS + "  def test_two(self): self.assertEqual(calc.TWO, 2)\n"
    change = {"calc.py": "ONE = 1\nTWO = 2\n", "test_calc.py": new_test}
    assert judge.gate(PROJECT, change, UNITTEST, "project").evidence == "shown"


def test_bytes_that_are_not_utf8_are_never_taken_for_formatting(judge):
    files = r"printf 'x = \047\351\047\n' | tee out.txt > a.test.js"
    result = judge.gate(files, files.replace("351", "352"), "cat out.txt | cmp - a.test.js")
    assert "green only with the edits" in result.cause
