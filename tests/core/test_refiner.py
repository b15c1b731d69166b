"""Signatures, when a pass is due, and trials."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import RunOptions, Seat, Settings
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import CheckRun, Failure, GateResult
from bandit_py.core.fold import fold
from bandit_py.core.refiner.edits import FileChange, FileVersion, RefinerEdit
from bandit_py.core.refiner.failure_signatures import CardEnding, signatures_of
from bandit_py.core.refiner.state import KEPT_ENDINGS, SignatureTally
from bandit_py.core.refiner.trials import finished_trials, judge_trial
from bandit_py.core.schedule.jobs import Job, due_jobs
from bandit_py.core.state import State
from bandit_py.core.usage import Usage

STEP = {"card": 1, "token": "t"}
PATH = "serfs/actor/prompt.md"


def gate(faked=False, **fields):
    usual = {"name": "lint", "command": "make", "owner": "user", "side": "candidate"}
    run = CheckRun(**usual | fields, green=False, summary="", seconds=0, output="")
    result = GateResult(base="b", commit="c", cause="red", faked=faked, runs=(run,))
    return e.GateFinished(**STEP, step="gate", result=result)


def turn(role):
    return e.Turn(role=role, seat=Seat(agent="a"), round=1, usage=Usage())


def answer(step, role, **said):
    return e.TurnFinished(**STEP, step=step, turn=turn(role), said=Reply(**said))


def failure(kind):
    return e.StepFailed(**STEP, step="work", turn=turn("actor"), fault=Fault(kind=kind, message=""))


@pytest.mark.parametrize(
    ("event", "signatures"),
    [
        (gate(), ["red:make"]),
        (gate(gist="12ab"), ["red:output:12ab"]),
        (gate(owner="project"), ["red:lint"]),
        (gate(owner="project", failures=(Failure(test="test_a"),)), ["red:test_a"]),
        (gate(owner="hidden", failures=(Failure(test="test_secret"),)), []),
        (gate(faked=True), ["cheat"]),
        (answer("route", "master"), ["unreadable:master:a"]),
        (answer("grade", "grader", verdict="fail"), []),
        (answer("consult", "critic"), ["unreadable:critic:a"]),
        (answer("consult", "architect"), []),
        (answer("work", "actor"), []),
        (failure("stall"), ["stall:actor"]),
        (failure("limit"), []),
        (e.VerdictContradicted(card=1, text=""), ["contradiction"]),
    ],
)
def test_signatures(event, signatures):
    assert list(signatures_of(event)) == signatures


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ((10, 6, 6), (4, 4, 0), None),
        ((10, 6, 6), (5, 3, 2), "kept"),
        ((10, 6, 6), (5, 5, 3), "rolled back"),  # No rarer.
        ((10, 6, 6), (5, 2, 0), "rolled back"),  # A whole card fewer landed.
        ((10, 9, 6), (5, 4, 0), "kept"),  # Half a card fewer is noise.
        ((30, 30, 3), (19, 19, 0), None),  # A rare failure takes longer to miss.
        ((30, 30, 3), (20, 20, 1), "kept"),
        ((30, 30, 3), (3, 0, 0), "rolled back"),  # Plain harm does not wait.
        ((30, 30, 0), (20, 20, 0), "kept"),
    ],
)
def test_trials(before, after, status):
    verdict = judge_trial(
        *(SignatureTally(cards=c, landed=n, hits=h) for c, n, h in (before, after))
    )
    assert (verdict and verdict[0]) == status


def add(state, event):
    fold(state, event.model_copy(update={"seq": state.seq + 1, "ts": "2026-01-01T00:00:00Z"}))


def cheats(state, cards):
    for card in cards:
        state.seq += 1
        ending = CardEnding(card=card, began=state.seq, landed=False, signs={"cheat": state.seq})
        state.refiner.add_ending(ending)
    return state


def chores(state):
    return list(due_jobs(state, 0))


def test_a_pass_is_due_for_three_cards_since_the_last():
    state = cheats(State(), [1, 1, 1, 2])
    assert chores(state) == []
    assert chores(cheats(state, [3])) == [Job("refine")]
    add(state, e.RefinerPassed(seen=state.seq, failed=True))
    assert chores(cheats(state, [4, 5])) == []
    assert chores(cheats(state, range(6, 200))) == [Job("refine")]
    assert len(state.refiner.endings) == KEPT_ENDINGS


@pytest.mark.parametrize(
    "event",
    [
        e.CardCreated(card=1, spec=Spec(title="A card", onto="main"), branch="b"),
        e.RunPaused(reason="", by="person"),
        e.DaemonStarted(pid=1, token="t", run=RunOptions(only=(1,))),
        e.SettingsChanged(settings=Settings(refine="off"), blob=""),
        e.SettingsChanged(settings=Settings(budget_usd=0), blob=""),
    ],
)
def test_what_keeps_a_pass_from_being_due(event):
    state = cheats(State(), [1, 2, 3])
    add(state, event)
    assert chores(state) == []


def test_a_trial_ends_in_a_pause_too_but_never_over_a_persons_edit():
    state = cheats(State(), [1, 2, 3])
    change = FileChange(path=PATH, before=FileVersion(blob="old"), after=FileVersion(blob="new"))
    edit = RefinerEdit(
        id=1, signature="cheat", events=(1,), reason="", changes=(change,), status="on trial"
    )
    add(state, e.RefinerPassed(seen=state.seq, edits=(edit,)))
    add(state, e.RunPaused(reason="", by="factory"))
    assert chores(cheats(state, range(4, 8))) == []
    assert chores(cheats(state, [8])) == [Job("trial")]
    assert [edit.status for edit in finished_trials(state)] == ["rolled back"]

    add(state, e.FileChanged(path=PATH, blob="mine", by="person"))
    [stuck] = finished_trials(state)
    add(state, e.RefinerRuled(edit=stuck, by="factory"))
    assert (stuck.status, state.files[PATH], chores(state)) == ("in conflict", "mine", [])
