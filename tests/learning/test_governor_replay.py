import json

import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.learning.governor_replay import read_table, replay

HEAD = "task,arm,solved,cost_usd\n"
CLEAN = HEAD + "t1,a,1,0.5\nt1,b,0,2\nt2,a,0,0.25\nt2,b,0,1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        "Outcomes,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace(HEAD, '"Task", ARM ,Solved,Cost USD\n').replace(",1,0.5", ",TRUE,$0.50"),
    ],
)
def test_a_spreadsheets_table_reads_like_a_clean_one(text):
    assert read_table(text, "t.csv") == {
        "t1": {"a": (True, 0.5), "b": (False, 2)},
        "t2": {"a": (False, 0.25), "b": (False, 1)},
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "line 1: the header needs one column 'task'"),
        ("\ntask,arm,cost_usd\n", "line 2: the header needs one column 'solved'"),
        (HEAD, "no rows"),
        (CLEAN + "\nt3,a,maybe,1\n", "line 7: solved is 'maybe'"),
        *((f"{HEAD}t,a,1,{cost}\n", f"line 2: cost_usd is '{cost}'") for cost in ("", "-1", "nan")),
        (HEAD + "t,a,1,0,5\n", "line 2: it has 5 values"),
        (CLEAN + "t1,a,1,1\n", "line 6: the task 't1' has a row for 'a' already"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(text, words):
    with pytest.raises(FactoryError, match=words):
        read_table(text, "t.csv")


def test_a_replay_needs_no_project(bare):
    (bare.root / "t.csv").write_text(CLEAN, encoding="utf-8-sig")
    result = json.loads(bare.ok("bandit", "--replay", "t.csv", "--seed", 3, "--json"))
    assert (result["solved"], result["tasks"]) == (0.5, 2)
    assert result["cost_per_task"] in (0.875, 1.875)
    assert bare.run("bandit", "--replay", "none.csv").returncode == 2


def test_a_false_pass_ends_the_task_unsolved_and_counts_as_a_win():
    table = {str(task): {"wrong": (False, 0.01), "right": (True, 1.0)} for task in range(60)}
    strict, lax, blind = (replay(table, 0, "balanced", rate) for rate in (0, 0.5, 1))
    assert (strict.solved, strict.landed_wrong) == (1, 0)
    assert 0.3 < lax.landed_wrong < 0.7
    assert lax.solved + lax.landed_wrong == pytest.approx(1)
    assert sum(arm.pulls for arm in blind.arms.values()) == 60
    assert blind.arms["wrong"].wins[0] > 40


def test_the_rate_of_false_passes_is_a_share(bare):
    (bare.root / "t.csv").write_text(HEAD + "t,a,0,1\n")
    command = ("bandit", "--replay", "t.csv", "--false-passes")
    assert "Another 100.0% passed" in bare.ok(*command, 1)
    assert "from 0 to 1" in bare.run(*command, 10).stderr
