"""How each kind of step may end. A new step needs a line in `ENDINGS`, and a new turn in `said`."""

from itertools import permutations

from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import lenders
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.skills import may_call_skill
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import ExamTest, Failure, GateResult, Push, Stack, Work
from bandit_py.core.events.strength import Concern, Probe
from bandit_py.core.schedule.outages import blame_provider
from bandit_py.core.usage import Usage
from bandit_py.steps.context import step_event

TURN_FAULTS = ("launch", "auth", "limit", "server", "crash", "crash", "stall", "timeout", "lost")
OTHER_FAULTS = ("project", "network", "card")
PROBE = Probe(path="code.py", line=1, text="It was broken.", noticed=True)
CONCERNS = (Concern(kind="skipped", text="Skipped."), Concern(kind="scratch", text="Left over."))


def said(world, step):
    pick = world.pick
    match step:
        case "work" | "strengthen":
            no_test = "A refactor." if world.odds(0.15) else None
            return Reply(
                blocked="No key." if world.odds(0.05) else None,
                no_test=no_test,
                question=pick("Which?", "Which?", world.name("q")) if world.odds(0.12) else None,
                no_change="It works." if world.odds(0.05) else None,
            )
        case "consult":
            summon = pick(None, None, None, "architect", "specialist", "nobody")
            return Reply(decision=pick(*["proceed"] * 4, "amend", "reject", None), summon=summon)
        case "triage":
            triage = pick("fixable", "fixable", "prerequisite", None)
            return Reply(triage=triage, verdict=pick(None, "pass", "fail"))
        case "grade":
            verdict = pick(*["pass"] * 5, "fail", "uncertain", None)
            cleared = {1: "cleared", 2: "cleared"}
            rulings = pick(*[cleared] * 4, None, {2: "cleared"}, cleared | {1: "stands"})
            return Reply(verdict=verdict, confidence=pick(None, 0.2, 0.9), concerns=rulings)
        case "settle":
            return Reply(reading=pick(1, 2, 9, "both", "unsettled", "unsettled", None))
        case "route":
            return Reply(route=pick("retry", "specialist", "amend", "escalate", None))
    return Reply()


def fail(world, card, kind):
    resets_at = world.now + 900 if kind == "limit" and world.odds(0.5) else None
    fingerprint = "gremlins" if kind == "crash" and card.id % 3 else None
    fault = Fault(kind=kind, message="Gremlins.", resets_at=resets_at, fingerprint=fingerprint)
    fields = {"fault": fault}
    if card.step.role:
        fields["turn"] = _turn(world, card.step)
    if card.step.step in WORK_STEPS and world.odds(0.5):
        fields["work"] = _snapshot(world, card)
    return blame_provider(world.state, step_event(e.StepFailed, card.step, **fields), world.now)


def _turn(world, step):
    usage = Usage(input_tokens=100, cost_usd=world.pick(0.1, 0.1, None))
    same = {name: getattr(step, name) for name in ("role", "seat", "round", "occasion", "chair")}
    return e.Turn(**same, usage=usage)


def _snapshot(world, card):
    built_on = card.step.built_on
    base = world.name("u") if built_on else world.tips[card.spec.onto]
    return Work(base=base, head=world.name("w"), built_on=built_on)


def _answer(world, card):
    step = card.step
    work = _snapshot(world, card) if step.step in WORK_STEPS else None
    if step.role in ("actor", "grader") and may_call_skill(card) and world.odds(0.1):
        name = world.pick("free", "banned", "costly", "rare", "rare", "unknown")
        call = {"turn": _turn(world, step), "name": name, "version": "v", "work": work}
        return step_event(e.SkillCalled, step, **call)
    fields = {"turn": _turn(world, step), "said": said(world, step.step), "work": work}
    return step_event(e.TurnFinished, step, **fields)


def _vet(world, card):
    tests = (ExamTest(path="exam.py", blob="", command=""),) * world.odds(0.8)
    return step_event(e.ExamSet, card.step, tests=tests, dropped=0)


def _catch_up(world, card):
    if card.step.built_on and world.odds(0.2):
        fault = Fault(kind="stopped", message="the work before it has a conflict")
        return step_event(e.StepFailed, card.step, fault=fault, conflicting_work=card.step.built_on)
    revised = {"revised": _snapshot(world, card), "reason": world.pick("commits", "conflict")}
    return step_event(e.WorkRevised, card.step, **revised, follows_earlier_work=True)


def _gate(world, card):
    if card.step.catches_up:
        return _catch_up(world, card)
    work = card.attempt.work
    if world.odds(0.35):
        waivable = not (card.attempt.is_approved or card.is_plain_revert) and world.odds(0.2)
        exam_red = bool(card.attempt.exam) and not waivable and world.odds(0.7)
        found = {"cause": "it is red", "waivable": waivable, "exam_red": exam_red}
    else:
        found = {
            "evidence": world.pick("proven", "proven", "proven", "shown", "held", "none"),
            "guarded": ("test.py",) * world.odds(0.12),
            "own_files": (".bandit/config.json",) * world.odds(0.05),
            "concerns": CONCERNS[: world.pick(0, 0, 0, 0, 1, 2)],
        }
        if card.spec.attempts:  # Without a proof they are all made, and then compared.
            found["evidence"] = world.pick("proven", "none", "held", *["shown"] * 12)
            found["probes"] = (PROBE.model_copy(update={"noticed": world.odds(0.3)}),)
        if card.attempts.stage == "borrowing" and world.odds(0.6):
            before = card.attempts.ended[card.attempts.number].attempt.gate
            found = {"evidence": before.evidence, "concerns": before.concerns, "guarded": ()}
            found["probes"] = (PROBE,)
        found["expectations"] = found["guarded"] * world.odds(0.8)
        world.facts.add(("green", work.head, card.spec.checks))
    if card.attempt.approval and not card.attempt.is_approved:
        new = world.pick((), (), ("code.py",), ("test.py", ".bandit/config.json"), None)
        found["new_since_approval"] = new
    result = GateResult(base=work.base, commit=work.head, **found)
    return step_event(e.GateFinished, card.step, result=result, work=work)


def _stack(world, card):
    if card.spec.outputs:
        tip = card.step.on or world.tips[card.spec.onto]
        stack = Stack(parent=tip, commit=tip, speculative=bool(card.step.on), gated=True)
        world.facts |= {("made of", tip, card.attempt.work.head), ("green", tip)}
        return step_event(e.CardStacked, card.step, stack=stack)
    work = card.attempt.work
    on = card.step.on
    stays = world.state.settings.land == "branch"
    parent = work.base if stays else on or world.tips[card.spec.onto]
    is_for_pull = world.state.settings.land == "pr"
    stack = Stack(
        parent=parent,
        commit=world.name("s"),
        speculative=on is not None,
        gated=parent == work.base and not card.attempt.exam,
        stays=stays,
        push=Push(branch="b", is_behind=world.odds(0.05)) if is_for_pull else None,
        conflicts=("a.txt",) * (parent != work.base and world.odds(0.25)),
        files=world.pick(("a.txt",), ("b.txt",), None),
    )
    world.facts.add(("made of", stack.commit, work.head))
    if stack.gated:
        world.facts.add(("green", stack.commit))
    return step_event(e.CardStacked, card.step, stack=stack)


def _recheck(world, card):
    stack = card.landing.stack
    cause = "it is red" if world.odds(0.2) else None
    batch = card.step.batch
    if not cause:
        world.facts.add(("green in batch", card.id, batch) if batch else ("green", stack.commit))
    result = GateResult(base=stack.parent, commit=(batch or stack).commit, cause=cause)
    return step_event(e.GateFinished, card.step, result=result, batch=batch)


def _land_batch(world, card, batch):
    """The first of the steps to end makes the move, and the others end as that went."""
    onto = card.spec.onto
    if world.tips[onto] == batch.parent:
        world.tips[onto] = batch.commit
        world.facts.add(("moved", batch))
    if ("moved", batch) not in world.facts:
        return step_event(e.LandingMissed, card.step)
    return step_event(e.CardLanded, card.step, commit=card.landing.stack.commit, batch=batch)


def _land(world, card):
    stack = card.landing.stack
    onto = card.spec.onto
    if card.step.batch:
        return _land_batch(world, card, card.step.batch)
    if stack.push:
        pushed = {"url": "u", "branch": "b", "commit": stack.commit, "head": card.attempt.work.head}
        return step_event(e.PullRequestPushed, card.step, **pushed)
    if not stack.stays and world.odds(0.1):
        return step_event(e.LandingDeferred, card.step, operation="your `git rebase`")
    if not stack.stays and world.tips[onto] != stack.parent:
        return step_event(e.LandingMissed, card.step)
    if world.odds(0.05):
        files = world.pick((), ("a.txt",), ("a.txt",))
        return step_event(e.LandingMissed, card.step, obstacle="It is blocked.", files=files)
    if not stack.stays:
        world.tips[onto] = stack.commit
    return step_event(e.CardLanded, card.step, commit=stack.commit, stays=stack.stays)


def _fetch(world, card):
    return step_event(e.CardLanded, card.step, commit=card.delivery.merge.commit)


def _revert(world, card):
    return step_event(e.RevertMade, card.step, work=_snapshot(world, card))


def _compare(world, card):
    def run(tests_of, code_of):
        failed = (Failure(test="test_it", message="No."),) * world.odds(0.55)
        return e.CrossRun(tests_of=tests_of, code_of=code_of, passed=("test_a",), failed=failed)

    numbers = [each.number for each in card.attempts.candidates]
    runs = [run(*pair) for pair in permutations(numbers, 2)]
    sizes = {number: world.pick(1, 2) for number in numbers}
    return step_event(e.AttemptsCompared, card.step, runs=runs, changed_lines=sizes, test_diffs={})


def _adopt(world, card):
    chosen = card.attempts.ended[card.attempts.choice.number]
    work = chosen.attempt.work
    borrowed = ("test_a",) * bool(lenders(card, chosen))
    adopted = work.with_head(world.name("w")) if borrowed else work
    fields = {"number": chosen.number, "adopted": adopted, "borrowed": borrowed}
    return step_event(e.AttemptAdopted, card.step, **fields)


ENDINGS = {
    "compare": _compare,
    "adopt": _adopt,
    "vet": _vet,
    "gate": _gate,
    "stack": _stack,
    "recheck": _recheck,
    "land": _land,
    "fetch": _fetch,
    "revert": _revert,
}


def finish(world, card):
    ending = _answer if card.step.role else ENDINGS[card.step.step]
    return ending(world, world.jobs[card.step.token])
