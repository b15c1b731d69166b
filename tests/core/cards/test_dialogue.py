"""The rules of the dialogue, one row each: what has happened to a card, and what comes next."""

from dataclasses import dataclass, field

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.concerns import grader_notes, ruled_concerns
from bandit_py.core.cards.dialogue import next_step
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.moves import Land, Start
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import PhaseOrigin, Spec
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Seat, Settings
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import CheckRun, GateResult, Work
from bandit_py.core.events.strength import Concern
from bandit_py.core.usage import Usage

CREW = {"actor": Serf(skills="lint, deploy=ask"), "expert": Serf(summonable=True)}
CHANGE = Work(base="base", head="head")


def step(name, kind, /, role=None, occasion=None, chair=0, **fields):
    """Return the two events of a step: its start, and its end as an event of class `kind`."""
    ids = {"card": 1, "step": name, "token": "token"}
    who = {"role": role, "round": 1, "occasion": occasion, "chair": chair}
    if role:
        fields["turn"] = e.Turn(seat=Seat(), usage=Usage(), **who)
    return [e.StepStarted(**ids, **who), kind(**ids, **fields)]


def turn(name, role, occasion=None, chair=0, **said):
    return step(name, e.TurnFinished, role, occasion, chair, said=Reply(**said))


def work(**said):
    return step("work", e.TurnFinished, "actor", said=Reply(**said), work=CHANGE)


def strengthen(**said):
    return step("strengthen", e.TurnFinished, "actor", said=Reply(**said), work=CHANGE)


def gate(evidence="proven", **fields):
    result = GateResult(base="base", commit="head", evidence=evidence, **fields)
    return step("gate", e.GateFinished, result=result)


def failure(name, kind, **fields):
    return step(name, e.StepFailed, fault=Fault(kind=kind, message="It broke.", **fields))


def critic(occasion, **said):
    return turn("consult", "critic", occasion, **said)


def grade(verdict, **said):
    return turn("grade", "grader", verdict=verdict, **said)


def reviews(first, second):
    first_review = turn("grade", "reviewer", verdict=first)
    return first_review + turn("grade", "reviewer", chair=1, verdict=second)


def review(chair, concerns):
    return turn("grade", "reviewer", chair=chair, verdict="pass", concerns=concerns)


def red_round(cause="a check is red", triage="fixable", **fields):
    return work() + gate(cause=cause, **fields) + turn("triage", "grader", triage=triage)


def revised(reason):
    return step("gate", e.WorkRevised, revised=CHANGE, reason=reason)


def skill_call(name):
    return step("work", e.SkillCalled, "actor", name=name, version="version")


def message(role):
    return [e.MessageSent(card=1, role=role, text="Look at this.")]


def route(name):
    return turn("route", "master", route=name)


def consult(occasion, role="critic"):
    return Start(1, "consult", role, occasion=occasion)


@dataclass
class Rule:
    """After `history`, the next move is `expected`: a move, a hold's code or an event's class."""

    history: list
    expected: object
    spec: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)


WORK = Start(1, "work", "actor")
GATE = Start(1, "gate")
GRADE = Start(1, "grade", "grader")
ROUTE = Start(1, "route", "master")
PLAN = Start(1, "plan", "actor")
STRENGTHEN = Start(1, "strengthen", "actor")

PLANNED = turn("plan", "actor")
GREEN = work() + gate()
UNPROVEN = work() + gate("held")
REVERTED = step("revert", e.RevertMade, work=CHANGE)
APPROVED = [e.CardApproved(card=1, head="head")]
REQUEUED = [e.CardRequeued(card=1, route="retry")]
ALIKE = red_round() * 2
CONCERNS = (
    Concern(kind="skipped", text="test_a is skipped."),
    Concern(kind="scratch", text="repro.py looks like a leftover."),
)
DOUBTFUL_GATE = gate(concerns=CONCERNS)
DOUBTFUL = work() + DOUBTFUL_GATE
STILL_DOUBTFUL = DOUBTFUL + strengthen() + DOUBTFUL_GATE
CLEARED = {1: "cleared", 2: "cleared"}
ONE_STANDS = {1: "cleared", 2: "stands"}
CUT_OFF = step(
    "strengthen",
    e.StepFailed,
    fault=Fault(kind="crash", message="It broke."),
    work=Work(base="base", head="half"),
)
GUARDED = work(test_change="The rule changed.") + gate(guarded=("a",))
RED_RUN = CheckRun(
    name="tests",
    command="make test",
    owner="project",
    side="candidate",
    green=False,
    summary="exit 1",
    seconds=1,
    output="blob",
)

REVERT = {"reverts": "commit"}
REVIEWED = {"reviewers": True}
PHASE = {"origin": PhaseOrigin(source="plan.md", number=1, title="One", wording="hash")}
CONSULTS = {"consult": "always"}
ONE_ROUND = {"rounds": 1}
ONLY_NOTED = {"concerns": "note"}

RULES = {
    # How a card begins.
    "a small card starts with work": Rule([], WORK),
    "a card's own serf works on it": Rule([], Start(1, "work", "expert"), {"serf": "expert"}),
    "a large card starts with a plan": Rule([], PLAN, {"body": "word " * 200}),
    "a plan to approve is written first": Rule([], PLAN, settings={"approval": ["plan"]}),
    "the examiner comes first": Rule([], Start(1, "examine", "examiner"), {"examine": True}),
    "a document has no examiner": Rule([], WORK, {"examine": True, "outputs": ["report.md"]}),
    "the examiner's tests are vetted": Rule(turn("examine", "examiner"), Start(1, "vet")),
    "the examiner comes once": Rule(
        step("vet", e.ExamSet, tests=(), dropped=0), WORK, {"examine": True}
    ),
    "a requeued card is not planned again": Rule(work() + REQUEUED, WORK, settings=CONSULTS),
    # The plan and its consult.
    "the critic reads a plan": Rule(PLANNED, consult("plan"), settings=CONSULTS),
    "a plan waits for approval": Rule(PLANNED, "plan_approval", settings={"approval": ["plan"]}),
    "an approved plan is worked on": Rule([*PLANNED, e.CardApproved(card=1)], WORK),
    "an accepted plan is worked on": Rule(critic("plan", decision="proceed"), WORK),
    "an amended plan is worked on": Rule(critic("plan", decision="amend"), WORK),
    "a rejected plan is held": Rule(critic("plan", decision="reject"), "plan_rejected"),
    "a silent critic is asked again": Rule(critic("plan"), consult("plan")),
    "a critic is asked three times": Rule(critic("plan") * 3, "plan_rejected"),
    "a summoned role speaks": Rule(critic("plan", summon="expert"), consult("plan", "expert")),
    "the critic follows its guest": Rule(turn("consult", "expert", "plan"), consult("plan")),
    "an unknown role is not summoned": Rule(critic("plan", summon="nobody"), e.SummonRefused),
    # Work and its gate.
    "work is gated": Rule(work(), GATE),
    "a blocked actor holds the card": Rule(work(blocked="No key."), "actor_blocked"),
    "new commits are gated": Rule(revised("commits"), GATE),
    "a conflict goes back to the actor": Rule(revised("conflict"), WORK),
    "work is gated again after a strike": Rule([*work(), e.ExamStruck(card=1, paths=())], GATE),
    "red work is triaged": Rule(work() + gate(cause="red"), Start(1, "triage", "grader")),
    "green work is graded": Rule(GREEN, GRADE),
    "edits to the factory's files are held": Rule(
        work() + gate(own_files=("a",)) + grade("pass"), "own_files"
    ),
    "edits to guarded files are graded first": Rule(GUARDED, GRADE),
    "edits to guarded files are held": Rule(GUARDED + grade("pass"), "guarded_files"),
    "failed edits to guarded files get another round": Rule(GUARDED + grade("fail"), WORK),
    "guarded edits that cannot be graded are held": Rule(
        GUARDED + failure("grade", "card"), "guarded_files"
    ),
    "approved edits are not held again": Rule(
        GUARDED + APPROVED + message("grader") + grade("pass"), Land()
    ),
    "work with no evidence is held": Rule(work() + gate("none") + grade("pass"), "unproven"),
    "an unchanged phase with a red check is held": Rule(
        work() + gate(empty=True, runs=(RED_RUN,)) + grade("pass"),
        "red_check",
        PHASE,
        {"checks": [{"name": "tests", "command": "make test"}]},
    ),
    # Reverts.
    "git makes a revert": Rule([], Start(1, "revert"), REVERT),
    "a lost revert is made again": Rule(revised("gone"), Start(1, "revert"), REVERT),
    "a revert is gated": Rule(REVERTED, GATE, REVERT),
    "a green revert lands ungraded": Rule(REVERTED + gate(), Land(), REVERT),
    "a red revert is held": Rule(REVERTED + gate(cause="red"), "red_check", REVERT),
    # Grading.
    "passed work lands": Rule(GREEN + grade("pass"), Land()),
    "passed work waits for a review": Rule(
        GREEN + grade("pass"), "landing_approval", {"review": True}
    ),
    "failed work gets another round": Rule(GREEN + grade("fail"), WORK),
    "a doubtful fail does not overrule proof": Rule(GREEN + grade("fail", confidence=0.2), Land()),
    "an unreadable verdict is asked for again": Rule(GREEN + grade(None), GRADE),
    "proven work lands with no verdict": Rule(GREEN + grade(None) * 3, Land()),
    "unproven work needs a clear verdict": Rule(UNPROVEN + grade("uncertain"), "unclear_verdict"),
    "the second reviewer follows the first": Rule(
        GREEN + turn("grade", "reviewer", verdict="pass"),
        Start(1, "grade", "reviewer", chair=1),
        REVIEWED,
    ),
    "two passes land": Rule(GREEN + reviews("pass", "pass"), Land(), REVIEWED),
    "two fails give another round": Rule(GREEN + reviews("fail", "fail"), WORK, REVIEWED),
    "split reviewers hold it": Rule(GREEN + reviews("pass", "fail"), "unclear_verdict", REVIEWED),
    # The turn to answer concerns.
    "concerns go to the actor": Rule(DOUBTFUL, STRENGTHEN),
    "they do so in the last round too": Rule(DOUBTFUL, STRENGTHEN, settings=ONE_ROUND),
    "its answer is gated": Rule(DOUBTFUL + strengthen(), GATE),
    "it answers once": Rule(STILL_DOUBTFUL, GRADE),
    "a later round gets no second answer": Rule(STILL_DOUBTFUL + grade("fail") + DOUBTFUL, GRADE),
    "a person's retry gives a new one": Rule(
        [*STILL_DOUBTFUL, e.CardRetried(card=1), *DOUBTFUL], STRENGTHEN
    ),
    "NO_TEST spares the turn": Rule(work(no_test="A refactor.") + DOUBTFUL_GATE, GRADE),
    "noted concerns give no turn": Rule(DOUBTFUL, GRADE, settings=ONLY_NOTED),
    "the turn is no round": Rule(
        DOUBTFUL + strengthen() + gate(cause="red") + turn("triage", "grader"),
        WORK,
        settings={"rounds": 2},
    ),
    "a red gate after it fails the round": Rule(
        DOUBTFUL + strengthen() + gate(cause="red") + turn("triage", "grader"),
        consult("last"),
        settings=ONE_ROUND,
    ),
    "a blocked answer holds the card": Rule(DOUBTFUL + strengthen(blocked="No."), "actor_blocked"),
    "a crashed answer starts again": Rule(DOUBTFUL + CUT_OFF, STRENGTHEN),
    "its edits are never graded ungated": Rule(DOUBTFUL + CUT_OFF, GATE, settings=ONLY_NOTED),
    "it reads the actor's message": Rule(
        DOUBTFUL + message("actor") + strengthen() + gate(), GRADE
    ),
    # Rulings on concerns.
    "cleared concerns land": Rule(STILL_DOUBTFUL + grade("pass", concerns=CLEARED), Land()),
    "a standing concern overrules a pass": Rule(
        STILL_DOUBTFUL + grade("pass", concerns=ONE_STANDS), WORK
    ),
    "it overrules proof, however doubtful": Rule(
        STILL_DOUBTFUL + grade("fail", confidence=0.1, concerns={2: "stands"}), WORK
    ),
    "a silent pass is asked again": Rule(
        STILL_DOUBTFUL + grade("pass", concerns={1: "cleared"}), GRADE
    ),
    "the second reply may clear it": Rule(
        STILL_DOUBTFUL + grade("pass") + grade("pass", concerns=CLEARED), Land()
    ),
    "the second reply may fail it": Rule(STILL_DOUBTFUL + grade("pass") + grade("fail"), WORK),
    "silence twice is held": Rule(STILL_DOUBTFUL + grade("pass") * 2, "unclear_verdict"),
    "proof clears no concern": Rule(STILL_DOUBTFUL + grade(None) * 3, "unclear_verdict"),
    "nor does a doubtful fail": Rule(
        STILL_DOUBTFUL + grade("fail", confidence=0.1), "unclear_verdict"
    ),
    "an earlier round's ruling clears nothing": Rule(
        STILL_DOUBTFUL + grade("fail", concerns=CLEARED) + DOUBTFUL + grade("pass"), GRADE
    ),
    "a ruling on no concern is ignored": Rule(GREEN + grade("pass", concerns=ONE_STANDS), Land()),
    "noted concerns hold nothing": Rule(
        DOUBTFUL + grade("pass", concerns=ONE_STANDS), Land(), settings=ONLY_NOTED
    ),
    "a person may accept concerns": Rule(STILL_DOUBTFUL + grade("pass") * 2 + APPROVED, Land()),
    "both reviewers clear them": Rule(
        STILL_DOUBTFUL + review(0, CLEARED) + review(1, CLEARED), Land(), REVIEWED
    ),
    "one reviewer cannot clear them": Rule(
        STILL_DOUBTFUL + review(0, CLEARED) + review(1, None) * 2, "unclear_verdict", REVIEWED
    ),
    "one reviewer can let one stand": Rule(
        STILL_DOUBTFUL + review(0, ONE_STANDS) + review(1, CLEARED), WORK, REVIEWED
    ),
    # Approval.
    "approved green work lands": Rule(GREEN + APPROVED, Land()),
    "approved work with no gate is gated": Rule(work() + APPROVED, GATE),
    "a waivable gate runs again": Rule(work() + gate(cause="red", waivable=True) + APPROVED, GATE),
    "approval does not waive a red check": Rule(work() + gate(cause="red") + APPROVED, "red_check"),
    # Failed rounds.
    "a fixable failure gets another round": Rule(red_round(), WORK),
    "a pass of red work is noted": Rule(
        turn("triage", "grader", verdict="pass"), e.VerdictContradicted
    ),
    "a missing prerequisite goes to the master": Rule(red_round(triage="prerequisite"), ROUTE),
    "different failures get another round": Rule(red_round("one") + red_round("two"), WORK),
    "a repeated failure goes to the critic": Rule(ALIKE, consult("wall")),
    "the critic may let the work go on": Rule(ALIKE + critic("wall", decision="amend"), WORK),
    "the critic may give up": Rule(ALIKE + critic("wall", decision="reject"), ROUTE),
    "the critic may call a specialist": Rule(
        ALIKE + critic("wall", summon="specialist"), e.SpecialistCalled
    ),
    "a specialist takes over": Rule([e.SpecialistCalled(card=1)], Start(1, "work", "specialist")),
    "the critic is asked about repeats once": Rule(
        ALIKE + critic("wall") + red_round(), WORK, settings={"rounds": 5}
    ),
    "spent rounds go to the critic": Rule(red_round(), consult("last"), settings=ONE_ROUND),
    "the master follows the critic's last advice": Rule(critic("last"), ROUTE),
    "only the examiner's tests stay red": Rule(
        red_round(exam_red=True), "examiner_tests", settings=ONE_ROUND
    ),
    # The master.
    "the master requeues": Rule(route("retry"), e.CardRequeued),
    "the master escalates": Rule(route("escalate"), "rounds_spent"),
    "a silent master is asked again": Rule(route(None), ROUTE),
    "a master is asked three times": Rule(route(None) * 3, "rounds_spent"),
    "a card is requeued twice": Rule(REQUEUED * 2 + red_round(), "rounds_spent", {}, ONE_ROUND),
    # Failed steps.
    "a crashed step starts again": Rule(failure("work", "crash") * 2, WORK),
    "three crashes hold the card": Rule(failure("work", "crash") * 3, "agent_crashed"),
    "a fault of the card holds it": Rule(failure("work", "card"), "step_failed"),
    "a closed pull request holds the card": Rule(
        failure("land", "card", closed_pull_request="url"), "pull_request_closed"
    ),
    "a merged pull request is fetched": Rule(
        [e.PullRequestMerged(card=1, commit="commit")], Start(1, "fetch")
    ),
    # Skills.
    "a call for a skill is answered": Rule(skill_call("lint"), e.SkillAnswered),
    "a skill may need a person": Rule(skill_call("deploy"), "skill_approval"),
    # A person's messages.
    "the actor reads its message before grading": Rule(GREEN + message("actor"), WORK),
    "the grader reads its message before landing": Rule(
        GREEN + grade("pass") + message("grader"), GRADE
    ),
    "the critic reads its message before grading": Rule(GREEN + message("critic"), consult("word")),
    "an objection that is set aside changes nothing": Rule(
        GREEN + message("critic") + critic("word", decision="proceed"), GRADE
    ),
    "an objection may amend the work": Rule(GREEN + critic("word", decision="amend"), WORK),
    "an upheld objection holds it": Rule(GREEN + critic("word", decision="reject"), "objection"),
}


def card_after(history, **fields):
    spec = Spec(title="A card", onto="main", **fields)
    card = new_card(e.CardCreated(card=1, spec=spec, branch="factory/1"))
    for seq, event in enumerate(history, 1):
        fold_card(card, event.model_copy(update={"seq": seq}))
    return card


@pytest.mark.parametrize("name", RULES)
def test_the_next_step(name):
    rule = RULES[name]

    move = next_step(card_after(rule.history, **rule.spec), Settings(**rule.settings), CREW)

    if isinstance(move, e.CardHeld):
        assert move.code == rule.expected
    elif isinstance(move, e.CardEvent):
        assert type(move) is rule.expected
    else:
        assert move == rule.expected


@pytest.mark.parametrize(
    "ending",
    [
        grade("pass", concerns={1: "cleared"}) * 2,
        grade("pass", concerns=ONE_STANDS) + route("escalate"),
    ],
    ids=["silent", "stands"],
)
def test_a_hold_names_the_concern_that_was_not_cleared(ending):
    reason = next_step(card_after(STILL_DOUBTFUL + ending), Settings(), CREW).reason
    assert "concern 2 (repro.py looks like a leftover)" in reason
    assert "concern 1" not in reason


def test_one_hold_gives_every_reason_that_an_approval_would_waive():
    history = work(test_change="New rule.", no_test="None can.")
    history += gate(guarded=("test_a.py",), concerns=CONCERNS[:1]) + grade("pass") * 2
    assert next_step(card_after(history), Settings(), CREW).reason == (
        "The checks pass only with its edits to test_a.py: New rule. "
        "Grading gave no ruling on concern 1 (test_a is skipped). Verdict: pass (the grader)."
    )


def test_a_hold_for_a_test_change_shows_the_verdict():
    hold = next_step(card_after(GUARDED + grade("pass", confidence=0.8)), Settings(), CREW)
    assert hold.reason.endswith("The rule changed. Verdict: pass, confidence 0.8 (the grader).")


def test_a_line_that_strengthen_leaves_out_keeps_its_value():
    first = work(verification_command="old", test_change="New rule.")
    card = card_after(first + DOUBTFUL_GATE + strengthen(verification_command="new"))
    assert card.attempt.work_turn.said == Reply(verification_command="new", test_change="New rule.")
    assert card.rounds == 1


def test_rulings_and_notes_outlast_an_approval_but_not_another_round():
    graded = STILL_DOUBTFUL + grade("pass", concerns=ONE_STANDS, notes=("Docs are stale.",))
    approved = card_after(graded + APPROVED + gate(concerns=CONCERNS[1:]))
    assert [(each.number, each.ruling) for each in ruled_concerns(approved)] == [(1, "stands")]
    assert grader_notes(approved) == ["Docs are stale."]
    reworked = card_after(graded + DOUBTFUL)
    assert [each.ruling for each in ruled_concerns(reworked)] == [None, None]
    assert grader_notes(reworked) == []
