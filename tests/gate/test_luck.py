"""The gate on checks that fail now and then. Each run's result is written down beforehand."""

from dataclasses import replace

import pytest

from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.steady_failures import only_reads_files
from tests.gate.judging import Judge

# Each letter of `results.txt` is one run, red or green. The last one holds from then on.
SCRIPT = """side=$(cat side.txt)
echo >>"$TALLY/$side"
letter=$(cut -c $(wc -l <"$TALLY/$side") results.txt)
case ${letter:-$(tail -c 1 results.txt)} in
  r) exit 1 ;;
  n) echo "ImportError: cannot import name 'clamp'"; exit 1 ;;
  s) sleep 30 ;;
esac
"""
CHECK = Check("check", "sh check.sh", "user", 90)
HIDDEN = replace(CHECK, name="hidden check 1", owner="hidden")
ACTORS = replace(CHECK, owner="actor")


class Flaky(Judge):
    def request(self, base, candidate, *checks):
        self.tally = self.project.folder / "tally"
        self.tally.mkdir()
        self.project.env["TALLY"] = str(self.tally)
        self.cache = CheckCache(self.project.folder / "cache")
        self.project.commit({"check.sh": SCRIPT, "side.txt": "base", "results.txt": base})
        change = {"side.txt": "candidate", "results.txt": candidate}
        return replace(self.next_request(change, *checks), unguard=tuple(change))

    def runs(self):
        return tuple((self.tally / side).stat().st_size for side in ("base", "candidate"))


@pytest.fixture
def judge(bare, monkeypatch):
    return Flaky(bare, monkeypatch)


@pytest.mark.parametrize(
    ("check", "evidence"), [(CHECK, "proven"), (HIDDEN, "proven"), (ACTORS, "shown")]
)
def test_a_red_base_is_confirmed_in_one_entry(judge, check, evidence):
    result = judge.run(judge.request("r", "g", check))
    assert (result.evidence, judge.runs()) == (evidence, (4, 1))
    assert [run.side for run in result.runs] == ["candidate", "base"]


def test_a_missing_name_needs_no_second_run(judge):
    assert judge.run(judge.request("n", "g", CHECK)).evidence == "proven"
    assert judge.runs() == (1, 1)


@pytest.mark.parametrize("check", [CHECK, ACTORS])
def test_a_lucky_green_is_a_red_round_that_counts_the_failures(judge, check):
    result = judge.run(judge.request("rg", "gr", check))
    assert result.cause.endswith("failed 1 of 2 runs without this change, and 1 of 2 with it")
    assert [run.side for run in result.red_runs] == ["candidate"]


def test_a_lucky_hidden_check_gives_nothing_away(judge):
    assert judge.run(judge.request("rg", "gr", HIDDEN)).cause == "a hidden check is red"


def test_a_fix_is_proven_after_a_lucky_base_and_a_second_gate_runs_nothing(judge):
    request = judge.request("gggr", "g", replace(CHECK, repeat=3))
    result = judge.run(request)
    runs = judge.runs()
    assert result.evidence == "proven"
    assert result.notes[0].startswith("Luck is ruled out")
    assert not result.runs[1].green
    assert (judge.run(request).evidence, judge.runs()) == ("proven", runs)


@pytest.mark.parametrize("check", [CHECK, HIDDEN])
def test_a_tree_that_was_red_gets_no_clean_slate(judge, check):
    request = judge.request("r", "rggr", check)
    assert not judge.run(request).green
    assert not judge.run(request).green


def test_a_slow_check_claims_less_and_says_why(judge):
    result = judge.run(judge.request("s", "g", replace(CHECK, timeout_seconds=2)))
    assert (result.evidence, judge.runs()) == ("shown", (1, 1))
    assert result.notes == (
        "Luck is not ruled out: `sh check.sh` failed 1 of 1 run without this change, "
        "and 0 of 1 with it. More runs would take too long.",
    )


def test_the_suite_is_not_run_again_for_shown(judge):
    result = judge.run(judge.request("r", "g", ACTORS, replace(CHECK, owner="project")))
    assert (result.evidence, judge.runs()) == ("shown", (1, 1))
    assert result.notes[0].startswith("Luck is not ruled out")


def test_only_a_plain_look_at_files_counts_as_steady():
    assert only_reads_files("test -f a.txt && ! grep -q 'old name' src/a.py")
    others = ["test $RANDOM -gt 9", 'test "$(date +%N)" = 1', "test -f /run/a", "grep a b | sh"]
    assert not any(map(only_reads_files, others))
