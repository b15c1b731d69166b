"""What a trial's card says of the grader."""

import pytest

from bandit_py.learning.evals.trial_result import Slot, read_trial
from tests.core.test_governor_rewards import Scenario


@pytest.mark.parametrize(("ruling", "verdict"), [("cleared", "pass"), ("stands", "fail")])
def test_a_pass_that_lets_a_concern_stand_is_a_fail(ruling, verdict):
    scenario = Scenario("actor")
    scenario.work()
    scenario.rule(ruling)
    slot = Slot(task="task", variant=0, repeat=0)
    assert read_trial(slot, scenario.state.cards[1], (), ()).verdict == verdict
