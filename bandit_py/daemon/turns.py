"""Runs a turn: a role gets a prompt through a harness, in a workspace."""

from collections.abc import Mapping
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.replies import read_reply
from bandit_py.core.results import Work
from bandit_py.core.serf import Serf
from bandit_py.crew.prompts import Briefing
from bandit_py.daemon import saving, skills
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment, fault_of
from bandit_py.daemon.calls import Call, place_call
from bandit_py.daemon.progress import Progress
from bandit_py.gate.bench import setup_fault
from bandit_py.harness.protocol import TurnResult
from bandit_py.system import commits
from bandit_py.system.preparation import SetupError, prepare
from bandit_py.system.workspace import Target, Workspace


def do_work(job: Assignment) -> e.StepEnded:
    site, card = job.site, job.card
    if unsaved := saving.unsaved_turn(site.pool, card):
        return saving.save_turn(job, *unsaved)
    start = works.up_to_date(job)
    if card.work is None or start.head != card.work.head:
        works.pin(job, start.head)
    lease = works.Lease(
        token=job.leash.token,
        branch=card.branch,
        message=f"Card {card.id}, round {job.started.round}: {card.spec.title}",
        work=start,
        tree=commits.trees(site.git, start.head)[0],
        repository=commits.shown(str(site.project.git_dir)),
    )
    with site.pool.lend("work") as workspace:
        _prepare(job, workspace, start)
        saving.begin_turn(workspace, lease)
        blobs = saving.PatientBlobs(site.project, site.secrets)
        turn_job = replace(job, site=replace(site, blobs=blobs))
        try:
            ended = ending(turn_job, *converse(turn_job, workspace, {"work": start}, may_edit=True))
        except Exception as error:
            # Whatever broke, the agent may have run, and the lease must not outlive the step.
            ended = job.event(e.StepFailed, fault=fault_of(error, job))
        lease = saving.end_turn(workspace, lease, ended, blobs)
        return saving.save_turn(job, workspace, lease)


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


def ending(job: Assignment, turn: e.Turn, result: TurnResult) -> e.TurnEnded:
    if result.fault:
        return job.event(e.StepFailed, fault=result.fault, turn=turn)
    said = read_reply(result.reply)
    call = skills.as_call(job, turn, said.skill, None) if said.skill else None
    return call or job.event(e.TurnFinished, turn=turn, said=said)
