"""Seeded nights of random replies, faults, people's actions and restarts.

SIMULATION_SEEDS=7:8 repeats one seed, and SIMULATION_SEEDS=0:2000 searches further.
"""

import json
import os
from typing import get_args

from bandit_py.core import events as e
from bandit_py.core.cards.landing_queue import deferred_cards
from bandit_py.core.fold import fold
from bandit_py.core.schedule.prerequisites import is_in_run, is_ready
from bandit_py.core.schedule.work_ahead import is_moving_ahead
from bandit_py.core.state import State
from tests.core.simulation import attempts, collisions, happenings, repository
from tests.core.simulation.invariants import INVARIANTS
from tests.core.simulation.world import World

SEEDS = range(*map(int, os.environ.get("SIMULATION_SEEDS", "0:24").split(":")))
HAPPENINGS = 300
MAX_STEPS_PER_CARD = 150


def test_the_invariants_hold_on_every_path():
    events = []
    for seed in SEEDS:
        world = World(seed, INVARIANTS + collisions.INVARIANTS + attempts.INVARIANTS)
        try:
            _live_a_night(world)
            _come_to_rest(world)
            _replay(world)
        except Exception as error:
            error.add_note(f"{world.story()}\nAgain: SIMULATION_SEEDS={seed}:{seed + 1}")
            raise
        events += world.log
    if len(SEEDS) > 1:
        _require_every_path(events)


def _require_every_path(events):
    steps = [event for event in events if isinstance(event, e.StepStarted)]
    assert {step.step for step in steps} == set(get_args(e.StepName))
    assert {step.occasion for step in steps} == {None, *get_args(e.Occasion)}
    assert {step.role for step in steps} >= {"architect", "specialist", "reviewer", "examiner"}
    assert any(step.on for step in steps)
    assert any(step.batch and step.step == "land" for step in steps)
    assert any(step.built_on for step in steps)
    assert any(step.catches_up for step in steps)
    faults = (event.fault for event in events if isinstance(event, e.StepFailed))
    assert any(fault.kind == "server" and fault.fingerprint for fault in faults)
    answers = (event for event in events if isinstance(event, e.SkillAnswered))
    assert {answer.name for answer in answers if not answer.refusal} == {"free", "costly", "rare"}
    assert {step.draw.rule for step in steps if step.draw} == {"new", "thrift", "worth", "only"}
    choices = (event for event in events if isinstance(event, e.AttemptChosen))
    assert {choice.by for choice in choices} == {"factory", "grader", "person"}
    assert any(event.borrowed for event in events if isinstance(event, e.AttemptAdopted))
    rare = {e.CardReturned, e.CardRequeued, e.SpecialistCalled, e.ExamStruck, e.LandingMissed}
    rare |= {e.PullRequestPushed, e.PullRequestReturned, e.PullRequestMerged}
    rare |= {e.LandingDeferred, e.LandingResumed, e.CommitLost, e.CommitFound}
    assert set(map(type, events)) >= rare | {e.SummonRefused, e.VerdictContradicted, e.CardLanded}


def _live_a_night(world):
    happenings.begin(world)
    for _ in range(HAPPENINGS):
        if world.odds(0.9):  # Several things may happen before the daemon looks.
            world.tick()
        happenings.something_happens(world)


def _come_to_rest(world):
    """With no more faults and nobody there, every card ends, or something says why not."""
    state = world.state
    for _ in range(MAX_STEPS_PER_CARD * state.card_count):
        world.tick()
        if world.running():
            happenings.step_ends(world)
        elif deferred_cards(state):
            repository.operation_ends(world)
        elif due := [t.resume_at for t in world.agenda.waits.values() if t.resume_at > world.now]:
            world.now = min(due)
        else:
            in_run = [card for card in state.open_cards() if is_in_run(state, card)]
            movable = [c for c in in_run if is_ready(state, c) or is_moving_ahead(state, c)]
            assert world.agenda.halts or not movable, f"card {movable[0].id} is forgotten"
            return
    raise AssertionError("the board never comes to rest")


def _replay(world):
    state = State()
    for event in world.log:
        line = json.loads(event.model_dump_json())
        fold(state, e.EVENT_TYPES[line["type"]].model_validate(line))
    assert dict(state) == dict(world.state)
