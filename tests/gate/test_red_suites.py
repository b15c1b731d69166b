"""A change that mends part of a mostly red suite is judged, and is no fault of the project's."""

import pytest

from bandit_py.core.events.faults import FaultError
from tests.gate.judging import Judge
from tests.kit.calculator import SUITE

TESTS = "import unittest, app\nclass T(unittest.TestCase):\n" + "".join(
    f"    def test_{n}(self): assert {n} in app.OK\n" for n in range(5)
)
BASE = {"app.py": "OK = [0]\n", "test_app.py": TESTS}


@pytest.fixture
def judge(bare, monkeypatch):
    return Judge(bare, monkeypatch)


def test_the_tests_that_stay_red_are_excused(judge):
    result = judge.gate(BASE, {"app.py": "OK = [0, 1]\n"}, SUITE, owner="project")
    assert result.green
    assert "excused" in result.notes[0]


def test_mending_one_test_excuses_no_other_that_breaks(judge):
    assert "is red" in judge.gate(BASE, {"app.py": "OK = [1, 2]\n"}, SUITE, owner="project").cause


@pytest.mark.parametrize(
    ("old", "command"), [("syntax error", SUITE), ("OK = [0]\n", "python -m unittest")]
)
def test_tests_that_the_base_did_not_name_make_a_red_round(judge, old, command):
    result = judge.gate(BASE | {"app.py": old}, {"app.py": "OK = [0, 1]\n"}, command, "project")
    assert "is red" in result.cause


def test_a_new_green_test_mends_nothing(judge):
    with pytest.raises(FaultError, match="most of the suite"):
        judge.gate(BASE, {"test_new.py": "def test_new(): pass\n"}, SUITE, owner="project")
