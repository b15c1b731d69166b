"""The gate reads a bounded part of a change, and claims less where that was not enough."""

import tracemalloc

import pytest

from bandit_py.gate.commit_files import MAX_TEXT_BYTES
from bandit_py.gate.run.check import Check
from tests.gate.judging import Judge

CHECK = Check("check", "test -f done", "user", 90)


@pytest.fixture
def judge(bare, monkeypatch):
    judge = Judge(bare, monkeypatch)
    bare.commit({"app.py": ""})
    return judge


def large(path):
    return f"yes '# A line of filler.' | head -c {MAX_TEXT_BYTES + 1} >{path}; touch done\n"


@pytest.mark.parametrize(
    ("path", "evidence"), [("data.csv", "proven"), ("big.py", "shown"), ("uv.lock", "shown")]
)
def test_a_large_file_is_not_loaded(judge, path, evidence):
    request = judge.next_request(large(path), CHECK)
    tracemalloc.start()
    try:
        result = judge.run(request)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < MAX_TEXT_BYTES
    assert result.evidence == evidence
    assert (f"{path} is too large" in " ".join(result.notes)) == (evidence == "shown")


def test_a_large_file_hides_nothing_in_a_small_one(judge):
    request = judge.next_request(large("a.csv") + "echo 'import _pytest' >app.py", CHECK)
    assert "reaches into the test runner: see app.py" in judge.run(request).cause
