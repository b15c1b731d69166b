"""Describes the start, the progress and the end of a card's steps."""

from bandit_py.core import events as e
from bandit_py.core.cards.replies import Reply
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.describe.findings import probe_score
from bandit_py.core.describe.grading import describe_verdict
from bandit_py.core.describe.progress import describe_progress
from bandit_py.core.events.results import GateResult
from bandit_py.core.governor.describe import describe_draw
from bandit_py.core.text import count, list_some, one_line

_OCCASIONS = {
    "word": "on what a person said, ",
    "plan": "",
    "wall": "two rounds failed alike; ",
    "last": "the rounds are spent; ",
}
_REVISIONS = {
    "commits": "took in new commits on its branch, so the gate runs again",
    "conflict": "new commits on its branch conflict with its work, which goes back to the actor",
    "gone": "its work is gone from git, so it starts again",
    "disk": "the disk was full during its turn, so the round is given back",
}
_TRIAGES = {"fixable": "fixable", "prerequisite": "a prerequisite is missing"}


def describe_step_event(event: e.StepEvent) -> str:
    """Return one line on an event of a step, without the step's name."""
    match event:
        case e.StepEnded():
            return _describe_end(event)
        case e.StepStarted(seat=seat) if seat:
            draw = f", {describe_draw(event.draw)}" if event.draw else ""
            return f"started, round {event.round}, {event.role} on {seat.label}{draw}"
        case e.TurnProgressed():
            return describe_progress(event)
        case e.StepRelayed(waits=str(why)):
            return f"waiting: {one_line(why, 600)}"
        case e.StepRelayed(worker=worker):
            return f"on the worker {worker}" if worker else "queued for a worker"
        case e.MessageDelivered():
            return "the message was delivered to the running turn"
        case e.PermissionAnswered():
            return f"{'allowed' if event.allowed else 'refused'}: {event.action}"
    return "started"


def describe_gate(result: GateResult) -> str:
    """Return `red` with the cause, or `green` with the level of evidence, probes and concerns."""
    if result.cause:
        return f"red, {result.cause}"
    parts = ["green", result.evidence and f"evidence {result.evidence}", probe_score(result)]
    if result.concerns:
        kinds = ", ".join(dict.fromkeys(concern.kind for concern in result.concerns))
        parts.append(f"{count(len(result.concerns), 'concern')} ({kinds})")
    return ", ".join(filter(None, parts))


def describe_deferral(deferral: e.LandingDeferred) -> str:
    """Return which git operation of the user's delays a landing, and what to do about it."""
    return (
        f"It waits for {deferral.operation} to end. "
        "Finish or abort that, and a running daemon lands the card."
    )


def _describe_end(event: e.StepEnded) -> str:
    """Return how a step ended: its result or its failure."""
    match event:
        case e.TurnFinished():
            return f"{_describe_turn(event)} ({describe_spending(event.turn.usage)})"
        case e.SkillCalled(turn=turn):
            version = f" {event.version[:12]}" if event.version else ""
            spending = describe_spending(turn.usage)
            return f"the {turn.role} calls the skill {event.name}{version} ({spending})"
        case e.GateFinished(batch=e.Batch() as batch):
            return f"{_describe_batch(batch)}: {describe_gate(event.result)}"
        case e.GateFinished():
            return describe_gate(event.result)
        case e.CardStacked(stack=stack) if stack.conflicts:
            return f"conflict in {list_some(stack.conflicts)}"
        case e.CardStacked(stack=stack):
            return f"{stack.commit[:8]} on top of {stack.parent[:8]}"
        case e.ExamSet():
            kept = count(len(event.tests), "model-written test")
            return f"{kept} kept, red on the base; {event.dropped} dropped"
        case e.WorkRevised(follows_earlier_work=True, reason="conflict"):
            return "the work before it has changed and conflicts, so it goes back to the actor"
        case e.WorkRevised(follows_earlier_work=True):
            return "the work before it has changed, so it was merged and the gate runs again"
        case e.WorkRevised() if event.lock_files:
            files = list_some(event.lock_files)
            return f"the conflict in {files} was resolved by its own tool, so it is judged again"
        case e.WorkRevised():
            return _REVISIONS[event.reason]
        case e.RevertMade():
            return "made"
        case e.CardLanded():
            return _describe_landing(event)
        case e.PullRequestPushed():
            return f"{event.commit[:8]} is in the pull request {event.url}"
        case e.LandingDeferred():
            return f"waiting for {event.operation} to end"
        case e.LandingMissed():
            return "something is in the way" if event.obstacle else "the target has moved on"
        case e.StepFailed(fault=fault) if fault.kind == "stopped":
            return f"{fault.message}; its edits are kept" if event.work else fault.message
        case e.StepFailed(fault=fault):
            return f"{fault.kind} failure, no round spent: {one_line(fault.message, 400)}"
    return "ended"


def _describe_landing(event: e.CardLanded) -> str:
    """Return that the card is done, with its commit and any branch that it leaves behind."""
    if not event.commit:
        line = "done, with nothing to commit"
    elif event.stays:
        line = f"done, as commit {event.commit[:8]} on its own branch"
    else:
        line = f"done, as commit {event.commit[:8]}"
    if event.batch:
        line += f", checked {_describe_batch(event.batch)}"
    if event.left_behind:
        line += f"; the branch {event.left_behind} stays, since it holds a commit that did not land"
    return line


def _describe_batch(batch: e.Batch) -> str:
    """Return the commit that was checked for a batch, and the cards that it holds."""
    return f"on {batch.commit[:8]}, which holds cards {', '.join(map(str, batch.cards))}"


def _describe_turn(event: e.TurnFinished) -> str:
    """Return in a few words what a role's reply came to."""
    said = event.said
    role = event.turn.role
    match event.step:
        case "work" | "strengthen" if said.question:
            return f"the {role} asked a question, no round spent"
        case "work" | "strengthen" if said.blocked:
            return f"blocked: {said.blocked}"
        case "work" | "strengthen" if said.no_change:
            return f"no change: {said.no_change}"
        case "work":
            return f"round {event.turn.round} finished"
        case "strengthen":
            return f"the {role} answered the gate's concerns, no round spent"
        case "grade" if event.turn.occasion == "test_change":
            return f"reviewer {event.turn.chair + 1} on the test change, {_describe_grade(said)}"
        case "grade" if role == "reviewer":
            return f"reviewer {event.turn.chair + 1}, {_describe_grade(said)}"
        case "grade":
            return _describe_grade(said)
        case "plan":
            return f"the {role} wrote a plan"
        case "consult" if role == "critic" and said.summon:
            return f"the critic calls for {said.summon}"
        case "consult" if role == "critic":
            occasion = _OCCASIONS[event.turn.occasion or "plan"]
            decision = f"says {said.decision}" if said.decision else "gives no readable decision"
            return f"{occasion}the critic {decision}"
        case "triage":
            return _TRIAGES.get(said.triage or "", "no readable answer, so taken as fixable")
        case "settle":
            return f"the right reading: {said.reading}" if said.reading else "no readable answer"
        case "route":
            return f"the master says {said.route}" if said.route else "no readable route"
    return f"the {role} answered"


def _describe_grade(said: Reply) -> str:
    """Return a grading reply's verdict, with its rulings on concerns and its first note."""
    parts = [describe_verdict(said)]
    if said.concerns:
        rulings = [f"concern {number} {ruling}" for number, ruling in sorted(said.concerns.items())]
        parts.append(list_some(rulings))
    if said.notes:
        label = "note" if len(said.notes) == 1 else f"first of {len(said.notes)} notes"
        parts.append(f"{label}: {one_line(said.notes[0])}")
    return "; ".join(parts)
