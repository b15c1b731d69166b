"""The `gate` step: runs the checks on a card's work."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.events.results import GateResult, Work
from bandit_py.core.text import list_some, one_line
from bandit_py.gate.strength.standing_concerns import last_green_gate, with_standing_concerns
from bandit_py.steps import document_cards, examiner
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.card_checks import card_request, gate_finished, run_checks
from bandit_py.steps.context import StepContext
from bandit_py.system.git import conflicts

# Past this, it is likely the card's own work that fills the disk.
MAX_ROUNDS_GIVEN_BACK = 3
MAX_NOTE_CHARACTERS = 1000


def gate(context: StepContext, work: Work) -> e.StepEnded:
    """Check the work and return the result.

    If it fails after a turn that met a full disk, the actor gets that round back.
    """
    services = context.services
    card = context.card
    work = _work_to_gate(context, work)
    base = card_commits.base_with_given_files(services.git, services.blobs, card, work.base)
    if base != work.base:
        card_commits.pin(context, base)  # The grader's diff starts there.
    result = _judge(context, base, work)
    disk_rounds = [event for event in card.history(e.WorkRevised) if event.reason == "disk"]
    if result.cause and work.met_full_disk and len(disk_rounds) < MAX_ROUNDS_GIVEN_BACK:
        return context.event(e.WorkRevised, revised=card.attempt.work, reason="disk")
    return gate_finished(context, result.with_notes(*_notes_on(work)), work)


def _work_to_gate(context: StepContext, work: Work) -> Work:
    """Return the work to check, adjusted for a person's rebase or repair, and publish it."""
    if isinstance(context.card.dialogue.last_event, e.CardApproved):
        # What the person approved may be their own rebase of the work.
        work = card_branch.with_true_base(context.services.git, context.card, work)
    if context.card.backoff:
        # The user may have repaired the project with a commit.
        updated = card_commits.caught_up(context, work)
        if (updated.conflicts, updated.placeholders) == (work.conflicts, work.placeholders):
            work = updated
    return card_commits.publish(context, work)


def _judge(context: StepContext, base: str, work: Work) -> GateResult:
    """Return the gate's result for the work. An unresolved conflict fails it before any check."""
    services = context.services
    card = context.card
    if left := conflicts.unresolved(services.git, work):
        cause = f"the conflict in {list_some([each.path for each in left])} is not resolved"
        notes = tuple(one_line(each.text, MAX_NOTE_CHARACTERS) for each in left)
        return GateResult(base=base, commit=work.head, cause=cause, notes=notes)
    request = card_request(card, context.settings, services.blobs, base, work.head, landing=False)
    declared = bool(card.attempt.work_turn and card.attempt.work_turn.said.test_change)
    request = replace(
        request, conflicts=work.conflicts, waive_guard=request.waive_guard or declared
    )
    if card.spec.outputs:
        return document_cards.gate_outputs(
            context, request, partial(run_checks, context, work=work)
        )
    result = with_standing_concerns(run_checks(context, request, work), last_green_gate(card))
    return examiner.examine(context, request, result)


def _notes_on(work: Work) -> Iterator[str]:
    """Yield notes on what the checks cannot show: files left out, and a full disk."""
    yield from work.left_out
    if work.met_full_disk:
        yield "The disk was full when the actor's turn ended, so a file may be cut off."
