import json

import pytest

from bandit_py.core.usage import Price, Usage
from bandit_py.harness.prices import with_estimated_cost
from tests.kit.unattended import (
    OWN_FILE,
    SETTLED,
    add,
    emit,
    finish,
    logged,
    message,
    meter,
    signal_daemon,
    subjects,
    until,
    works,
)


def spend_for_ever(project, cost):
    """Each agent waits for its last report to be logged, as a real one waits for its model."""
    seen = logged(project, "PATTERN", "$n").replace("PATTERN", '"progressed.*card.:$FACTORY_CARD,"')
    report = emit(message(cost=cost))
    return f"{OWN_FILE}; n=0; while :; do {report}; n=$((n+1)); {until(seen)}; sleep 0.1; done"


def test_four_agents_are_stopped_mid_turn_and_a_restart_spends_no_more(project):
    meter(project)
    project.configure(workers=4, budget_usd=2)
    project.script(work=spend_for_ever(project, 0.1))
    for _ in range(4):
        add(project)
    assert "Raise budget_usd" in finish(project, status=1)
    assert 2 <= json.loads(project.ok("report", "--json"))["cost_usd"] <= 3.2
    assert "Raise budget_usd" in finish(project, status=1)
    assert len(project.events("step.started")) == 4
    spender = project.events("turn.progressed")[0]["card"]
    assert project.git("show", f"factory/{spender}:{spender}.txt")


def test_a_cards_budget_holds_that_card_alone_and_counts_priced_tokens(project):
    meter(project)
    project.configure(card_budget_usd=0.25, prices={"test/tiny": {"input": 1000, "output": 0}})
    thrifty = f"if [ $FACTORY_CARD = 2 ]; then {OWN_FILE}; {emit(message(), SETTLED)}; exit; fi"
    project.script(work=f"{thrifty}; {spend_for_ever(project, None)}")
    add(project), add(project)
    assert "about $0.10" in finish(project, status=1)
    assert "card_budget_usd" in project.card()["reason"]
    assert subjects(project) == ["Add 2"]
    project.configure(card_budget_usd=5)
    project.script(work="true")
    project.ok("retry", 1)
    finish(project)


def test_a_price_of_zero_is_a_price():
    usage = Usage(input_tokens=10**6, cache_read_tokens=10**6, cache_write_tokens=10**6)
    prices = {"m": Price(input=1, output=1, cache_read=0, cache_write=0)}
    assert with_estimated_cost(usage, "m", prices).cost_usd == 1


def test_a_turn_that_reports_at_its_end_is_kept_and_no_new_one_starts(project):
    meter(project)
    project.configure(budget_usd=1, workers=1)
    project.script(work=f"{OWN_FILE}; {emit(message(cost=2), SETTLED)}; sleep 600")
    add(project), add(project)
    finish(project, status=1)
    assert (project.card()["rounds"], project.card()["evidence"]) == (1, "proven")
    assert works(project) == [(1, 1)]


def test_what_was_spent_before_a_kill_still_counts(project):
    meter(project)
    seen = until(logged(project, "turn.progressed"))
    project.script(work=f"{emit(message(cost=2))}; {seen}; {signal_daemon(project, 'KILL')}")
    add(project)
    finish(project, status=-9)
    project.configure(budget_usd=1)
    assert "$2.00 of $1.00" in finish(project, status=1)
    assert works(project) == [(1, 1)]


@pytest.mark.parametrize(
    ("stream", "model", "warning"),
    [
        ("text", None, "metered reports no usage"),
        ("codex", "homemade", "metered reports only tokens"),
        ("claude", None, "metered gives its cost when a turn ends"),
        ("codex", "openai/gpt-4o", None),
        ("pi", None, None),
    ],
)
def test_start_says_when_a_budget_cannot_be_enforced(project, stream, model, warning):
    meter(project, stream, model=model)
    project.configure(budget_usd=5)
    said = finish(project)
    assert f"metered, on {model or 'its own default model'}" in said
    assert "budget_usd 5" in said
    assert warning in said if warning else "Warning: metered" not in said
