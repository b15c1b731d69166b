"""Turns a step's context into a bundle and back, and likewise its result."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.config.serf import Serf
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import Fault
from bandit_py.core.pull_requests.rules import own_stack
from bandit_py.core.redaction import for_log
from bandit_py.remote import hidden_checks
from bandit_py.remote.queues import HIDDEN
from bandit_py.remote.transfer import (
    MAX_ENVELOPE_BYTES,
    Envelope,
    StepBundle,
    StepInputs,
    dump_events,
    load_events,
    pack,
)
from bandit_py.steps import pull_requests
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import BranchTips, ProjectServices, StepContext, step_event
from bandit_py.store import config_files, skills
from bandit_py.store.blobs import Blobs
from bandit_py.system.process.runner import CancelToken

_BLOB = re.compile(r"\b[0-9a-f]{64}\b")


def envelope_for(blobs: Blobs, card: Card, started: e.StepStarted) -> Envelope:
    """Return the envelope of a step's order. For a hidden step it holds the hidden checks."""
    if not _is_hidden(started):
        return Envelope(started=started)
    contents = (blobs.get(name) for name in hidden_checks.hidden_blobs(card, started.step))
    found = tuple(content for content in contents if content is not None)
    return Envelope(started=started, events=dump_events(card.events), blobs=found)


def pack_order(context: StepContext, snapshot_seconds: float) -> tuple[str, str]:
    """Write the bundle for a worker's step, and return its commit and the target's tip."""
    inputs = _step_inputs(context, snapshot_seconds)
    events = dump_events(hidden_checks.without_hidden_checks(context.card))
    bundle = StepBundle(events=events, blobs=_needed_blobs(context, inputs), brief=inputs)
    commits = _needed_commits(context, inputs)
    return pack(context.services.git, context.services.blobs, bundle, commits), inputs.tip


def _step_inputs(context: StepContext, snapshot_seconds: float) -> StepInputs:
    """Return what a worker needs of the context, without the config's files, hooks and server."""
    card = context.card
    theirs = None
    if context.settings.land == "pr" and card.attempt.work:
        theirs = pull_requests.their_tip(context)
    configs = (config_files.CONFIG, config_files.LOCAL_CONFIG)
    return StepInputs(
        settings=context.settings.without_hooks_and_temporal(),
        files={path: blob for path, blob in context.files.items() if path not in configs},
        crew=dict(context.crew),
        prerequisites=context.prerequisites,
        guidance=context.guidance,
        measures=context.measures,
        skills=dict(_skill_versions(context)),
        tip=card_commits.newest_tip(context),
        theirs=None if own_stack(card, theirs) else theirs,
        branch_tip=context.services.git.tip(card.branch),
        snapshot_seconds=snapshot_seconds,
        landed_cards=dict(context.landed_cards),
        lasting=tuple(check for check in context.lasting if not check.is_hidden),
    )


def _needed_blobs(context: StepContext, inputs: StepInputs) -> tuple[str, ...]:
    """Return the blobs that the step reads, apart from those of hidden checks."""
    names = list(hidden_checks.open_blobs(context.card))
    if context.started.role:
        names += inputs.files.values()
    called = (call.version for call in context.card.history(e.SkillCalled))
    for version in (*inputs.skills.values(), *called):
        names += _skill_blobs(context.services.blobs, version)
    return tuple(name for name in names if name)


def _needed_commits(context: StepContext, inputs: StepInputs) -> list[str | None]:
    """Return the commits that the step reads. None stands for one that does not exist."""
    card = context.card
    commits = [inputs.tip, inputs.branch_tip, *context.prerequisites]
    for earlier in context.started.built_on:
        commits += [earlier.base, earlier.head]
    if inputs.theirs:
        commits.append(inputs.theirs)
        if card.delivery.pull_request:
            commits.append(card.delivery.pull_request.commit)
    if card.attempt.work:
        commits += [card.attempt.work.base, card.attempt.work.head]
    if card.attempt.approval:
        commits += [card.attempt.approval.work.base, card.attempt.approval.work.head]
    if card.attempt.gate:
        commits.append(card.attempt.gate.base)
    for ended in card.attempts.ended.values():
        if ended.attempt.work:
            commits.append(ended.attempt.work.base)  # A later attempt starts there too.
        if ended.attempt.gate and context.started.step == "compare":
            commits += [ended.attempt.gate.base, ended.attempt.gate.commit]
    if card.landing.stack and context.started.step == "recheck":
        commits.append(card.landing.stack.commit)
    if batch := context.started.batch:
        commits += [batch.commit, batch.head_before(card.id)]
    return commits


def unpack_context(
    services: ProjectServices,
    started: e.StepStarted,
    bundle: StepBundle,
    inputs: StepInputs,
    cancel_token: CancelToken,
    folder: Path,
    report: Callable[[e.StepEvent], None],
) -> StepContext:
    """Rebuild a step's context on a worker, and write its skills into `folder`."""
    created, *later = load_events(bundle.events)
    card = new_card(created)
    for event in later:
        fold_card(card, event)
    for name, version in inputs.skills.items():
        skills.write_files(folder / name, skills.kept_files(services.blobs, version))
    return StepContext(
        services=services,
        started=started,
        card=card,
        settings=inputs.settings,
        files=inputs.files,
        crew=inputs.crew,
        hidden_origins=(),
        prerequisites=inputs.prerequisites,
        guidance=inputs.guidance,
        measures=inputs.measures,
        cancel_token=cancel_token,
        inbox=SimpleQueue(),
        report=report,
        skills=folder,
        tips=BranchTips(inputs.tip, inputs.theirs),
        lasting=inputs.lasting,
        landed_cards=inputs.landed_cards,
    )


def pack_answer(
    services: ProjectServices, order: Envelope, events: Sequence[e.StepEvent]
) -> Envelope:
    """Return the answer that carries the step's events, the last of which ends it.

    This machine's keys are taken out here, since the daemon's log does not know them.
    """
    events = [for_log(event, services.secrets) for event in events]
    ended = events[-1]
    blobs = services.blobs
    names = {*_BLOB.findall(ended.model_dump_json())}
    if isinstance(ended, e.SkillCalled):
        names.update(_skill_blobs(blobs, ended.version))
    commits = []
    shown: set[str] = set()
    if work := getattr(ended, "work", None):
        commits += [work.base, work.head]
    if isinstance(ended, e.GateFinished):
        gate = ended.result
        commits += [gate.base, gate.commit]
        shown = {run.output for run in gate.runs if run.owner != "hidden"}
        shown.update((gate.outputs or {}).values())
    answer = Envelope(started=order.started, place=order.place)
    bundle = StepBundle(events=dump_events(events), blobs=tuple(names))
    if _is_hidden(order.started):
        contents = (blobs.get(name) for name in names - shown)
        answer = _answer_that_fits(
            answer, events, [content for content in contents if content is not None]
        )
        bundle = StepBundle(blobs=tuple(shown))
    return answer.with_commit(pack(services.git, blobs, bundle, commits))


def failed_answer(order: Envelope, fault: Fault) -> Envelope:
    """Return an answer that reports `fault`, and needs no git remote."""
    events = dump_events([step_event(e.StepFailed, order.started, fault=fault)])
    return Envelope(started=order.started, place=order.place, events=events)


def _answer_that_fits(
    answer: Envelope, events: Sequence[e.StepEvent], contents: list[bytes]
) -> Envelope:
    """Return the answer with the events, and as many of `contents` as Temporal's limit allows.

    The longest outputs are left out first, since they decide nothing.
    """
    contents.sort(key=len)
    for kept in range(len(contents), -1, -1):
        fitted = Envelope(
            started=answer.started,
            place=answer.place,
            events=dump_events(events),
            blobs=tuple(contents[:kept]),
        )
        if len(fitted.to_payload()) <= MAX_ENVELOPE_BYTES:
            return fitted
    message = f'Its result is over {MAX_ENVELOPE_BYTES:,} bytes. Set "hidden_checks": "local".'
    return failed_answer(answer, Fault(kind="card", message=message))


def _is_hidden(started: e.StepStarted) -> bool:
    """Tell whether the step may only go to a worker that runs no actor."""
    return bool(started.queue and started.queue.startswith(HIDDEN))


def _skill_versions(context: StepContext) -> Iterator[tuple[str, str]]:
    """Store each skill that the step's role may call, and yield its name and version."""
    for name, policy in context.crew.get(context.started.role or "", Serf()).policies.items():
        if policy != "never":
            with suppress(FactoryError, OSError):  # `factory skill` shows what is wrong with it.
                files = skills.read_files(context.skills / name)
                yield name, skills.keep_version(context.services.blobs, files)


def _skill_blobs(blobs: Blobs, version: str | None) -> list[str]:
    """Return the blobs of one version of a skill: its list of files, and each file."""
    return [version, *_BLOB.findall(blobs.text(version))] if version else []
