"""Runs one pass of the refiner: from recurring failures and feedback to one event."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from threading import Event

from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.refiner_decisions import conflict
from bandit_py.core import events as e
from bandit_py.core.config.serf import read_serf
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.record import STORED
from bandit_py.core.refiner.describe import describe_edit
from bandit_py.core.refiner.edits import FileChange, FileVersion, RefinerEdit
from bandit_py.core.refiner.feedback import FEEDBACK
from bandit_py.core.refiner.trials import MAX_WAITING
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.crew.refiner import proposals
from bandit_py.crew.refiner.failure_cases import describe_failures
from bandit_py.crew.refiner.feedback_cases import describe_feedback
from bandit_py.crew.refiner.proposals import DraftEdit, ProposalContext, read_proposal
from bandit_py.daemon.errands import Errand, ask_until_valid
from bandit_py.daemon.jobs.refiner import record_refiner_events
from bandit_py.store.files import decode
from bandit_py.store.locks import sole_lock
from bandit_py.store.projections.refiner import all_edits, why_unsafe

MAX_ASKS = 2  # A drain waits for them.
MAX_RECALLED_EDITS = 10
MAX_NOTE_CHARACTERS = 600
BUSY = "The refiner is at work already. Wait for it to end."


def refine(
    factory: Factory,
    force: bool,
    dry_run: bool,
    eval_usd: float | None,
    say: Callable[[str], None],
    stop: Event,
) -> e.RefinerPassed | None:
    """Have the refiner propose edits, and return its pass. Return None if no failure recurs."""
    factory.require_human()
    with sole_lock(factory.project, "refine", BUSY):
        with factory.session() as state:
            _require_pass_allowed(state, force)
            signatures = state.refiner.recurring(force)
            if not signatures:
                return None
            # A copy, since `state` moves on.
            known = State.model_validate_json(state.model_dump_json(), context=STORED)
            errand, context = _prepare_errand(factory, state, signatures)
        budget_usd = _eval_budget(factory, eval_usd, known.settings.refine_eval_usd)
        read = partial(read_proposal, context=context)
        errand = replace(errand, cancel_token=replace(errand.cancel_token, stop=stop))
        try:
            drafts = ask_until_valid(factory.store, factory.git, errand, read, asks=MAX_ASKS)
            note = "" if drafts else "it proposes no edit"
            failed = False
        except FactoryError as error:
            if stop.is_set():
                raise  # No pass is recorded, so these failures still get one.
            drafts = []
            note = f"nothing was changed. {error}"
            failed = True
        numbered = enumerate(drafts, known.refiner.edit_count + 1)
        edits = [_as_edit(factory, known, number, draft) for number, draft in numbered]
        if edits and budget_usd and not dry_run:
            edits, note = _try_on_eval_set(factory, edits, drafts, budget_usd, say, stop)
        note = one_line(note, MAX_NOTE_CHARACTERS)
        passed = e.RefinerPassed(seen=known.seq, edits=tuple(edits), note=note, failed=failed)
        return passed if dry_run else _record_pass(factory, passed)


def _require_pass_allowed(state: State, force: bool) -> None:
    """Raise if the refiner is off, the budget is spent, or too many edits wait for a person."""
    if state.settings.refine == "off" and not force:
        raise RefusedError('config.json has "refine": "off". To get proposals anyway, add --force.')
    if overrun := project_overrun(state, state.open_cards(), time.time()):
        raise RefusedError(overrun)
    if len(state.refiner.waiting) >= MAX_WAITING:
        raise RefusedError(
            f"{len(state.refiner.waiting)} edits wait for you. Approve or reject them first; "
            "see `factory refine --history`."
        )


def _prepare_errand(
    factory: Factory, state: State, signatures: Mapping[str, Mapping[int, int]]
) -> tuple[Errand, ProposalContext]:
    """Return the refiner's errand, and the facts that its proposal is checked against."""
    blobs = factory.store.blobs
    refiner = state.refiner
    files = {n: blobs.get(blob) or b"" for n, blob in state.files.items() if n.startswith("serfs/")}
    barred = {name: why_unsafe(factory.project, state, name) for name in files}
    for trial in refiner.trials.values():
        barred |= {c.path: f"edit {trial.edit.id} to it is on trial" for c in trial.edit.changes}
    earlier = list(all_edits(factory.project).values())[-MAX_RECALLED_EDITS:]
    facts = {
        "failures": [
            (name, refiner.tally(name), describe_failures(state, blobs, events))
            for name, events in signatures.items()
            if name != FEEDBACK
        ],
        "feedback": describe_feedback(state, blobs, signatures.get(FEEDBACK, {})),
        "serfs": {name: serf for name, serf in sorted(state.crew.items()) if name != "refiner"},
        "texts": {name: content.decode("utf-8-sig", "replace") for name, content in files.items()},
        "barred": [f"{name}: {why}" for name, why in barred.items() if why],
        "earlier": [f"{describe_edit(x)}\n  for {x.signature}: {x.reason}" for x in earlier],
        "limits": proposals,
    }
    # A drain waits for it, so it gets no longer than a card's turn.
    errand = Errand("refine", "refiner", facts, most_seconds=state.settings.turn_seconds)
    return errand, ProposalContext(signatures, files, barred)


def _as_edit(factory: Factory, state: State, number: int, draft: DraftEdit) -> RefinerEdit:
    """Store a proposed edit's files, and return it as the log holds it."""
    changes = []
    for path, content in draft.files.items():
        is_serf_file = path.endswith("/serf.md")
        before = FileVersion(
            blob=state.files.get(path),
            serf=state.crew.get(path.split("/")[1]) if is_serf_file else None,
            is_own=path in state.edited_files,
        )
        serf = read_serf(decode(content, path), path) if is_serf_file else None
        after = FileVersion(blob=factory.store.blobs.put(content), serf=serf, is_own=True)
        changes.append(FileChange(path=path, before=before, after=after))
    return RefinerEdit(
        id=number,
        signature=draft.suggestion.signature,
        events=tuple(sorted(set(draft.suggestion.events))),
        reason=one_line(draft.suggestion.reason, proposals.MAX_LINE_CHARACTERS),
        changes=tuple(changes),
        status="waiting" if draft.needs_person else "on trial",
        why=draft.needs_person or "",
    )


def _eval_budget(factory: Factory, flag: float | None, setting: float | None) -> float | None:
    """Return what may be spent to try edits on the eval set, or None for no such trial."""
    if not (flag or setting):
        return None
    from bandit_py.actions.learn.evals.tasks import has_tasks

    if has_tasks(factory.project):
        return flag or setting
    if flag:
        raise FactoryError("--budget is for an eval set, and there is none. See: factory eval -h")
    return None


def _try_on_eval_set(
    factory: Factory,
    edits: list[RefinerEdit],
    drafts: list[DraftEdit],
    budget_usd: float,
    say: Callable[[str], None],
    stop: Event,
) -> tuple[list[RefinerEdit], str]:
    """Run the eval set with the edits. Return them, rejected if they do worse, and a note."""
    from bandit_py.actions.learn.evals.refiner_edit import compare_edit

    unfinished = [edit.with_status("waiting", "the eval did not finish") for edit in edits]
    files = {path: content for draft in drafts for path, content in draft.files.items()}
    try:
        comparison = compare_edit(factory, files, budget_usd, say, stop)
    except FactoryError as error:
        return unfinished, str(error)
    if comparison.is_worse:
        edits = [edit.with_status("rejected", "the eval set does worse with it") for edit in edits]
    elif not comparison.is_finished:
        edits = unfinished
    return edits, f"on the eval set: {comparison.summary}"


def _record_pass(factory: Factory, passed: e.RefinerPassed) -> e.RefinerPassed:
    """Record the pass and return it. It fails if a person edited one of its files meanwhile."""
    with factory.transaction() as transaction:
        state = transaction.state
        changes = [change for edit in passed.edits for change in edit.changes]
        if cause := conflict(factory, state, changes):
            note = f"nothing was changed, since {cause}"
            passed = e.RefinerPassed(seen=passed.seen, note=note, failed=True)
        elif (mode := state.settings.refine) != "auto":
            held = (
                x.with_status("waiting", f"`refine` is set to {mode}")
                if x.status == "on trial"
                else x
                for x in passed.edits
            )
            passed = passed.with_edits(held)
        record_refiner_events(transaction, passed)
    return passed
