"""Gathers a card's checks and runs them, for the `gate` and `recheck` steps."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.test_changes import is_accepted_by_reviewers, unexpected_edits
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult, Work
from bandit_py.core.redaction import for_log, for_use
from bandit_py.core.text import list_some
from bandit_py.gate.empty_project import adapt_to_empty_base
from bandit_py.gate.gate import run_gate
from bandit_py.gate.ledger import enforce_measures
from bandit_py.gate.request import GateRequest, project_request
from bandit_py.gate.run.check import Check
from bandit_py.steps import examiner
from bandit_py.steps.check_runner import check_runner_for, read_hidden_blob
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs
from bandit_py.system.git.change_versions import new_files


def card_request(
    card: Card, settings: Settings, blobs: Blobs, base: str, commit: str, landing: bool
) -> GateRequest:
    """Return the gate's request for `commit`: the project's checks and the card's own.

    With `landing`, it includes the examiner's tests and the checks that run only before a landing.
    """
    spec = card.spec
    limit = settings.check_seconds
    own = [Check("check", c, "user", limit, spec.repeat, reports=spec.reports) for c in spec.checks]
    offered = _actors_check(card) if card.attempt.work_turn else None
    drafted = [command for command in spec.model_checks if command not in spec.checks]
    own += [Check("model-written check", command, "actor", limit) for command in drafted]
    if offered and offered not in (*spec.checks, *drafted):
        own.append(Check("actor's check", offered, "actor", limit))
    for number, blob in enumerate(spec.holdouts, 1):
        command = read_hidden_blob(blobs, blob).decode()
        own.append(Check(f"hidden check {number}", command, "hidden", limit, spec.repeat))
    if landing:
        own += examiner.exam_checks(card, settings, blobs)
    request = project_request(settings, base, commit, own, landing)
    request = replace(
        request,
        target=spec.onto,
        allow=spec.allow,
        secrets=blobs.secrets,
        waive_guard=_may_need_edits(card),
        finds_concerns=not (spec.outputs or card.is_plain_revert),
        may_be_empty=card.is_plain_revert or bool(spec.origin),
    )
    return for_use(request, blobs.secrets)


def _may_need_edits(card: Card) -> bool:
    """Tell whether the green may depend on guarded edits, since some were accepted."""
    attempt = card.attempt
    if attempt.is_approved or card.is_plain_revert or is_accepted_by_reviewers(card):
        return True
    return bool(attempt.approval or attempt.kept_test_change)


def _actors_check(card: Card) -> str | None:
    """Return the check command that the actor offered in its latest turn, if any.

    The command of good work that only came back from the landing queue is carried over.
    """
    latest = None
    carried_over = None
    for event in card.events:
        match event:
            case e.TurnFinished(step="work"):
                latest = event.said.verification_command or carried_over
            case e.TurnFinished(step="strengthen"):
                latest = event.said.verification_command or latest
            case e.CardReturned():
                carried_over = latest
            case e.CardRetried(question=None):
                carried_over = None
    return latest


def hidden_files(card: Card, blobs: Blobs) -> dict[str, bytes]:
    """Return the files of the card's hidden checks by path: the examiner's and the user's."""
    users = {file.path: read_hidden_blob(blobs, file.blob) for file in card.spec.holdout_files}
    return examiner.exam_files(card, blobs) | users


def run_checks(context: StepContext, request: GateRequest, work: Work | None = None) -> GateResult:
    """Run the gate on `request`, then hold it against the ledger's measures and any approval.

    `work` is what the request was made from, if that is not the card's work as the log has it.
    """
    card = context.card
    spec = card.spec
    check_runner = check_runner_for(context, hidden_files(context.card, context.services.blobs))
    if spec.scaffolds:
        request = adapt_to_empty_base(context.services.git, request)
    measures = () if spec.outputs else context.measures
    result = enforce_measures(check_runner, measures, request, run_gate(request, check_runner))
    work = work or card.attempt.work
    if work and card.attempt.approval and not card.attempt.is_approved:
        new = new_files(context.services.git, card.attempt.approval.work, work)
        result = result.with_new_since_approval(new)
    is_landing = context.started.step == "recheck"
    if result.green and (edits := unexpected_edits(card, result, is_landing)):
        cause = f"the checks are green only with edits that nobody accepted: see {list_some(edits)}"
        return result.turned_red(cause, waivable=True, faked=True)
    return result


def gate_finished(
    context: StepContext, result: GateResult, work: Work | None = None
) -> e.GateFinished:
    """Build the event that ends a gate or a recheck, and store the settings that it ran under."""
    logged = for_log(context.settings, context.services.secrets).model_dump_json(
        exclude_defaults=True
    )
    settings = context.services.blobs.put(logged.encode(), durable=False)
    return context.event(e.GateFinished, result=result, work=work, settings=settings)
