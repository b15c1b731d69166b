"""Runs the gate for a card: on its work, or on its stack in the landing queue."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.redaction import for_log, for_use
from bandit_py.core.results import GateResult, Work
from bandit_py.core.settings import Settings
from bandit_py.core.text import one_line, some
from bandit_py.daemon import card_branch, documents, exams
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment
from bandit_py.daemon.benches import bench_for, stored
from bandit_py.daemon.hooks import run_hooks
from bandit_py.gate.checks import Check
from bandit_py.gate.gate import run_gate
from bandit_py.gate.instruments import hold_to_measures
from bandit_py.gate.request import GateRequest, project_request
from bandit_py.gate.scaffolds import on_empty_base
from bandit_py.store.blobs import Blobs
from bandit_py.system import conflicts

# Past this, it is likely the card's own work that fills the disk.
MAX_ROUNDS_GIVEN_BACK = 3
MAX_NOTE_CHARACTERS = 1000


def gate(job: Assignment) -> e.StepEnded:
    site, card = job.site, job.card
    work = _work_to_gate(job)
    base = works.ground(site.git, site.blobs, card, work.base)
    if base != work.base:
        works.pin(job, base)  # The grader's diff starts there.
    result = _judge(job, base, work)
    disk_rounds = [event for event in card.history(e.WorkRevised) if event.reason == "disk"]
    if result.cause and work.met_full_disk and len(disk_rounds) < MAX_ROUNDS_GIVEN_BACK:
        return job.event(e.WorkRevised, revised=card.work, reason="disk")
    notes = (*result.notes, *_notes_on(work))
    return _finished(job, result.model_copy(update={"notes": notes}), work)


def _work_to_gate(job: Assignment) -> Work:
    work = job.card.work
    assert work
    if isinstance(job.card.last, e.CardApproved):
        # What the person approved may be their own rebase of the work.
        work = card_branch.with_true_base(job.site.git, job.card, work)
    if job.card.trouble:
        # The user may have mended the project with a commit.
        mended = works.caught_up(job, work)
        if (mended.conflicts, mended.placeholders) == (work.conflicts, work.placeholders):
            work = mended
    return works.publish(job, work)


def _judge(job: Assignment, base: str, work: Work) -> GateResult:
    site, card = job.site, job.card
    if left := conflicts.unresolved(site.git, work):
        cause = f"the conflict in {some([each.path for each in left])} is not resolved"
        notes = tuple(one_line(each.text, MAX_NOTE_CHARACTERS) for each in left)
        return GateResult(base=base, commit=work.head, cause=cause, notes=notes)
    request = card_request(card, job.settings, site.blobs, base, work.head, landing=False)
    declared = bool(card.worked and card.worked.said.test_change)
    request = replace(
        request, conflicts=work.conflicts, waive_guard=request.waive_guard or declared
    )
    if card.spec.outputs:
        return documents.gate_outputs(job, request, partial(_run, job))
    return exams.examine(job, request, _run(job, request))


def _notes_on(work: Work) -> Iterator[str]:
    """Say what the checks cannot show of how the work came about."""
    yield from work.left_out
    if work.met_full_disk:
        yield "The disk was full when the actor's turn ended, so a file may be cut off."


def recheck(job: Assignment) -> e.StepEnded:
    card, stack = job.card, job.card.stack
    assert stack
    base = works.ground(job.site.git, job.site.blobs, card, stack.parent)
    request = card_request(card, job.settings, job.site.blobs, base, stack.commit, landing=True)
    result = _run(job, replace(request, weigh=False, may_be_empty=True))
    if result.green:
        run_hooks(job, stack)
    return _finished(job, result)


def card_request(
    card: Card, settings: Settings, blobs: Blobs, base: str, commit: str, landing: bool
) -> GateRequest:
    spec, limit = card.spec, settings.check_seconds
    own = [Check("check", c, "user", limit, spec.repeat, reports=spec.reports) for c in spec.checks]
    offered = _offered(card) if card.worked else None
    drafted = [command for command in spec.model_checks if command not in spec.checks]
    own += [Check("model-written check", command, "actor", limit) for command in drafted]
    if offered and offered not in (*spec.checks, *drafted):
        own.append(Check("actor's check", offered, "actor", limit))
    for number, blob in enumerate(spec.holdouts, 1):
        command = stored(blobs, blob).decode()
        own.append(Check(f"hidden check {number}", command, "hidden", limit, spec.repeat))
    own += exams.exam_checks(card, settings, blobs) if landing else ()
    request = project_request(settings, base, commit, own, landing)
    request = replace(
        request,
        target=spec.onto,
        allow=spec.allow,
        waive_guard=card.approved or card.is_plain_revert,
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
    users = {file.path: stored(blobs, file.blob) for file in card.spec.holdout_files}
    return exams.exam_files(card, blobs) | users


def _run(job: Assignment, request: GateRequest) -> GateResult:
    bench = bench_for(job, hidden_files(job.card, job.site.blobs))
    request = on_empty_base(job.site.git, request) if job.card.spec.scaffolds else request
    measures = () if job.card.spec.outputs else job.measures
    return hold_to_measures(bench, measures, request, run_gate(request, bench))


def _finished(job: Assignment, result: GateResult, work: Work | None = None) -> e.GateFinished:
    logged = for_log(job.settings, job.site.secrets).model_dump_json(exclude_defaults=True)
    settings = job.site.blobs.put(logged.encode(), durable=False)
    return job.event(e.GateFinished, result=result, work=work, settings=settings)
