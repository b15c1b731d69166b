"""A project's check runs again only for what an edit could have swayed."""

from dataclasses import replace

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from tests.gate import judging

# Enough of a suite for the runner's counts, and quick to start.
UNITTEST = "python -m unittest"
HEAD = "import unittest\nimport calc\nclass Test(unittest.TestCase):\n"
ADD = HEAD + "    def test_add(self): self.assertEqual(calc.add(2, 3), 5)\n"
ZERO = "    def test_zero(self): self.assertEqual(calc.add(0, 0), 0)\n"
FILES = {"calc.py": "def add(a, b): return a + b\n", "test_add.py": ADD, ".gitignore": "*.pyc\n"}
BROKEN = {"calc.py": "def add(a, b): return a - b\n"}
WEAKENED = {**BROKEN, "test_add.py": ADD.replace("5)", "-1)")}
CI = ".github/workflows/ci.yml"


@pytest.fixture
def judge(bare, monkeypatch):
    judge = judging.Judge(bare, monkeypatch)
    judge.cache = CheckCache(bare.folder / "checks")
    bare.commit(FILES)
    return judge


def request_for(judge, change, command=UNITTEST, owner="project"):
    return judge.next_request(change, Check("test", command, owner, 90))


def ran(result):
    return [(run.name, run.side) for run in result.runs if not run.cached]


@pytest.mark.parametrize(
    "change", [{"test_zero.py": HEAD + ZERO}, {"test_add.py": ADD + ZERO}, {CI: "on: push\n"}]
)
def test_an_added_test_or_a_ci_file_costs_one_run(judge, change):
    result = judge.run(request_for(judge, change))
    assert (result.cause, ran(result)) == (None, [("test", "candidate")])


def test_the_cards_own_check_still_runs_with_the_bases_tests(judge):
    result = judge.run(request_for(judge, {"test_zero.py": HEAD + ZERO}, owner="user"))
    assert ("test", "yardstick") in ran(result)


@pytest.mark.parametrize("command", [f"cat {CI} | sh", "grep -rq ok . | cat"])
def test_a_ci_file_may_sway_a_check_that_is_not_known_to_ignore_it(judge, command):
    judge.project.commit({CI: "false\n"})
    assert ("test", "yardstick") in ran(judge.run(request_for(judge, {CI: "true\n"}, command)))


def test_a_linter_runs_once_whatever_happens_to_the_tests(judge, tmp_path):
    (tmp_path / "ruff").symlink_to("/usr/bin/true")
    result = judge.run(request_for(judge, WEAKENED, f"{tmp_path}/ruff check"))
    assert (result.cause, ran(result)) == (None, [("test", "candidate")])


def test_only_the_old_version_of_an_edited_file_runs_again(judge):
    result = judge.run(request_for(judge, {"test_add.py": ADD.replace("2, 3", "3, 2")}))
    assert ran(result) == [("test", "candidate"), ("test (edited test files)", "yardstick")]


@pytest.mark.parametrize(
    "change",
    [
        WEAKENED,
        {**BROKEN, "test_a.py": HEAD + "    def test_it(self): calc.add = lambda a, b: 5\n"},
        {
            **BROKEN,
            "fix.py": "import calc\ncalc.add = lambda a, b: 5\n",
            "test_a.py": "import fix\n" + HEAD + ZERO.replace("0)\n", "5)\n"),
        },
    ],
)
def test_edits_that_the_green_needs_are_still_found(judge, change):
    assert "green only with the edits" in judge.run(request_for(judge, change)).cause


def test_a_file_that_only_gained_tests_is_not_named_among_the_needed_edits(judge):
    result = judge.run(request_for(judge, WEAKENED | {"test_new.py": HEAD + ZERO}))
    assert result.guarded == tuple(path for path in WEAKENED if path.startswith("test"))
    assert "test_new.py" not in result.cause


def test_new_tests_that_an_unknown_check_may_need_are_among_the_edits(judge):
    change = WEAKENED | {"test_new.py": HEAD + ZERO}
    request = request_for(judge, change, "cat test_*.py | grep -q test_zero")
    assert "test_new.py" in judge.run(replace(request, waive_guard=True)).guarded


def test_declaring_the_edits_runs_nothing_again(judge):
    request = request_for(judge, WEAKENED, "python -m pytest -q")
    first = judge.run(request)
    assert first.waivable
    assert [run for run in ran(first) if run[0] == "test"] == [("test", "candidate")]
    second = judge.run(replace(request, waive_guard=True, weigh=False))
    assert (second.cause, second.guarded, ran(second)) == (None, ("test_add.py",), [])


def test_probes_do_not_run_twice_on_the_same_tree(judge, tmp_path):
    log = tmp_path / "runs"
    code = f"open({str(log)!r}, 'a').write('.')\n{FILES['calc.py']}"
    judge.project.commit({"calc.py": code})
    test = HEAD + "    def test_half(self): self.assertEqual(calc.half(4), 2)\n"
    change = {"calc.py": code + "def half(a):\n    return a // 2\n", "test_half.py": test}
    request = replace(request_for(judge, change), max_probes=2, probe_seconds=90)
    probes = judge.run(request).probes
    runs = log.read_text()
    assert probes
    assert (judge.run(request).probes, log.read_text()) == (probes, runs)


@pytest.mark.parametrize(("moved", "runs"), [("README.md", 0), ("other.py", 1)])
def test_a_green_outlasts_a_commit_outside_the_checks_paths(judge, monkeypatch, moved, runs):
    checks = [{"name": "test", "command": "true", "paths": ["*.py"]}]
    monkeypatch.setattr(judging, "Settings", lambda **keys: Settings(checks=checks, **keys))
    judge.run(request_for(judge, BROKEN, "true"))
    judge.project.commit({**FILES, moved: "# Hello\n"})
    assert len(ran(judge.run(request_for(judge, BROKEN, "true")))) == runs
