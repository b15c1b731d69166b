"""Runs a turn: a role gets a prompt through a harness, in a workspace."""

import os
from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.faults import Fault, FaultError
from bandit_py.core.profile import Profile
from bandit_py.core.replies import read_reply
from bandit_py.core.results import Work
from bandit_py.core.settings import Seat
from bandit_py.crew.prompts import Briefing
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment
from bandit_py.daemon.transcript import Transcript
from bandit_py.gate.bench import project_fault
from bandit_py.harness.connect import connect
from bandit_py.harness.hosts import keys_of
from bandit_py.harness.profiles import choose_profile, load_profiles
from bandit_py.harness.protocol import TurnRequest, TurnResult
from bandit_py.system import commits
from bandit_py.system.git import GitError
from bandit_py.system.preparation import SetupError, prepare, workspace_env
from bandit_py.system.workspace import Workspace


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
        turn, result = converse(job, workspace, {"work": start}, may_edit=True)
        try:
            work = works.keep_edits(workspace, lease)
        except (GitError, OSError) as error:
            message = f"Its edits could not be committed, and stay in {workspace.path} ({error})."
            return job.event(e.StepFailed, fault=Fault(kind="card", message=message), turn=turn)
    return ending(job, turn, result, work, edited=work.head != start.head)


def _prepare(job: Assignment, workspace: Workspace, start: Work) -> None:
    try:
        prepare(workspace, start.head, job.settings, job.sandbox, job.leash)
    except SetupError as error:
        if job.card.work is None:
            raise project_fault("The project's `setup` fails on the base", error.output) from None
        # The actor's own change may be the cause, and then it needs this turn to mend it.
        workspace.check_out(start.head)


def converse(
    job: Assignment,
    workspace: Workspace,
    facts: Mapping[str, object],
    env: Mapping[str, str] | None = None,
    may_edit: bool = False,
) -> tuple[e.Turn, TurnResult]:
    started, blobs = job.started, job.site.blobs
    assert started.role
    assert started.seat
    profile = _profile(job, started.seat)
    briefing = Briefing(job.card, job.settings, job.files, job.crew, blobs)
    serf = job.crew.get(started.role)
    request = TurnRequest(
        prompt=briefing.prompt(started, facts),
        workspace=workspace.path,
        scratch=workspace.scratch,
        may_edit=may_edit,
        model=profile.model_for(started.role, started.seat.model),
        env={
            **workspace_env(workspace),
            **(env or {}),
            "FACTORY_ROLE": started.role,
            "FACTORY_STEP": started.step,
            "FACTORY_CARD": str(started.card),
            "FACTORY_ROUND": str(started.round),
        },
        leash=job.leash,
        turn_seconds=(serf and serf.turn_seconds) or job.settings.turn_seconds,
        stall_seconds=job.settings.stall_seconds,
        web=("any" if job.settings.fetch_private else "public") if serf and serf.web else "none",
        confine=lambda command, state: job.sandbox.wrap(command, workspace, state=state),
    )
    transcript = Transcript(job, request.model)
    result = connect(profile, job.site.project.root).run(request, transcript.take)
    turn = e.Turn(
        role=started.role,
        seat=started.seat,
        round=started.round,
        occasion=started.occasion,
        chair=started.chair,
        usage=transcript.final_usage(result),
        model=result.model or request.model,
        prompt=blobs.put_text(request.prompt),
        transcript=blobs.put_text(text) if (text := transcript.text()) else None,
        reply=blobs.put_text(result.reply) if result.reply else None,
    )
    return turn, result


def _profile(job: Assignment, seat: Seat) -> Profile:
    try:
        # The second folder serves in the moment after a `git clean`.
        folders = job.site.project.harnesses, job.site.project.vault / "harnesses"
        profile = choose_profile(load_profiles(folders[not folders[0].is_dir()]), seat)
    except FactoryError as error:
        raise FaultError("launch", str(error)) from None
    job.site.secrets.learn(keys_of(profile, os.environ))
    return profile


def ending(
    job: Assignment,
    turn: e.Turn,
    result: TurnResult,
    work: Work | None = None,
    edited: bool = False,
) -> e.StepEnded:
    if (fault := result.fault) is None:
        return job.event(e.TurnFinished, turn=turn, said=read_reply(result.reply), work=work)
    if fault.kind == "launch" and edited:
        fault = Fault(kind="crash", message=fault.message)
    return job.event(e.StepFailed, fault=fault, turn=turn, work=work)
