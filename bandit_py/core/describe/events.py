"""Events in plain words, for the daemon's output, the dossier and the folders."""

import time
from datetime import UTC, datetime

from bandit_py.core import events as e
from bandit_py.core.events.results import GateResult
from bandit_py.core.ledger.describe import describe_draw, describe_ledger_event
from bandit_py.core.refiner.describe import describe_refiner_event
from bandit_py.core.text import count, list_some, one_line
from bandit_py.core.usage import Usage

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


def describe_event(event: e.Event) -> str:
    match event:
        case e.CardCreated():
            return f"added: {one_line(event.spec.title)}"
        case e.CardMigrated():
            return (
                f"migrated, in {event.column}; it was {event.origin}, and its files are in earlier/"
            )
        case e.CardMirrored():
            landed = f", as commit {event.commit[:8]}" if event.commit else ""
            return f"card {event.twin} of the child factory: {event.column}{landed}"
        case e.ChildSpawned():
            return f"the factory in {event.path} is the child {event.name}"
        case e.ChildReported():
            return f"child {event.name}: {event.problem or f'${event.spent_usd:,.2f} spent'}"
        case e.CardEdited():
            return "edited by a person"
        case e.BranchChanged():
            return f"someone else uses the branch {event.previous}, so it takes {event.branch}"
        case e.CardRetried():
            return "retried by a person" + (f": {one_line(event.note)}" if event.note else "")
        case e.CardApproved():
            return "approved by a person"
        case e.CardCancelled():
            return "cancelled by a person"
        case e.CardHeld():
            return f"to review: {event.reason} Next: {event.command}"
        case e.PullRequestMerged():
            return f"its pull request was merged, as {event.commit[:8]}"
        case e.LandingResumed():
            return "your git operation has ended, so the landing goes on"
        case e.CommitLost():
            return f"its commit {event.commit[:8]} is no longer on its target"
        case e.CommitFound() if event.holder == event.commit:
            return f"its commit {event.commit[:8]} is back on its target"
        case e.CommitFound():
            return f"the change of its commit {event.commit[:8]} is in commit {event.holder[:8]}"
        case e.TargetChecked():
            return f"{event.branch} has moved to {event.tip[:8]}"
        case e.CardReturned() | e.PullRequestReturned():
            return f"back to the actor: {event.cause}"
        case e.CardRequeued():
            mission = f" ({event.mission})" if event.route == "specialist" and event.mission else ""
            return f"requeued by the master: {event.route}{mission}"
        case e.SpecialistCalled():
            return f"a specialist takes over: {event.mission or 'as the critic asked'}"
        case e.ExamStruck():
            return f"a person struck the examiner's {list_some(event.paths)}"
        case e.MessageSent():
            return f"a person, to the {event.role}: {one_line(event.text)}"
        case e.MessageAnswered():
            return f"the {event.role} answered in the chat"
        case e.GuidanceGiven():
            return f"standing guidance for the {event.role}: {one_line(event.text)}"
        case e.LedgerEvent():
            return describe_ledger_event(event)
        case e.RefinerEvent():
            return describe_refiner_event(event)
        case e.ErrandStarted():
            return f"{event.errand}: started"
        case e.ErrandEnded(fault=fault) if fault:
            return f"{event.errand}: {fault.kind} failure: {one_line(fault.message, 400)}"
        case e.ErrandEnded(turn=turn):
            return f"{event.errand}: finished" + (
                f" ({describe_spending(turn.usage)})" if turn else ""
            )
        case e.SkillAnswered(refusal=refusal):
            return f"the skill {event.name} is " + (f"refused: {refusal}" if refusal else "granted")
        case e.DocumentWritten():
            return f"{event.path} was {'written' if event.blob else 'removed'}"
        case e.DocumentApproved():
            return f"{event.path} was {'approved' if event.by == 'person' else 'taken unread'}"
        case e.Note():
            return f"noted: {event.text}"
        case e.StepEvent():
            return f"{event.step}: {_tell_step(event)}"
        case e.DaemonStarted():
            return f"daemon started (pid {event.pid})"
        case e.RunPaused():
            return describe_pause(event)
        case e.SettingsChanged():
            return "config.json read"
        case e.FileChanged():
            return f"{event.path} {'read' if event.blob else 'deleted'}"
        case e.LogRepaired():
            return f"a torn last line of the log was set aside in {event.file}"
    return event.type.replace(".", " ")


def _tell_step(event: e.StepEvent) -> str:
    match event:
        case e.StepStarted(seat=seat) if seat:
            return f"started, round {event.round}, {event.role} on {seat.label}" + (
                f", {describe_draw(event.draw)}" if event.draw else ""
            )
        case e.TurnProgressed():
            return f"{event.action} ({describe_spending(event.usage)})"
        case e.StepRelayed(waits=str(why)):
            return f"waiting: {one_line(why, 600)}"
        case e.StepRelayed(worker=worker):
            return f"on the worker {worker}" if worker else "queued for a worker"
        case e.MessageDelivered():
            return "the message was delivered to the running turn"
        case e.PermissionAnswered():
            return f"{'allowed' if event.allowed else 'refused'}: {event.action}"
        case e.TurnFinished():
            return f"{_tell_turn(event)} ({describe_spending(event.turn.usage)})"
        case e.SkillCalled(turn=turn):
            version = f" {event.version[:12]}" if event.version else ""
            return (
                f"the {turn.role} calls the skill {event.name}{version} "
                f"({describe_spending(turn.usage)})"
            )
        case e.GateFinished():
            return describe_gate(event.result)
        case e.CardStacked(stack=stack) if stack.conflicts:
            return f"conflict in {list_some(stack.conflicts)}"
        case e.CardStacked(stack=stack):
            return f"{stack.commit[:8]} on top of {stack.parent[:8]}"
        case e.ExamSet():
            kept = count(len(event.tests), "model-written test")
            return f"{kept} kept, red on the base; {event.dropped} dropped"
        case e.WorkRevised():
            return _REVISIONS[event.reason]
        case e.RevertMade():
            return "made"
        case e.CardLanded():
            return _tell_landing(event)
        case e.PullRequestPushed():
            return f"{event.commit[:8]} is in the pull request {event.url}"
        case e.LandingDeferred():
            return f"waiting for {event.operation} to end"
        case e.LandingMissed():
            return "something is in the way" if event.obstacle else "the target has moved on"
        case e.StepFailed(fault=fault) if fault.kind == "stopped":
            return fault.message + ("; its edits are kept" if event.work else "")
        case e.StepFailed(fault=fault):
            return f"{fault.kind} failure, no round spent: {one_line(fault.message, 400)}"
    return "started"


def _tell_landing(event: e.CardLanded) -> str:
    line = "done, with nothing to commit"
    if event.commit:
        line = f"done, as commit {event.commit[:8]}" + (" on its own branch" if event.stays else "")
    if event.left_behind:
        line += f"; the branch {event.left_behind} stays, since it holds a commit that did not land"
    return line


def _tell_turn(event: e.TurnFinished) -> str:
    said, role = event.said, event.turn.role
    match event.step:
        case "work":
            return (
                f"blocked: {said.blocked}" if said.blocked else f"round {event.turn.round} finished"
            )
        case "grade":
            who = f"reviewer {event.turn.chair + 1}, " if role == "reviewer" else ""
            sure = "" if said.confidence is None else f", confidence {said.confidence:g}"
            return who + (
                f"{said.sound_verdict}{sure}" if said.sound_verdict else "no readable verdict"
            )
        case "plan":
            return f"the {role} wrote a plan"
        case "consult" if role == "critic" and said.summon:
            return f"the critic calls for {said.summon}"
        case "consult" if role == "critic":
            when = _OCCASIONS[event.turn.occasion or "plan"]
            word = f"says {said.decision}" if said.decision else "gives no readable decision"
            return f"{when}the critic {word}"
        case "triage":
            return _TRIAGES.get(said.triage or "", "no readable answer, so taken as fixable")
        case "route":
            return f"the master says {said.route}" if said.route else "no readable route"
    return f"the {role} answered"


def describe_gate(result: GateResult) -> str:
    if result.cause:
        return f"red, {result.cause}"
    return f"green, evidence {result.evidence}" if result.evidence else "green"


def describe_pause(pause: e.RunPaused) -> str:
    return f"Paused: {pause.reason}. Go on with: factory resume"


def tell_deferral(deferral: e.LandingDeferred) -> str:
    return (
        f"It waits for {deferral.operation} to end. "
        "Finish or abort that, and a running daemon lands the card."
    )


def is_news(event: e.Event) -> bool:
    """A step gets its line when it ends; one that takes long is announced too."""
    is_quick_start = isinstance(event, e.StepStarted) and event.step != "work"
    is_plain_stack = isinstance(event, e.CardStacked) and not event.stack.conflicts
    is_routine = isinstance(event, e.TurnProgressed | e.TargetChecked)
    return not (is_quick_start or is_plain_stack or is_routine)


def format_clock(seconds: float) -> str:
    is_far_off = seconds > time.time() + 20 * 3600
    moment = datetime.fromtimestamp(seconds, UTC).astimezone()
    return moment.strftime("%a %d %b %H:%M" if is_far_off else "%H:%M:%S")


def format_dollars(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "cost unknown"
    amount = f"${usage.cost_usd:,.{2 if usage.cost_usd >= 0.1 else 4}f}"
    return f"about {amount}" if usage.estimated else amount


def describe_spending(usage: Usage) -> str:
    return (
        f"{count(usage.tokens, 'token')}, {format_dollars(usage)}"
        if usage.tokens
        else format_dollars(usage)
    )
