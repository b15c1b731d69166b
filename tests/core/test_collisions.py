"""Cards that change the same lines: who goes first, who waits, and what that costs."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.moves import hold_for_repair
from bandit_py.core.cards.returns import MAX_RETURNS
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import CheckRun
from bandit_py.steps.context import step_event
from tests.core.simulation import happenings
from tests.core.simulation.board import Board


def two_came_back(**settings):
    """Cards 1 and 2 conflict with the user's commit. Card 1 is merging, and 2 waits for it."""
    board = Board("aa", **settings)
    board.run_steps((1, "stack"), (2, "work"))
    board.run_steps((1, "recheck"), (2, "work"))
    board.user_commits("a")
    board.run_steps((1, "work"))
    assert board.steps() == {1: "work"}
    assert board.reason(2) == "It waits for card 1, which changes the same files and goes first."
    return board


@pytest.mark.parametrize("seed", range(4))
def test_ten_cards_on_one_line_all_land_in_nineteen_turns(seed):
    board = Board("a" * 10, seed)
    board.run_steps()
    assert len(board.landed()) == 10
    assert sum(board.rounds()) <= 19
    assert max(board.rounds()) <= 3
    assert not any(card.counters.returns for card in board.state.all_cards())


@pytest.mark.parametrize("seed", range(4))
def test_no_card_is_forgotten_whatever_befalls_those_that_it_waits_for(seed):
    board = Board("aababaab", seed, pause_after_escalations=0)
    for _ in range(150):
        board.tick()
        card = board.pick(*board.state.all_cards())
        if board.running() and board.odds(0.85):
            board.append(board.ending(board.pick(*board.running())))
        elif card.column != "done" and not card.is_landing:
            _disturb(board, card)
    board.restart()
    board.append(e.RunResumed())
    board.run_steps()
    while held := [card.id for card in board.state.open_cards() if card.hold]:
        board.append(*(e.CardRetried(card=number) for number in held))
        board.run_steps()
    assert len(board.landed()) == 8


def _disturb(board, card):
    match board.pick("hold", "after", "only", "pause", "resume", "resume", "commit", "crash"):
        case "hold":
            board.append(hold_for_repair(card, "A person moved it to review."))
        case "after" if card.id < board.state.card_count:
            board.append(
                e.CardEdited(card=card.id, spec=card.spec.changed("", after=(card.id + 1,)))
            )
        case "only":
            board.restart(only=(card.id, board.state.card_count))
        case "pause":
            happenings.pause(board)
        case "resume":
            board.restart()
            happenings.resume(board)
        case "commit":
            board.user_commits("a")
        case "crash" if card.step:
            fault = Fault(kind="crash", message="It died.")
            board.append(step_event(e.StepFailed, card.step, fault=fault))


def test_a_conflict_with_the_target_does_not_wait_for_another_cards_recheck():
    board = Board("ab")
    board.run_steps((1, "work"), (2, "work"))
    board.user_commits("b")
    board.run_steps((1, "recheck"), (2, "work"))
    board.run_steps((1, "recheck"), (2, "grade"))
    board.run_steps((1, "recheck"), (2, "work"))
    assert board.steps() == {1: "recheck", 2: "work"}


@pytest.mark.parametrize(("lands", "rounds"), [(True, 2), (False, 1)])
def test_a_conflict_with_a_card_ahead_costs_a_turn_only_if_that_lands(lands, rounds):
    board = Board("aa")
    board.run_steps((1, "recheck"), (2, "work"))
    board.run_steps((1, "recheck"))
    assert board.steps() == {1: "recheck"}
    assert board.reason(2) == "It waits for card 1, which changes the same files and goes first."
    if not lands:
        board.append(e.CardCancelled(card=1))
    board.run_steps()
    assert (board.landed()[-1], board.rounds()[1]) == (2, rounds)


def test_unrelated_cards_pass_those_that_collide():
    board = two_came_back()
    board.add("b")
    board.run_steps((1, "work"))
    assert board.landed() == [3]
    board.run_steps()
    assert (board.landed(), board.rounds()) == ([3, 1, 2], [2, 2, 1])


def test_a_card_that_came_back_goes_ahead_of_later_ones_in_the_queue():
    board = two_came_back()
    board.add("b")
    board.run_steps((1, "work"), (3, "recheck"))
    board.run_steps((3, "recheck"), (1, "stack"))
    assert board.state.cards[1].step.on is None


def test_new_cards_land_past_a_merging_card_only_once():
    board = two_came_back()
    board.add("a")
    board.run_steps((1, "work"))
    board.run_steps((1, "grade"))
    board.run_steps((1, "work"))
    board.add("a")
    board.run_steps((1, "work"))
    assert board.landed() == [3]
    assert "waits for card 1" in board.reason(4)
    board.run_steps()
    assert board.landed() == [3, 1, 2, 4]


@pytest.mark.parametrize("trouble", ["held", "timed out", "red", "left out", "comes after"])
def test_nobody_waits_for_a_card_that_is_not_on_its_way(trouble):
    board = two_came_back()
    first = board.state.cards[1]
    fault = Fault(kind="timeout" if trouble == "timed out" else "stopped", message="It ended.")
    if trouble == "red":
        board.gates[1, "gate"] = {"cause": "it is red"}
        board.run_steps((1, "gate"))
    else:
        board.append(step_event(e.StepFailed, first.step, fault=fault))
    if trouble == "held":
        board.append(hold_for_repair(first, "A person moved it to review."))
    if trouble == "left out":
        board.restart(only=(2,))
    if trouble == "comes after":
        board.append(e.CardEdited(card=1, spec=first.spec.changed("", after=(2,))))
    board.run_steps((1, "work"))
    assert board.landed() == [2]


LATE_RUN = CheckRun(
    name="slow",
    command="",
    owner="project",
    side="candidate",
    green=False,
    summary="",
    seconds=0,
    output="",
)


@pytest.mark.parametrize(
    ("fields", "is_held"),
    [({"refused_by_hook": "pre-commit"}, True), ({"runs": (LATE_RUN,)}, True), ({}, False)],
)
def test_only_a_cards_own_failures_use_up_its_returns(fields, is_held):
    board = Board("a", checks=[{"name": "slow", "command": "true", "when": "landing"}])
    board.gates[1, "recheck"] = {"cause": "it is red", **fields}
    for other in "bcde"[: MAX_RETURNS + 1]:
        board.add(other)
        board.run_steps((1, "work"))
        board.run_steps((1, "grade"))
        board.run_steps((1, "work"))
    assert len(board.landed()) == MAX_RETURNS + 1
    assert bool(board.state.cards[1].hold) == is_held
    board.run_steps()
    assert board.state.cards[1].hold.code == "returned_too_often"
