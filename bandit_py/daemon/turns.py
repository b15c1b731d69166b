"""Runs a turn: a role gets a prompt through a harness, in a workspace."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.faults import Fault
from bandit_py.core.replies import read_reply
from bandit_py.core.results import Work
from bandit_py.core.serf import Serf
from bandit_py.core.usage import Usage
from bandit_py.crew.prompts import Briefing
from bandit_py.daemon import skills
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment, fault_of
from bandit_py.daemon.calls import Call, place_call
from bandit_py.daemon.progress import Progress
from bandit_py.gate.bench import setup_fault
from bandit_py.harness.protocol import TurnResult
from bandit_py.system import commits
from bandit_py.system.git import GitError
from bandit_py.system.preparation import SetupError, prepare
from bandit_py.system.workspace import Target, Workspace


def do_work(job: Assignment) -> e.StepEnded:
    site, card = job.site, job.card
    start = works.up_to_date(job)
    lease = works.Lease(
        token=job.leash.token,
        branch=card.branch,
        message=f"Card {card.id}, round {job.started.round}: {card.spec.title}",
        work=start,
        tree=commits.trees(site.git, start.head)[0],
    )
    with site.pool.lend("work") as workspace:
        _prepare(job, workspace, start)
        works.take_lease(workspace, lease)
        try:
            turn, result = converse(job, workspace, {"work": start}, may_edit=True)
        except Exception as error:
            # Whatever broke, the agent may have run, and the lease must not outlive the step.
            turn, result = None, TurnResult("", Usage(), fault_of(error))
        try:
            work = works.keep_edits(workspace, lease)
        except (GitError, OSError) as error:
            message = f"Its edits could not be committed, and stay in {workspace.path} ({error})."
            return job.event(e.StepFailed, fault=Fault(kind="card", message=message), turn=turn)
    return ending(job, turn, result, work, edited=work.head != start.head)


def _prepare(job: Assignment, workspace: Workspace, start: Work) -> None:
    progress = Progress(job)
    target = Target(job.card.spec.onto, start.base)
    try:
        prepare(
            workspace,
            start.head,
            job.settings,
            job.sandbox,
            job.leash,
            progress.begin_setup,
            target=target,
        )
    except SetupError as error:
        if job.card.work is None:
            raise setup_fault(error.output) from None
        # The actor's own change may be the cause, and then it needs this turn to mend it.
        workspace.check_out(start.head, target=target)
    progress.end_setup()


def converse(
    job: Assignment,
    workspace: Workspace,
    facts: Mapping[str, object],
    env: Mapping[str, str] | None = None,
    may_edit: bool = False,
) -> tuple[e.Turn, TurnResult]:
    started = job.started
    assert started.role
    assert started.seat
    briefing = Briefing(job.card, job.settings, job.files, job.crew, job.site.blobs, job.guidance)
    facts = {**facts, **skills.briefing(job, started.role, workspace.scratch)}
    place = {"STEP": started.step, "CARD": started.card, "ROUND": started.round}
    call = Call(
        site=job.site,
        settings=job.settings,
        sandbox=job.sandbox,
        leash=job.leash,
        role=started.role,
        serf=job.crew.get(started.role, Serf()),
        seat=started.seat,
        prompt=briefing.prompt(started.step, started.role, {**facts, "occasion": started.occasion}),
        env={**(env or {}), **{f"FACTORY_{name}": str(value) for name, value in place.items()}},
        may_edit=may_edit,
        inbox=job.inbox,
    )
    turn, result = place_call(call, workspace, Progress(job).take)
    moment = {"round": started.round, "occasion": started.occasion, "chair": started.chair}
    return turn.model_copy(update=moment), result


def ending(
    job: Assignment,
    turn: e.Turn | None,
    result: TurnResult,
    work: Work | None = None,
    edited: bool = False,
) -> e.StepEnded:
    if (fault := result.fault) is None:
        assert turn
        said = read_reply(result.reply)
        call = skills.as_call(job, turn, said.skill, work) if said.skill else None
        return call or job.event(e.TurnFinished, turn=turn, said=said, work=work)
    if fault.kind == "launch" and edited:
        fault = Fault(kind="crash", message=fault.message)
    return job.event(e.StepFailed, fault=fault, turn=turn, work=work)
