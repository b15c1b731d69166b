"""Runs a card's turn: a role gets a prompt through a harness, in a workspace."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.replies import read_reply, read_work_reply
from bandit_py.core.config.serf import Serf
from bandit_py.crew.prompts import PromptBuilder
from bandit_py.gate.leaks.changes import find_leaks
from bandit_py.gate.leaks.copied_files import copied_secrets
from bandit_py.harness.protocol import TurnResult
from bandit_py.steps.context import Assignee, StepContext
from bandit_py.steps.turn import skills
from bandit_py.steps.turn.agent_call import AgentCall, call_agent
from bandit_py.steps.turn.progress import ProgressReporter
from bandit_py.system.workspace.workspace import Workspace


def run_turn(
    context: StepContext,
    assignee: Assignee,
    workspace: Workspace,
    facts: Mapping[str, object],
    env: Mapping[str, str] | None = None,
    may_edit: bool = False,
) -> tuple[e.Turn, TurnResult]:
    """Prompt the agent with the step's template, filled from `facts`, and wait for its reply.

    Return the turn's record for the log, and the harness's result.
    """
    started = context.started
    prompts = PromptBuilder(
        context.card,
        context.settings,
        context.files,
        context.crew,
        context.services.blobs,
        context.guidance,
    )
    facts = {**facts, **skills.prompt_facts(context, assignee.role, workspace.scratch)}
    _hide_secrets_of_work(context)
    if "diff" in facts:
        facts["diff"] = context.services.secrets.redact(str(facts["diff"]))
    step_env = {
        "FACTORY_STEP": started.step,
        "FACTORY_CARD": str(started.card),
        "FACTORY_ROUND": str(started.round),
        "FACTORY_ATTEMPT": str(context.card.attempts.number),
    }
    call = AgentCall(
        services=context.services,
        settings=context.settings,
        sandbox=context.sandbox,
        cancel_token=context.cancel_token,
        role=assignee.role,
        serf=context.crew.get(assignee.role, Serf()),
        seat=assignee.seat,
        prompt=prompts.prompt(started.step, assignee.role, {**facts, "occasion": started.occasion}),
        env={**(env or {}), **step_env},
        may_edit=may_edit,
        inbox=context.inbox,
        # Work that the checks do not prove rests on the grader's judgement.
        may_be_cheap=started.step != "grade" or context.card.evidence == "proven",
    )
    turn, result = call_agent(call, workspace, ProgressReporter(context).on_update)
    return turn.placed_at(started.round, started.occasion, started.chair), result


def _hide_secrets_of_work(context: StepContext) -> None:
    """Have the secrets in the card's work redacted, unless a green gate says that there are none.

    The gate that found them may have run in another process.
    """
    git = context.services.git
    card = context.card
    work = card.attempt.work
    if work and not (card.attempt.gate and card.attempt.gate.green):
        copied = copied_secrets(git, context.settings.copy_files)
        allow = (*card.spec.allow, *context.settings.allow)
        find_leaks(git, work.base, work.head, copied, allow).hide_in(context.services.secrets)


def turn_end_event(context: StepContext, turn: e.Turn, result: TurnResult) -> e.TurnEnded:
    """Return the event that ends a turn: a failure, a call for a skill, or a finished turn."""
    if result.fault:
        return context.event(e.StepFailed, fault=result.fault, turn=turn)
    is_work = context.started.step in ("work", "strengthen")
    said = read_work_reply(result.reply) if is_work else read_reply(result.reply)
    if said.skill:
        call = skills.as_call(context, turn, said.skill)
        if call:
            return call
    return context.event(e.TurnFinished, turn=turn, said=said)
