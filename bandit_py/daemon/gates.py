"""Runs the gate for a card: on its work, or on its stack in the landing queue."""

from dataclasses import replace
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.results import GateResult, Work
from bandit_py.core.settings import Settings
from bandit_py.daemon import documents, exams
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


def gate(job: Assignment) -> e.StepEnded:
    site, card = job.site, job.card
    work = works.latest_work(site.git, card)
    if card.trouble and (mended := works.up_to_date(job)).conflicts == work.conflicts:
        # The user may have mended the project with a commit.
        work = mended
        site.git.run("update-ref", f"refs/heads/{card.branch}", work.head)
    base = works.ground(site.git, site.blobs, card, work.base)
    request = card_request(card, job.settings, site.blobs, base, work.head, landing=False)
    declared = bool(card.worked and card.worked.said.test_change)
    request = replace(
        request, conflicts=work.conflicts, waive_guard=request.waive_guard or declared
    )
    if card.spec.outputs:
        return _finished(job, documents.gate_outputs(job, request, partial(_run, job)), work)
    return _finished(job, exams.examine(job, request, _run(job, request)), work)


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
    return replace(
        request,
        target=spec.onto,
        allow=spec.allow,
        waive_guard=card.approved or card.is_plain_revert,
        may_be_empty=card.is_plain_revert or bool(spec.origin),
    )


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
    settings = job.site.blobs.put_text(job.settings.model_dump_json(exclude_defaults=True))
    return job.event(e.GateFinished, result=result, work=work, settings=settings)
