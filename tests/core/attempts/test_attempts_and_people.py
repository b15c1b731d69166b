"""What a person does to a card with attempts holds for the one that lands."""

from bandit_py.actions.steer.approve import approve
from bandit_py.core import events as e
from bandit_py.core.cards.moves import hold_for_repair
from tests.core.attempts.scripted import Scripted


def choose(board, number):
    board.append(e.AttemptChosen(card=1, number=number, by="person", reason="Mine."))


def edit(board):
    board.append(e.CardEdited(card=1, spec=board.card.spec.changed("", checks=("other",))))


def test_a_message_that_only_the_other_attempt_read_is_read_again():
    board = Scripted({}, {}, approval=["land"]).run(until="gate")
    board.append(board.ending(board.card))
    board.tick()
    board.append(e.MessageSent(card=1, role="grader", text="Mind the spaces."))
    board.run()
    assert (board.card.attempts.number, len(board.card.unread)) == (1, 1)
    approve(board, 1)
    assert board.run().started()[-4:] == ["grade", "stack", "recheck", "land"]


def test_an_approval_while_attempts_are_compared_lands_that_work():
    board = Scripted({}, {}, approval=["land"]).run(until="compare")
    board.append(hold_for_repair(board.card, "A person moved it to review."))
    board.run()
    approve(board, 1)
    assert board.run().winner() == 2


def test_what_a_stopped_turn_wrote_stays_with_its_attempt():
    board = Scripted({}, {}).run(until="grade")
    board.append(board.ending(board.card))
    board.tick()
    choose(board, 1)
    late = board.ending(board.card)
    board.append(late)
    assert board.run().winner() == 1
    assert board.card.attempts.ended[2].attempt.work == late.work


def test_an_edit_voids_the_approval_of_an_attempt_that_is_set_aside():
    board = Scripted({}, {}, approval=["land"]).run()
    approve(board, 1)
    choose(board, 2)
    board.run()
    edit(board)
    choose(board, 1)
    board.run(until="work")
    assert (board.card.attempts.number, board.card.attempt.approval) == (1, None)


def test_an_attempt_is_worked_on_again_if_the_done_card_was_edited():
    board = Scripted({}, {}).run()
    edit(board)
    choose(board, 2)
    assert board.run(until="work").steps() == {1: "work"}
