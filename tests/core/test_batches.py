"""The landing queue's batches, with made-up stacks whose commit is the list of their cards."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.batches import MAX_BATCH, Sharing, with_rest_of_batch
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.landing_queue import next_landing
from bandit_py.core.cards.moves import Start, Stop
from bandit_py.core.cards.returns import SendBack
from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import GateResult, Stack, Work
from bandit_py.steps.context import step_event


class Queue:
    def __init__(self, size, is_red=lambda cards: False):
        self.cards = {}
        self.is_red = is_red
        self.sharing = Sharing()
        self.tips = ["0"]
        self.checked = []  # The commits that the suite ran on.
        self.sent_back = []
        self.stopped = set()
        for _ in range(size):
            self.add()

    def add(self, guarded=(), **spec):
        number = len(self.cards) + 1
        spec = Spec(title="A card", onto="main", **spec)
        card = self.cards[number] = new_card(e.CardCreated(card=number, spec=spec, branch="b"))
        card.attempt.work = Work(base="old", head=f"work {number}")
        card.attempt.gate = GateResult(base="old", commit=f"work {number}", guarded=guarded)

    def tick(self):
        queue = [card for card in self.cards.values() if card.is_active]
        moves = list(next_landing(queue, self.tips[-1], self.sharing))
        for move in moves:
            match move:
                case SendBack(card=card):
                    self.sent_back.append(card.id)
                    card.move_to("review")
                case Stop(token=token):
                    self.stopped.add(token)
                case Start():
                    for start in with_rest_of_batch(move):
                        self._start(start)
        return moves

    def run(self, *steps):
        """End these kinds of step, until none of them is left to run."""
        while True:
            moves = self.tick()
            due = [card for card in self.cards.values() if card.step and card.step.step in steps]
            for card in due:
                fold_card(card, self.end(card, card.step))
            if not (due or any(isinstance(move, SendBack) for move in moves)):
                return self

    def drain(self):
        return self.run("stack", "recheck", "land")

    def running(self):
        return [card.id for card in self.cards.values() if card.step]

    def _start(self, start):
        card = self.cards[start.card]
        fields = {"token": f"{card.id}-{len(card.events)}", "on": start.on, "batch": start.batch}
        fold_card(card, e.StepStarted(card=card.id, step=start.step, round=1, **fields))

    def end(self, card, step):
        if step.token in self.stopped or not card.running.is_wanted:
            return step_event(e.StepFailed, step, fault=Fault(kind="stopped", message="Stopped."))
        if step.step == "stack":
            parent = step.on or self.tips[-1]
            commit = f"{parent} {card.id}"
            stack = Stack(parent=parent, commit=commit, speculative=bool(step.on), gated=False)
            return step_event(e.CardStacked, step, stack=stack)
        stack = card.landing.stack
        commit = (step.batch or stack).commit
        if step.step == "land":
            assert commit in self.checked
            if commit != self.tips[-1]:
                self.tips.append(commit)
            return step_event(e.CardLanded, step, commit=stack.commit)
        if commit not in self.checked:
            self.checked.append(commit)
        cause = "it is red" if self.is_red(set(map(int, commit.split()))) else None
        result = GateResult(base=stack.parent, commit=commit, cause=cause)
        return step_event(e.GateFinished, step, result=result, batch=step.batch)


def test_ready_cards_share_one_run_and_one_move():
    queue = Queue(4).drain()
    assert (queue.checked, queue.tips) == (["0 1 2 3 4"], ["0", "0 1 2 3 4"])


def test_a_batch_is_bounded():
    assert len(Queue(MAX_BATCH + 2).drain().checked) == 2


@pytest.mark.parametrize("guilty", [{1}, {4}, {8}, {2, 7}, {5, 6}])
def test_only_the_card_that_makes_it_red_goes_back(guilty):
    queue = Queue(8, is_red=guilty.issubset).drain()
    assert queue.sent_back == [max(guilty)]
    assert queue.tips[-1] == " ".join(str(n) for n in range(9) if n != max(guilty))
    assert not any(guilty <= set(map(int, tip.split())) for tip in queue.tips)
    assert len(queue.checked) <= 8


@pytest.mark.parametrize("permission", [{"allow": ("tests/",)}, {"guarded": ("test.py",)}])
def test_a_card_that_may_edit_tests_goes_alone(permission):
    queue = Queue(2)
    queue.add(**permission)
    queue.add()
    queue.add()
    assert queue.drain().tips[1:] == ["0 1 2", "0 1 2 3", "0 1 2 3 4 5"]


def test_a_card_waits_only_behind_a_recheck_and_while_more_are_coming():
    queue = Queue(1)
    queue.sharing = Sharing(expects_more=True)
    assert queue.run("stack").running() == [1]
    queue.add()
    queue.add()
    assert queue.run("stack").running() == [1]
    queue.sharing = Sharing(expects_more=False)
    assert queue.run("stack").running() == [1, 2]
    assert queue.drain().checked == ["0 1", "0 1 2 3"]


@pytest.mark.parametrize("leaving", [1, 2, 3])
@pytest.mark.parametrize("ticks", [0, 1, 2])
def test_a_card_that_leaves_a_batch_does_not_land_with_it(leaving, ticks):
    queue = Queue(3).run("stack")
    for _ in range(ticks):
        queue.tick()
        for card in (queue.cards[number] for number in queue.running()):
            fold_card(card, queue.end(card, card.step))
    fold_card(queue.cards[leaving], e.CardCancelled(card=leaving))
    assert queue.drain().tips[1:] == [" ".join(str(n) for n in range(4) if n != leaving)]
