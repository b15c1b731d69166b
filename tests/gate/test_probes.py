"""Probes as a stage of the gate: what is noticed, what raises the concern, and what it costs."""

import sys

import pytest

from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.strength import probe_runs
from tests.gate.judging import Judge
from tests.kit.disks import needs_raw_names

PYTHON = f"{sys.executable} -S"
UNITTEST = f"{PYTHON} -m unittest"
BASE = {"calc.py": ""}
CLAMP = "def clamp(x, low, high):\n    return max(low, min(x, high))\n"


def suite(body):
    imports = "import unittest\nfrom calc import *\n"
    return f"{imports}class T(unittest.TestCase):\n  def test(self): {body}\n"


@pytest.fixture
def judge(project, monkeypatch):
    monkeypatch.setattr(probe_runs, "HANG_SECONDS", 90)  # A busy machine is no hang.
    return Judge(project, monkeypatch)


def gate(judge, change, command, owner="actor", base=BASE, **keys):
    keys = {"max_probes": 8, "probe_seconds": 300} | keys
    result = judge.gate(base, change, command, owner, **keys)
    assert result.green, result.cause
    return result


def unnoticed(result):
    return [concern.text for concern in result.concerns if concern.kind == "unnoticed"]


READS_SOURCE = {"test_calc.py": suite("assert 'max(low, min(x' in open('calc.py').read()")}


@pytest.mark.parametrize(
    ("command", "tests"),
    [
        ("grep -qF 'return max(low' calc.py", {}),
        (f"{UNITTEST} && grep -q clamp calc.py", {}),
        (UNITTEST, READS_SOURCE),
    ],
)
def test_a_check_that_only_reads_the_code_is_no_evidence(judge, command, tests):
    base = BASE | {"test_old.py": suite("pass")}
    result = gate(judge, {"calc.py": CLAMP} | tests, command, base=base)
    assert result.evidence == "held"
    assert "never ran the changed code" in unnoticed(result)[0]
    assert [(p.path, p.line, p.noticed) for p in result.probes] == [("calc.py", 2, False)]


def test_an_old_test_that_turns_green_is_evidence_beside_a_grep(judge):
    base = BASE | {"test_old.py": suite("assert clamp(5, 0, 3) == 3")}
    result = gate(judge, {"calc.py": CLAMP}, f"{UNITTEST} && grep -q clamp calc.py", base=base)
    assert (result.evidence, unnoticed(result)) == ("shown", [])


def test_a_generated_table_takes_no_probe(judge):
    rows = "".join(f"    ({number}, 'row'),\n" for number in range(3000))
    result = gate(judge, {"calc.py": f"ROWS = [\n{rows}]\n"}, "grep -q ROWS calc.py")
    assert "No line of Python" in result.why_no_probes


@needs_raw_names
def test_a_test_file_whose_name_is_not_utf8_stays_out_of_the_log(judge):
    change = {"calc.py": CLAMP, "test_\udcff.py": suite("pass")}
    base = BASE | {"test_old.py": suite("pass")}
    result = gate(judge, change, f"{UNITTEST} test_old", base=base)
    assert "test_old" in result.model_dump_json()


def test_a_test_that_asserts_nothing_is_no_evidence(judge):
    change = {"calc.py": CLAMP, "test_calc.py": suite("clamp(1, 2, 3)")}
    change["reproduce_bug.py"] = "print(1 + 2)\n"  # A leftover takes no probe.
    result = gate(judge, change, f"{UNITTEST} test_calc")
    assert result.evidence == "held"
    assert unnoticed(result) == ["The card's tests noticed none of 3 small breaks at calc.py:2."]


def test_probes_run_only_the_cards_tests_at_most_so_often_and_leave_no_record(judge, tmp_path):
    log = tmp_path / "runs"
    note = f"open({str(log)!r}, 'a').write(__name__ + ' ')\n"
    judge.cache = CheckCache(tmp_path / "cache")
    change = {"calc.py": CLAMP, "test_calc.py": note + suite("assert clamp(5, 0, 9) == 5")}
    result = gate(judge, change, UNITTEST, base=BASE | {"test_old.py": note}, max_probes=3)
    assert (result.evidence, unnoticed(result)) == ("shown", [])
    assert [probe.noticed for probe in result.probes] == [True, True]
    ran = log.read_text().split()
    assert ran.count("test_calc") == len(result.runs) + 3
    assert ran.count("test_old") == sum(run.command == UNITTEST for run in result.runs)
    assert len(list(judge.cache.folder.iterdir())) <= len(result.runs)


@pytest.mark.parametrize(("body", "concerns"), [("touch([])", 0), ("touch", 1)])
def test_one_survivor_is_a_concern_only_if_its_line_never_ran(judge, body, concerns):
    change = {"calc.py": "def touch(x):\n    x.sort()\n", "test_calc.py": suite(body)}
    result = gate(judge, change, f"{UNITTEST} test_calc")
    assert len(unnoticed(result)) == concerns
    assert (result.evidence, result.probes[0].noticed) == ("held", False)


def test_a_probe_that_hangs_or_does_not_load_says_nothing(judge, monkeypatch):
    monkeypatch.setattr(probe_runs, "HANG_SECONDS", 2)
    loop = "import time\ndef drain(x):\n    while x:\n        time.sleep(0.05)\n"
    code = f"{loop}        x.pop()\ngetattr(time, 'sleep')\n"
    base = {"calc.py": f"{loop}        raise ValueError\n"}
    change = {"calc.py": code, "test_calc.py": suite("drain([1])")}
    result = gate(judge, change, UNITTEST, base=base)
    assert (result.probes, unnoticed(result)) == ((), [])
    assert "could be built and run" in result.why_no_probes


TESTED = {"calc.py": CLAMP, "test_calc.py": suite("clamp")}
NEEDS_EXPORT = TESTED | {"test_calc.py": "import os; os.environ['A_B']\n" + suite("clamp")}


@pytest.mark.parametrize(
    ("change", "command", "keys", "why", "evidence"),
    [
        (
            {"calc.py": CLAMP},
            "grep -q clamp calc.py",
            {"owner": "user"},
            "user's own check",
            "proven",
        ),
        ({"calc.py": CLAMP}, f"{PYTHON} -c 'import calc'", {}, "changes no test", "none"),
        ({"calc.rb": "def clamp; end"}, "test -f calc.rb", {}, "No line of Python", "shown"),
        (
            NEEDS_EXPORT,
            f"export A_B=1; {UNITTEST} test_calc",
            {},
            "when they are run alone",
            "shown",
        ),
        (TESTED, f"{UNITTEST} test_calc", {"probe_seconds": 0.001}, "too slow", "shown"),
    ],
)
def test_where_no_probe_runs_the_card_says_why_and_the_level_stays(
    judge, change, command, keys, why, evidence
):
    result = gate(judge, change, command, **keys)
    assert (result.probes, unnoticed(result), result.evidence) == ((), [], evidence)
    assert why in result.why_no_probes


THRESHOLD = """
def pytest_sessionfinish(session):
    if len(session.items) < 2:
        print("Required test coverage of 100% not reached")
        session.exitstatus = 1
"""


def test_a_narrowed_run_that_is_red_for_its_coverage_does_not_notice_everything(judge):
    base = BASE | {"conftest.py": THRESHOLD, "test_old.py": "def test_old(): pass\n"}
    change = {"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": suite("add(1, 2)")}
    result = gate(judge, change, f"{sys.executable} -m pytest", base=base)
    assert "noticed none of 2" in unnoticed(result)[0]
