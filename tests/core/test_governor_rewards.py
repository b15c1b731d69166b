"""What a card's events teach, through the real fold."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.receipt import trailers
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import GateResult, Work
from bandit_py.core.events.strength import Concern
from bandit_py.core.usage import Usage
from bandit_py.daemon.step_runner import step_started_event
from bandit_py.steps.context import step_event
from tests.core.simulation.world import World


class Scenario(World):
    def __init__(self, *agents):
        super().__init__(0, ())
        settings = Settings(agent="judge", pool=[{"agent": agent} for agent in agents])
        self.append(e.SettingsChanged(settings=settings, blob=""))
        self.add()

    def add(self, **fields):
        self.card = self.state.card_count + 1
        spec = Spec(title="A card", onto="main", **fields)
        self.append(e.CardCreated(card=self.card, spec=spec, branch="b"))

    def step(self, name, role, kind, meanwhile=(), **fields):
        started = step_started_event(self.state, Start(self.card, name, role), self.now)
        if role:
            fields["turn"] = e.Turn(role=role, seat=started.seat, round=1, usage=Usage(cost_usd=2))
        self.append(started, *meanwhile, step_event(kind, started, **fields))
        return started.draw

    def work(self, role="actor", blocked=None, meanwhile=()):
        left = {"work": Work(base="c0", head=self.name()), "said": Reply(blocked=blocked)}
        return self.step("work", role, e.TurnFinished, meanwhile, **left)

    def fail(self, kind="crash", work=None, **fault):
        fault = Fault(kind=kind, message="Gremlins.", **fault)
        return self.step("work", "actor", e.StepFailed, fault=fault, work=work)

    def gate(self, cause=None, meanwhile=(), **fields):
        result = GateResult(base="c0", commit="c", cause=cause, **fields)
        self.step("gate", None, e.GateFinished, meanwhile, result=result)

    def strengthen(self):
        left = {"work": Work(base="c0", head=self.name()), "said": Reply()}
        return self.step("strengthen", "actor", e.TurnFinished, **left)

    def grade(self, verdict, **said):
        self.step("grade", "grader", e.TurnFinished, said=Reply(verdict=verdict, **said))

    def rule(self, ruling):
        self.gate(concerns=(Concern(kind="skipped", text="A test is skipped."),))
        self.grade("pass", concerns={1: ruling} if ruling else None)

    def land(self, commit="landed"):
        self.step("land", None, e.CardLanded, commit=commit)

    def revert(self):
        self.add(reverts="landed", reverts_card=1)
        self.land("undone")

    def approve(self, head=None):
        self.append(e.CardApproved(card=1, head=head or self.state.cards[1].attempt.work.head))


EDIT = [e.CardEdited(card=1, spec=Spec(title="Another card", onto="main"))]
HALF_DONE = Work(base="c0", head="half")
# What follows a finished turn, and the arm's wins, losses and landed cards after it.
SEQUELS = {
    "green, ungraded": (lambda n: n.gate(), (0, 0, 0)),
    "passed": (lambda n: n.grade("pass"), (1, 0, 0)),
    "passed and landed": (lambda n: (n.grade("pass"), n.land()), (1, 0, 1)),
    "red": (lambda n: n.gate("red"), (0, 1, 0)),
    "red for the exam alone": (lambda n: n.gate("red", exam_red=True), (0, 0, 0)),
    "faked": (lambda n: n.gate("red", faked=True), (0, 2, 0)),
    "failed in grading": (lambda n: n.grade("fail"), (0, 1, 0)),
    "reviewers split": (lambda n: (n.grade("fail"), n.grade("pass")), (0, 1, 0)),
    "unreadable verdict": (lambda n: n.grade(None), (0, 0, 0)),
    "a concern stands": (lambda n: n.rule("stands"), (0, 1, 0)),
    "a concern is cleared": (lambda n: n.rule("cleared"), (1, 0, 0)),
    "a concern is left open": (lambda n: n.rule(None), (0, 0, 0)),
    "strengthened and landed": (lambda n: (n.strengthen(), n.land()), (1, 0, 1)),
    "strengthened and red": (lambda n: (n.strengthen(), n.gate("red")), (0, 1, 0)),
    "approved": (lambda n: (n.gate("red", faked=True), n.approve(), n.land()), (1, 0, 1)),
    "reverted": (lambda n: (n.land(), n.revert()), (0, 1, 0)),
    "gate overtaken": (lambda n: n.gate("red", meanwhile=EDIT), (0, 0, 0)),
    "mended by a person": (lambda n: (n.gate("red"), n.approve("theirs"), n.land()), (0, 1, 0)),
    "mended by a crashed turn": (
        lambda n: (n.gate("red"), n.fail(work=HALF_DONE), n.approve(), n.land()),
        (0, 1, 0),
    ),
    "a specialist's work is reverted": (
        lambda n: (n.gate("red"), n.work("specialist"), n.land(), n.revert()),
        (0, 1, 0),
    ),
}


def lesson(scenario):
    arm = scenario.state.arms["a"]
    return sum(arm.wins), sum(arm.losses), arm.landed


@pytest.mark.parametrize("name", SEQUELS)
def test_the_reward(name):
    scenario = Scenario("a")
    (sequel, expected) = SEQUELS[name]
    scenario.work()
    sequel(scenario)
    assert lesson(scenario) == expected


def test_the_arm_that_did_the_round_strengthens_it_and_pays_for_that():
    scenario = Scenario("a", "b")
    name = scenario.work().arm
    assert scenario.strengthen() is None
    assert [turn.seat.agent for turn in scenario.state.cards[1].turns] == [name, name]
    arm = scenario.state.arms[name]
    assert (arm.draws, arm.pulls, arm.spent_usd, arm.cost_usd) == (1, 1, 4, 4)


def test_a_hosts_substitute_gets_the_credit_and_the_commit_names_it():
    scenario = Scenario("a")
    started = step_started_event(scenario.state, Start(1, "work", "actor"), scenario.now)
    usage = Usage(cost_usd=2)
    turn = e.Turn(role="actor", seat=started.seat, round=1, usage=usage, substitute="small")
    left = {"turn": turn, "work": Work(base="c0", head="w"), "said": Reply()}
    scenario.append(started, step_event(e.TurnFinished, started, **left))
    scenario.land()
    arm = scenario.state.arms["a (small)"]
    assert (lesson(scenario), sum(arm.wins), arm.landed, arm.spent_usd) == ((0, 0, 0), 1, 1, 2)
    assert "Factory-Agent: a (small)" in trailers(scenario.state.cards[1])
    scenario.revert()
    assert (sum(arm.losses), arm.landed) == (1, 0)


def test_an_honest_block_costs_less_than_a_failure():
    (scenario := Scenario("a")).work(blocked="No key.")
    assert lesson(scenario) == (0, 0.5, 0)


def test_an_overtaken_turn_teaches_only_its_cost():
    (scenario := Scenario("a")).work(blocked="Interrupted.", meanwhile=EDIT)
    scenario.gate("red")
    assert (lesson(scenario), scenario.state.arms["a"].cost_usd) == ((0, 0, 0), 2)


def test_a_plumbing_failure_teaches_nothing_and_another_arm_takes_over():
    scenario = Scenario("a", "b")
    crashed = scenario.fail().arm
    second = scenario.work()
    assert (second.stage, second.passed_over) == (0, (crashed,))
    arm = scenario.state.arms[crashed]
    assert (arm.pulls, sum(arm.losses), arm.cost_usd) == (0, 0, None)


def test_a_retry_goes_to_another_arm_at_the_next_stage():
    scenario = Scenario("a", "b", "c")
    draws = []
    for _ in range(4):
        draws.append(scenario.work())
        scenario.gate("red")
    assert [draw.stage for draw in draws] == [0, 1, 2, 2]
    assert {draw.arm for draw in draws[:3]} == {"a", "b", "c"}


def test_a_limited_arm_is_passed_over_until_its_reset():
    scenario = Scenario("a", "b")
    limited = scenario.fail("limit", resets_at=scenario.now + 900).arm
    scenario.add()
    assert scenario.work().passed_over == (limited,)
    scenario.now += 900
    scenario.add()
    assert scenario.work().arm == limited


def test_with_every_arm_limited_none_is_drawn_before_its_stated_reset():
    scenario = Scenario("a", "b")
    scenario.fail("limit", resets_at=scenario.now + 9000)
    unstated = scenario.fail("limit").arm
    scenario.tick()
    assert not scenario.running()
    scenario.append(e.RunResumed())
    scenario.tick()
    assert [offer.arm for offer in scenario.running()[0].step.draw.offers] == [unstated]
