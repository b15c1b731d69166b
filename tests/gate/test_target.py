"""A check sees the target branch at the card's base, and the cache knows that it may look."""

from dataclasses import replace

import pytest

from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from tests.gate.judging import Judge

LINT = 'test -z "$(git diff --name-only main | xargs -r grep bad)"'


@pytest.fixture
def judge(bare, monkeypatch):
    judge = Judge(bare, monkeypatch)
    judge.cache = CheckCache(bare.folder / "cache")
    bare.commit({"a": ""})
    return judge


def test_a_green_against_one_base_is_no_green_against_another(judge):
    first = judge.next_request({"b": "bad"}, Check("lint", LINT, "project", 90))
    second = judge.next_request({"c": "fine"}, *first.checks)
    assert judge.run(second).green
    assert not judge.run(replace(second, base=first.base)).green


def test_the_last_cards_green_is_not_the_next_cards_base(judge):
    check = Check("check", "git diff --name-only main | grep CHANGES", "user", 90)
    for text in ("one", "two"):
        assert judge.run(judge.next_request({"CHANGES": text}, check)).evidence == "proven"


def test_a_runner_that_chooses_tests_by_the_diff_loses_none(judge):
    runner = judge.project.folder / "affected"
    runner.write_text(
        "#!/bin/sh\n{ echo '<testsuite><testcase name=\"always\"/>'\n"
        "git diff --name-only main | sed 's|.*|<testcase name=\"&\"/>|'\n"
        "echo '</testsuite>'; } >$FACTORY_REPORTS/a.xml\n"
    )
    runner.chmod(0o755)
    for name in ("b", "c"):
        assert judge.run(
            judge.next_request({name: ""}, Check("t", str(runner), "project", 90))
        ).green


def test_an_ordinary_suite_runs_once_for_each_card(judge):
    counter = judge.project.folder / "runs"
    check = Check("check", f"echo >>{counter}", "user", 90)
    for name in ("b", "c", "d"):
        assert judge.run(judge.next_request({name: ""}, check)).green
    assert counter.read_text().count("\n") == 1 + 3


def test_check_and_verify_show_the_target_too(bare):
    project = bare.create()
    project.script(work="echo fine >b")
    project.task("Add b", "--check", "git diff --name-only main | grep -x b")
    assert project.drain().returncode == 0
    assert "red → green" in project.ok("verify", 1)
    project.git("switch", "-qc", "topic")
    project.commit({"c": "bad"})
    assert project.run("check", "--check", LINT).returncode == 1
    assert project.run("check", "--base", "HEAD^", "--check", LINT).returncode == 1
    project.commit({"c": "fine"})
    assert project.run("check", "--check", LINT).returncode == 0


def test_an_examiners_test_is_vetted_with_the_target_in_sight(bare):
    project = bare.create(examine=True)
    reply = "TEST FILE: exam.sh\nTEST COMMAND: sh exam.sh\n```\ngit diff --quiet main -- b\n```"
    project.script(examine=f"cat <<'END'\n{reply}\nEND", work="touch b")
    project.task("Add b", "--check", "test -f b")
    project.drain()
    (vetted,) = project.events(step="vet", dropped=1)
    assert not vetted.get("tests")
