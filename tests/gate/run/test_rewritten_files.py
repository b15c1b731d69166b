"""A check that rewrites tracked files was green about another tree."""

from dataclasses import replace

import pytest

from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from tests.gate.judging import Judge

FIXER = Check("lint", "for f in *.txt; do sed s/bad/good/ $f >new; mv new $f; done", "project", 90)


@pytest.fixture
def judge(bare, monkeypatch):
    judge = Judge(bare, monkeypatch)
    judge.cache = CheckCache(bare.folder / "cache")
    bare.commit({"a.txt": "fine\n"})
    return judge


def test_the_actor_gets_what_ruff_would_fix(bare):
    files = {"pyproject.toml": "[tool.ruff]\nfix = true\n"}
    project = bare.create(files, checks=[{"name": "lint", "command": "ruff check ."}], rounds=2)
    project.script(
        work="if [ -f a.py ]; then echo 'a = 1'; else echo 'import os'; fi >b; mv b a.py"
    )
    project.task("Add a", "--check", "test -f a.py")
    assert project.drain().returncode == 0
    assert "-import os" in project.prompt()
    assert project.card()["rounds"] == 2
    assert project.git("show", "main:a.py") == "a = 1"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (FIXER.command, "-bad\n+good"),
        ("rm b.txt", "b.txt was deleted."),
        ("chmod 755 b.txt", "b.txt was given the mode 755."),
        ("ln -sf a.txt b.txt", "b.txt was replaced."),
    ],
)
def test_a_rewrite_of_the_change_is_red(judge, command, shown):
    result = judge.run(judge.next_request({"b.txt": "bad\n"}, replace(FIXER, command=command)))
    assert result.cause == "'lint' is red (exit 0, and it rewrote b.txt)"
    assert shown in result.red_runs[-1].output


def test_a_later_repeat_does_not_undo_the_finding(judge):
    flip = Check("check", "tr ab ba <b.txt >new; mv new b.txt", "user", 90, repeat=2)
    assert "rewrote b.txt" in judge.run(judge.next_request({"b.txt": "a"}, flip)).cause


def test_a_rewrite_of_other_files_is_noted_also_from_the_cache(judge):
    older = judge.next_request({"old.txt": "bad\n"}, FIXER)
    request = judge.next_request({"b.txt": "fine\n"}, FIXER)
    for is_cached in (False, True):
        result = judge.run(request)
        assert (result.green, result.runs[0].cached) == (True, is_cached)
        assert "'lint' rewrote old.txt" in result.notes[0]
    recheck = replace(request, base=older.base, weigh=False)
    assert "rewrote old.txt" in judge.run(recheck).cause


def test_what_setup_altered_is_not_the_checks_doing(judge):
    request = judge.next_request({"b.txt": "fine\n"}, FIXER)
    result = judge.run(request, setup="echo more >>b.txt")
    assert result.green
    assert "rewrote" not in " ".join(result.notes)
    assert "rewrote b.txt" in judge.run(request, setup="echo bad >>b.txt").cause


def test_a_hidden_file_is_no_rewrite(judge):
    request = judge.next_request({"b.txt": "mine"}, Check("h", "grep laid b.txt", "hidden", 90))
    assert judge.run(request, hidden={"b.txt": b"laid"}).green
