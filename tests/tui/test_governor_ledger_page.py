from bandit_py.core import events as e
from bandit_py.core.ledger.measures import Lever, Measure, Movement
from tests.tui.scene import drive, settle, text_of, until


def learn(scene):
    small = [("pi (small)", outcome, 0.04) for outcome in ("passed", "failed") * 15]
    large = [("claude (opus)", outcome, 0.7) for outcome in ("passed",) * 7 + ("failed",)]
    scene.add(e.GovernorSeeded(run="eval", tries=small + large))
    for name, direction, source in (("coverage", "up", "tests"), ("errors", "down", "logs")):
        measure = Measure(name=name, command="true", direction=direction, source=source)
        scene.add(e.MeasureAdded(name=name, measure=measure))
    for name in ("add-tests", "refactor"):
        scene.add(e.LeverAdded(name=name, lever=Lever(name=name, measure="coverage")))
    for card, name in enumerate(["refactor"] * 2 + ["add-tests"] * 6):
        before = max(card - 2, 0)
        after = max(card - 1, 0)
        moves = {
            "coverage": Movement(before=[61 + 3 * before], after=[61 + 3 * after]),
            "errors": Movement(before=[40 - before**2], after=[40 - after**2]),
        }
        scene.add(e.LeverPulled(name=name, by_card=card, moves=moves, problems={}))


def test_posteriors_and_measures_follow_the_log(scene, snapshot):
    async def steps(pilot):
        await until(pilot, "The board is empty")
        await pilot.press("b")
        await until(pilot, "No pool is set")
        learn(scene)
        await until(pilot, "6 pulls")
        await settle(pilot)
        assert text_of(pilot.app) == snapshot

    drive(scene.dashboard(), steps)
