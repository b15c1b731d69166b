"""What the cache of check results is keyed by, when it expires, and how large it gets."""

import os
from dataclasses import replace

import pytest

from bandit_py.core.events.results import CheckRun
from bandit_py.gate.reports.report import Report, ReportCase
from bandit_py.gate.run.cache import GREEN_SECONDS, RED_SECONDS, CheckCache, CheckResult
from bandit_py.gate.run.check import Check
from tests.gate.judging import Judge

CHECK = Check("check", "test -f b", "user", 90)
RUN = CheckRun(
    name="t",
    command="t",
    owner="project",
    side="base",
    green=True,
    summary="",
    seconds=0,
    output="",
)
RESULT = CheckResult(RUN, None, None, False, 0)


@pytest.fixture
def judge(bare, monkeypatch):
    judge = Judge(bare, monkeypatch)
    judge.cache = CheckCache(bare.folder / "cache")
    bare.commit({"a": ""})
    return judge


def cached_sides(result):
    return [run.side for run in result.runs if run.cached]


def test_a_result_is_for_one_tree_command_setup_and_target(judge):
    request = judge.next_request({"b": ""}, CHECK)
    assert cached_sides(judge.run(request)) == []
    assert cached_sides(judge.run(request)) == ["candidate", "base"]
    for other in (replace(CHECK, command="test -e b"), replace(CHECK, repeat=2)):
        assert cached_sides(judge.run(replace(request, checks=(other,)))) == []
    assert cached_sides(judge.run(request, setup="true")) == []
    assert cached_sides(judge.run(replace(request, target="other"))) == []
    assert cached_sides(judge.run(judge.next_request({"c": ""}, CHECK))) == ["base"]


@pytest.mark.parametrize(("age", "sides"), [(RED_SECONDS, ["candidate"]), (GREEN_SECONDS, [])])
def test_a_red_expires_before_a_green(judge, age, sides):
    class AgedCache(CheckCache):
        def put(self, key, result):
            super().put(key, replace(result, at=result.at - age))

    judge.cache = AgedCache(judge.cache.folder)
    request = judge.next_request({"b": ""}, CHECK)
    judge.run(request)
    assert cached_sides(judge.run(request)) == sides


def test_a_candidates_red_is_run_again(judge):
    request = judge.next_request({"c": ""}, CHECK)
    judge.run(request)
    assert cached_sides(judge.run(request)) == []


@pytest.mark.parametrize("bound", [{"max_entries": 3}, {"max_bytes": 1000}])
def test_the_oldest_entries_go_when_a_bound_is_passed(tmp_path, bound):
    cache = CheckCache(tmp_path, **bound)
    (tmp_path / "left-by-an-older-version").write_text("{}")
    for number in range(20):
        for path in tmp_path.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 60))
        cache.put(str(number), RESULT)
    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert len(sizes) <= cache.max_entries
    assert sum(sizes) <= cache.max_bytes
    assert [cache.get(key) for key in ("0", "18", "19")] == [None, RESULT, RESULT]
    assert not (tmp_path / "left-by-an-older-version").exists()


def test_a_large_report_takes_little_room(tmp_path):
    cases = (ReportCase(f"tests/test_{n // 50}.py::test_{n}", "passed") for n in range(5000))
    result = replace(RESULT, report=Report.of(cases))
    CheckCache(tmp_path).put("key", result)
    (entry,) = tmp_path.iterdir()
    assert entry.stat().st_size < 100_000
    assert CheckCache(tmp_path).get("key") == result


def test_a_cache_that_cannot_be_written_fails_no_gate(judge):
    judge.cache.folder.write_text("A file is in the way.")
    assert judge.run(judge.next_request({"b": ""}, CHECK)).evidence == "proven"
