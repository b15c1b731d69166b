"""The `work` and `strengthen` steps: the actor takes a turn, and its edits are committed."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.describe.commit_message import takes_actors_words
from bandit_py.core.events.results import Work
from bandit_py.gate.run.project_faults import setup_fault
from bandit_py.steps.branch import card_commits
from bandit_py.steps.branch.landed_first import landed_first
from bandit_py.steps.context import Assignee, StepContext, fault_of
from bandit_py.steps.turn import saving
from bandit_py.steps.turn.card_turn import run_turn, turn_end_event
from bandit_py.steps.turn.progress import ProgressReporter
from bandit_py.system.git import commits
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.workspace import Workspace


def work(context: StepContext, actor: Assignee) -> e.StepEnded:
    """Give the actor a turn on the card's up-to-date work, and commit what it leaves.

    If an earlier turn could not be stored, store that one instead of paying for another.
    """
    services = context.services
    card = context.card
    if unsaved := saving.unsaved_turn(services.pool, card):
        return saving.save_turn(context, *unsaved)
    start = card_commits.up_to_date(context)
    if card.attempt.work is None or start.head != card.attempt.work.head:
        card_commits.pin(context, start.head)
    lease = card_commits.Lease(
        token=context.cancel_token.id,
        branch=card.branch,
        message=f"Card {card.id}, round {context.started.round}: {card.spec.title}",
        work=start,
        tree=commits.trees(services.git, start.head)[0],
        repository=commits.printable_path(str(services.project.git_dir)),
    )
    facts = {"work": start, "has_changes": lease.tree != commits.trees(services.git, start.base)[0]}
    facts["landed_first"] = landed_first(context, start)
    if takes_actors_words(context.settings.commit_template):
        facts["recent_subjects"] = commits.recent_subjects(services.git, start.base)
    with services.pool.lend("work") as workspace:
        _prepare(context, workspace, start)
        saving.begin_turn(workspace, lease)
        blobs = saving.BufferingBlobs(services.project, services.secrets)
        turn_context = replace(context, services=replace(services, blobs=blobs))
        try:
            ended = turn_end_event(
                turn_context,
                *run_turn(turn_context, actor, workspace, facts, may_edit=True),
            )
        except Exception as error:
            # Whatever broke, the agent may have run, and the lease must not outlive the step.
            ended = context.event(e.StepFailed, fault=fault_of(error, context))
        lease = saving.end_turn(workspace, lease, ended, blobs)
        return saving.save_turn(context, workspace, lease, ended)


def _prepare(context: StepContext, workspace: Workspace, start: Work) -> None:
    """Check out the work and run the project's setup. Only a first turn fails if that does."""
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
        # The actor's own change may be the cause, and then it needs this turn to repair it.
        workspace.check_out(start.head, target=target)
    progress.end_setup()
