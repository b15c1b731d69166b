"""A round that breaks off leaves work that no gate and no grader has seen."""

from bandit_py.core import events as e
from bandit_py.core.cards.replies import Reply
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import Work
from bandit_py.core.events.strength import Concern
from bandit_py.steps.context import step_event
from tests.core.simulation.board import Board


def test_a_pass_with_a_standing_concern_does_not_land_the_next_rounds_half_done_work():
    board = Board("a")
    card = board.state.cards[1]
    concerns = (Concern(kind="skipped", text="Skipped."),)
    board.gates[1, "gate"] = {"evidence": "proven", "concerns": concerns}
    board.run_steps((1, "grade"))
    said = Reply(verdict="pass", concerns={1: "stands"})
    board.append(board.ending(card).model_copy(update={"said": said}))
    board.tick()
    assert board.steps() == {1: "work"}
    half_done = Work(base="c0", head=board.commit("c0", "a"))
    fault = Fault(kind="stopped", message="The daemon stopped.")
    board.append(step_event(e.StepFailed, card.step, fault=fault, work=half_done))
    board.tick()
    assert board.steps() == {1: "work"}


def test_a_pass_does_not_land_other_work_than_was_gated():
    board = Board("a")
    card = board.state.cards[1]
    board.run_steps((1, "grade"))
    board.append(board.ending(card))
    other = Work(base="c0", head=board.commit("c0", "a"))
    board.append(e.BranchChanged(card=1, branch="other", previous=card.branch, work=other))
    board.run_steps()
    steps = [each.step for each in card.history(e.StepStarted)]
    assert steps == ["work", "gate", "grade", "gate", "grade", "stack", "recheck", "land"]
