"""Runs a turn: a role gets a prompt through a harness, in a workspace."""

from collections.abc import Mapping
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.replies import read_reply
from bandit_py.core.config.serf import Serf
from bandit_py.core.events.results import Work
from bandit_py.crew.prompts import PromptBuilder
from bandit_py.gate.run.check_runner import setup_fault
from bandit_py.harness.protocol import TurnResult
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext, fault_of
from bandit_py.steps.turn import saving, skills
from bandit_py.steps.turn.agent_call import AgentCall, call_agent
from bandit_py.steps.turn.progress import ProgressReporter
from bandit_py.system.git import commits
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.workspace import Target, Workspace


def do_work(context: StepContext) -> e.StepEnded:
    services, card = context.services, context.card
    if unsaved := saving.unsaved_turn(services.pool, card):
        return saving.save_turn(context, *unsaved)
    start = card_commits.up_to_date(context)
    if card.attempt.work is None or start.head != card.attempt.work.head:
        card_commits.pin(context, start.head)
    lease = card_commits.Lease(
        token=context.cancel_token.token,
        branch=card.branch,
        message=f"Card {card.id}, round {context.started.round}: {card.spec.title}",
        work=start,
        tree=commits.trees(services.git, start.head)[0],
        repository=commits.printable_path(str(services.project.git_dir)),
    )
    with services.pool.lend("work") as workspace:
        _prepare(context, workspace, start)
        saving.begin_turn(workspace, lease)
        blobs = saving.PatientBlobs(services.project, services.secrets)
        turn_job = replace(context, services=replace(services, blobs=blobs))
        try:
            ended = turn_end_event(
                turn_job, *run_turn(turn_job, workspace, {"work": start}, may_edit=True)
            )
        except Exception as error:
            # Whatever broke, the agent may have run, and the lease must not outlive the step.
            ended = context.event(e.StepFailed, fault=fault_of(error, context))
        lease = saving.end_turn(workspace, lease, ended, blobs)
        return saving.save_turn(context, workspace, lease)


def _prepare(context: StepContext, workspace: Workspace, start: Work) -> None:
    progress = ProgressReporter(context)
    target = Target(context.card.spec.onto, start.base)
    try:
        prepare(
            workspace,
            start.head,
            context.settings,
            context.sandbox,
            context.cancel_token,
            progress.begin_setup,
            target=target,
        )
    except SetupError as error:
        if context.card.attempt.work is None:
            raise setup_fault(error.output) from None
        # The actor's own change may be the cause, and then it needs this turn to mend it.
        workspace.check_out(start.head, target=target)
    progress.end_setup()


def run_turn(
    context: StepContext,
    workspace: Workspace,
    facts: Mapping[str, object],
    env: Mapping[str, str] | None = None,
    may_edit: bool = False,
) -> tuple[e.Turn, TurnResult]:
    started = context.started
    assert started.role
    assert started.seat
    briefing = PromptBuilder(
        context.card,
        context.settings,
        context.files,
        context.crew,
        context.services.blobs,
        context.guidance,
    )
    facts = {**facts, **skills.briefing(context, started.role, workspace.scratch)}
    place = {"STEP": started.step, "CARD": started.card, "ROUND": started.round}
    call = AgentCall(
        services=context.services,
        settings=context.settings,
        sandbox=context.sandbox,
        cancel_token=context.cancel_token,
        role=started.role,
        serf=context.crew.get(started.role, Serf()),
        seat=started.seat,
        prompt=briefing.prompt(started.step, started.role, {**facts, "occasion": started.occasion}),
        env={**(env or {}), **{f"FACTORY_{name}": str(value) for name, value in place.items()}},
        may_edit=may_edit,
        inbox=context.inbox,
    )
    turn, result = call_agent(call, workspace, ProgressReporter(context).take)
    moment = {"round": started.round, "occasion": started.occasion, "chair": started.chair}
    return turn.model_copy(update=moment), result


def turn_end_event(context: StepContext, turn: e.Turn, result: TurnResult) -> e.TurnEnded:
    if result.fault:
        return context.event(e.StepFailed, fault=result.fault, turn=turn)
    said = read_reply(result.reply)
    call = skills.as_call(context, turn, said.skill, None) if said.skill else None
    return call or context.event(e.TurnFinished, turn=turn, said=said)
