"""Turns an assignment into a parcel and back, and likewise its result."""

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
    Brief,
    Envelope,
    StepBundle,
    as_events,
    as_lines,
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
    if not _is_hidden(started):
        return Envelope(started=started)
    contents = (blobs.get(name) for name in hidden_checks.hidden_blobs(card, started.step))
    found = tuple(content for content in contents if content is not None)
    return Envelope(started=started, events=as_lines(card.events), blobs=found)


def pack_order(context: StepContext, snapshot_seconds: float) -> tuple[str, str]:
    """The parcel's commit, and the target's tip in it."""
    git, blobs, card = context.services.git, context.services.blobs, context.card
    theirs = (
        pull_requests.their_tip(context)
        if context.settings.land == "pr" and card.attempt.work
        else None
    )
    brief = Brief(
        settings=context.settings.model_copy(update={"hooks": {}, "temporal": None}),
        files={
            p: b
            for p, b in context.files.items()
            if p not in (config_files.CONFIG, config_files.LOCAL_CONFIG)
        },
        crew=dict(context.crew),
        prerequisites=context.prerequisites,
        guidance=context.guidance,
        measures=context.measures,
        skills=dict(_skills(context)),
        tip=card_commits.newest_tip(context),
        theirs=None if own_stack(card, theirs) else theirs,
        branch_tip=git.tip(card.branch),
        snapshot_seconds=snapshot_seconds,
    )
    names = [
        *hidden_checks.open_blobs(card),
        *(brief.files.values() if context.started.role else ()),
    ]
    for version in (*brief.skills.values(), *(c.version for c in card.history(e.SkillCalled))):
        names += _skill_blobs(blobs, version)
    commits = [brief.tip, brief.branch_tip, *context.prerequisites]
    commits += (
        [brief.theirs, card.delivery.pull_request.commit if card.delivery.pull_request else None]
        if brief.theirs
        else []
    )
    commits += [card.attempt.work.base, card.attempt.work.head] if card.attempt.work else []
    commits += [card.attempt.gate.base] if card.attempt.gate else []
    commits += (
        [card.landing.stack.commit]
        if card.landing.stack and context.started.step == "recheck"
        else []
    )
    events = as_lines(hidden_checks.without_hidden_checks(card))
    parcel = StepBundle(events=events, blobs=tuple(filter(None, names)), brief=brief)
    return pack(git, blobs, parcel, commits), brief.tip


def unpack_context(
    services: ProjectServices,
    parcel: StepBundle,
    cancel_token: CancelToken,
    folder: Path,
    report: Callable[[e.StepEvent], None],
) -> StepContext:
    """`folder` is for the skills."""
    brief, (created, *later) = parcel.brief, as_events(parcel.events)
    card = new_card(created)
    for event in later:
        fold_card(card, event)
    assert brief
    assert card.step
    for name, version in brief.skills.items():
        skills.write_files(folder / name, skills.kept_files(services.blobs, version))
    return StepContext(
        services=services,
        started=card.step,
        card=card,
        settings=brief.settings,
        files=brief.files,
        crew=brief.crew,
        hidden_origins=(),
        prerequisites=brief.prerequisites,
        guidance=brief.guidance,
        measures=brief.measures,
        cancel_token=cancel_token,
        inbox=SimpleQueue(),
        report=report,
        skills=folder,
        tips=BranchTips(brief.tip, brief.theirs),
    )


def pack_answer(
    services: ProjectServices, order: Envelope, news: Sequence[e.StepEvent]
) -> Envelope:
    """The last of `news` ends the step. This machine's keys are unknown to the daemon's log."""
    news = [for_log(event, services.secrets) for event in news]
    ended, blobs = news[-1], services.blobs
    names = {*_BLOB.findall(ended.model_dump_json())}
    names.update(_skill_blobs(blobs, ended.version) if isinstance(ended, e.SkillCalled) else ())
    commits, shown = [], set[str]()
    if work := getattr(ended, "work", None):
        commits += [work.base, work.head]
    if isinstance(ended, e.GateFinished):
        gate = ended.result
        commits += [gate.base, gate.commit]
        shown = {run.output for run in gate.runs if run.owner != "hidden"}
        shown.update((gate.outputs or {}).values())
    answer = Envelope(started=order.started, place=order.place)
    parcel = StepBundle(events=as_lines(news), blobs=tuple(names))
    if _is_hidden(order.started):
        contents = (blobs.get(name) for name in names - shown)
        answer = _fitted(answer, news, [content for content in contents if content is not None])
        parcel = StepBundle(blobs=tuple(shown))
    return answer.model_copy(update={"commit": pack(services.git, blobs, parcel, commits)})


def failed(order: Envelope, fault: Fault) -> Envelope:
    """An answer that needs no git."""
    events = as_lines([step_event(e.StepFailed, order.started, fault=fault)])
    return Envelope(started=order.started, place=order.place, events=events)


def _fitted(answer: Envelope, news: Sequence[e.StepEvent], contents: list[bytes]) -> Envelope:
    """The longest outputs give way, since they decide nothing."""
    contents.sort(key=len)
    for kept in range(len(contents), -1, -1):
        update = {"events": as_lines(news), "blobs": tuple(contents[:kept])}
        if len((fitted := answer.model_copy(update=update)).sealed()) <= MAX_ENVELOPE_BYTES:
            return fitted
    message = f'Its result is over {MAX_ENVELOPE_BYTES:,} bytes. Set "hidden_checks": "local".'
    return failed(answer, Fault(kind="card", message=message))


def _is_hidden(started: e.StepStarted) -> bool:
    return bool(started.queue and started.queue.startswith(HIDDEN))


def _skills(context: StepContext) -> Iterator[tuple[str, str]]:
    for name, policy in context.crew.get(context.started.role or "", Serf()).policies.items():
        if policy != "never":
            with suppress(FactoryError, OSError):  # `factory skill` shows what is wrong with it.
                yield (
                    name,
                    skills.keep_version(
                        context.services.blobs, skills.read_files(context.skills / name)
                    ),
                )


def _skill_blobs(blobs: Blobs, version: str | None) -> list[str]:
    return [version, *_BLOB.findall(blobs.text(version))] if version else []
