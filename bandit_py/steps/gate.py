"""Runs the gate for a card: on its work, or on its stack in the landing queue."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult, Work
from bandit_py.core.redaction import for_log, for_use
from bandit_py.core.text import list_some, one_line
from bandit_py.gate.empty_project import on_empty_base
from bandit_py.gate.gate import run_gate
from bandit_py.gate.ledger import hold_to_measures
from bandit_py.gate.request import GateRequest, project_request
from bandit_py.gate.run.check import Check
from bandit_py.steps import document_cards, examiner
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.check_runner import check_runner_for, read_hidden_blob
from bandit_py.steps.commit_hooks import run_hooks
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs
from bandit_py.system.git import conflicts

# Past this, it is likely the card's own work that fills the disk.
MAX_ROUNDS_GIVEN_BACK = 3
MAX_NOTE_CHARACTERS = 1000


def gate(context: StepContext) -> e.StepEnded:
    services, card = context.services, context.card
    work = _work_to_gate(context)
    base = card_commits.base_with_given_files(services.git, services.blobs, card, work.base)
    if base != work.base:
        card_commits.pin(context, base)  # The grader's diff starts there.
    result = _judge(context, base, work)
    disk_rounds = [event for event in card.history(e.WorkRevised) if event.reason == "disk"]
    if result.cause and work.met_full_disk and len(disk_rounds) < MAX_ROUNDS_GIVEN_BACK:
        return context.event(e.WorkRevised, revised=card.attempt.work, reason="disk")
    notes = (*result.notes, *_notes_on(work))
    return _finished(context, result.model_copy(update={"notes": notes}), work)


def _work_to_gate(context: StepContext) -> Work:
    work = context.card.attempt.work
    assert work
    if isinstance(context.card.dialogue.last_event, e.CardApproved):
        # What the person approved may be their own rebase of the work.
        work = card_branch.with_true_base(context.services.git, context.card, work)
    if context.card.backoff:
        # The user may have mended the project with a commit.
        mended = card_commits.caught_up(context, work)
        if (mended.conflicts, mended.placeholders) == (work.conflicts, work.placeholders):
            work = mended
    return card_commits.publish(context, work)


def _judge(context: StepContext, base: str, work: Work) -> GateResult:
    services, card = context.services, context.card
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
        return document_cards.gate_outputs(context, request, partial(_run, context))
    return examiner.examine(context, request, _run(context, request))


def _notes_on(work: Work) -> Iterator[str]:
    """Say what the checks cannot show of how the work came about."""
    yield from work.left_out
    if work.met_full_disk:
        yield "The disk was full when the actor's turn ended, so a file may be cut off."


def recheck(context: StepContext) -> e.StepEnded:
    card, stack = context.card, context.card.landing.stack
    assert stack
    base = card_commits.base_with_given_files(
        context.services.git, context.services.blobs, card, stack.parent
    )
    request = card_request(
        card, context.settings, context.services.blobs, base, stack.commit, landing=True
    )
    result = _run(context, replace(request, weigh=False, may_be_empty=True))
    if result.green:
        run_hooks(context, stack)
    return _finished(context, result)


def card_request(
    card: Card, settings: Settings, blobs: Blobs, base: str, commit: str, landing: bool
) -> GateRequest:
    spec, limit = card.spec, settings.check_seconds
    own = [Check("check", c, "user", limit, spec.repeat, reports=spec.reports) for c in spec.checks]
    offered = _offered(card) if card.attempt.work_turn else None
    drafted = [command for command in spec.model_checks if command not in spec.checks]
    own += [Check("model-written check", command, "actor", limit) for command in drafted]
    if offered and offered not in (*spec.checks, *drafted):
        own.append(Check("actor's check", offered, "actor", limit))
    for number, blob in enumerate(spec.holdouts, 1):
        command = read_hidden_blob(blobs, blob).decode()
        own.append(Check(f"hidden check {number}", command, "hidden", limit, spec.repeat))
    own += examiner.exam_checks(card, settings, blobs) if landing else ()
    request = project_request(settings, base, commit, own, landing)
    request = replace(
        request,
        target=spec.onto,
        allow=spec.allow,
        waive_guard=card.attempt.is_approved or card.is_plain_revert,
        may_be_empty=card.is_plain_revert or bool(spec.origin),
    )
    return for_use(request, blobs.secrets)


def _offered(card: Card) -> str | None:
    """The actor's check. That of good work which only came back from the queue still stands."""
    latest = standing = None
    for event in card.events:
        match event:
            case e.TurnFinished(step="work"):
                latest = event.said.verification_command or standing
            case e.CardReturned():
                standing = latest
            case e.CardRetried():
                standing = None
    return latest


def hidden_files(card: Card, blobs: Blobs) -> dict[str, bytes]:
    users = {file.path: read_hidden_blob(blobs, file.blob) for file in card.spec.holdout_files}
    return examiner.exam_files(card, blobs) | users


def _run(context: StepContext, request: GateRequest) -> GateResult:
    check_runner = check_runner_for(context, hidden_files(context.card, context.services.blobs))
    request = (
        on_empty_base(context.services.git, request) if context.card.spec.scaffolds else request
    )
    measures = () if context.card.spec.outputs else context.measures
    return hold_to_measures(check_runner, measures, request, run_gate(request, check_runner))


def _finished(context: StepContext, result: GateResult, work: Work | None = None) -> e.GateFinished:
    logged = for_log(context.settings, context.services.secrets).model_dump_json(
        exclude_defaults=True
    )
    settings = context.services.blobs.put(logged.encode(), durable=False)
    return context.event(e.GateFinished, result=result, work=work, settings=settings)
