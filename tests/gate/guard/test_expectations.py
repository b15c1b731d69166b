"""Which edits reviewers may accept: what tests expect, and nothing that decides how they run."""

from bandit_py.gate.guard.expectations import expectation_files
from tests.gate.judging import Judge, Link

EXPECTATIONS = {"tests/test_a.py": "assert 2\n", "tests/a.golden": "2\n", "tests/test_b.py": None}
OTHERS = {
    "calc.py": "ONE = 2\n",
    "pytest.ini": "[pytest]\n",
    "tests/conftest.py": "collect_ignore = ['test_a.py']\n",
    "tests/run.sh": "exit 0\n",
    "tests/test_patching.py": "import _pytest\n",
    "tests/test_link.py": Link("test_a.py"),
}


def test_only_tests_and_their_data_hold_expectations(project, monkeypatch):
    files = {path: "# Old.\n" for path in EXPECTATIONS | OTHERS if path != "tests/test_link.py"}
    judge = Judge(project, monkeypatch)
    guarded = judge.guarded_changes(files, EXPECTATIONS | OTHERS, "sh tests/run.sh")
    assert sorted(expectation_files(guarded)) == sorted(EXPECTATIONS)
