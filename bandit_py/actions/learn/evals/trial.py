"""Runs one trial: `factory start --drain` in its clone, which outlives a stop."""

import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from bandit_py.actions.everyday.init import configure
from bandit_py.actions.factory import Factory, factory_at
from bandit_py.actions.learn.evals.clones import build_clone, with_hidden_checks
from bandit_py.actions.learn.evals.saved_runs import EvalRun, run_folder, save_run
from bandit_py.actions.learn.evals.shared_venv import build_venv
from bandit_py.actions.learn.evals.tasks import read_task
from bandit_py.actions.steer import approve, pause_stop
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.events import describe_event
from bandit_py.core.events.faults import FaultError
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.self_command import factory_argv
from bandit_py.core.text import one_line
from bandit_py.learning.evals.trial_result import Slot, Trial, read_trial
from bandit_py.store import backup_links
from bandit_py.store.log import Log
from bandit_py.store.paths import ProjectPaths
from bandit_py.system import disk
from bandit_py.system.process.runner import CancelToken, new_token
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace.environment import without_temporal_key, workspace_env
from bandit_py.system.workspace.pool import cache_folder, workspaces_folder
from bandit_py.system.workspace.preparation import SetupError
from bandit_py.system.workspace.workspace import Workspace

POLL_SECONDS = 0.5
MAX_APPROVALS = 10


class StoppedError(Exception):
    """The trial cannot go on for now, through no fault of the variant's."""


@dataclass
class EvalContext:
    """What the trials of a run share while one command works through them."""

    factory: Factory
    run: EvalRun
    say: Callable[[str], None]
    stop: Event = field(default_factory=Event)


def run_trial(context: EvalContext, slot: Slot) -> Trial:
    """Run one trial in its clone, or go on with it, and save its result with the run."""
    factory = context.factory
    run = context.run
    task = read_task(factory.project, slot.task)
    if task.shared_setup:
        _build_venv(context, Settings.read(run.plan.variants[slot.variant].config, slot.task))
    # The sandbox hides the cache. One path for all trials lets the gate keep its downloads.
    workspace = Workspace(factory.git, cache_folder() / "evals" / run.token)
    ready = workspace.folder / f"ready-{len(run.trials) + 1}"
    if not ready.exists():
        run.lost_usd += run.underway_usd
        run.underway_usd = 0
        _delete_clone(workspace, is_last=False)
        build_clone(factory, run.plan, slot, workspace.path)
        ready.touch()
    clone = factory_at(ProjectPaths(workspace.path, workspace.path / ".git"), factory.store.warn)
    pause_stop.stop(clone)  # One that was left by a `kill -9`.
    configure(clone, budget_usd=round(run.budget_usd - run.settled_usd, 9))
    clone.store.on_event = lambda event: _print_progress(context, event)
    for _ in range(MAX_APPROVALS):
        card = _drain(context, clone, workspace)
        if not (card.hold and card.hold.code in ("plan_approval", "landing_approval")):
            break
        approve.approve(clone, card.id)
    if card.is_active and not card.backoff:
        raise StoppedError(_why_stuck(clone, workspace))
    log = [event for event, _ in Log(clone.project.events).read_tail()]
    trial = _void_if_unrun(read_trial(slot, card, task.expect, log, bool(task.holdouts)), card)
    if trial.solved and task.holdouts and run.plan.variants[slot.variant].checks_after_landing:
        trial = _after_hidden_checks(context, clone, workspace, trial)
    kept = run_folder(factory.project, run.number) / str(len(run.trials) + 1)
    _save_records(clone, card, kept)
    backup_links.protect_tree(factory.project, kept)
    run.trials.append(trial)
    run.underway_usd = 0
    save_run(factory.project, run)
    _delete_clone(workspace, is_last=not run.waiting)
    return trial


def _build_venv(context: EvalContext, settings: Settings) -> None:
    """Build the shared .venv, or raise StoppedError."""
    try:
        build_venv(context.factory.git, settings, CancelToken(new_token(), context.stop))
    except (FaultError, SetupError) as error:
        raise StoppedError("It was stopped." if context.stop.is_set() else str(error)) from None


def _delete_clone(workspace: Workspace, is_last: bool) -> None:
    """Delete a trial's clone and caches, so that nothing an agent wrote reaches the next trial."""
    packages = package_caches.project_folder(workspace.path)
    stale = [packages] if is_last else [p for p in packages.glob("*") if p.name != "gate"]
    for folder in (*stale, workspaces_folder(workspace.path), workspace.folder):
        disk.remove(folder)


def _drain(context: EvalContext, clone: Factory, workspace: Workspace) -> Card:
    """Run the clone's daemon until it has nothing to do, and return the card as it then stands."""
    argv = factory_argv("start", "--drain", ignore_pythonpath=True)
    with (workspace.folder / "output").open("wb") as output:
        daemon = subprocess.Popen(
            argv,
            cwd=workspace.path,
            env=_clone_env(context, workspace),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        while daemon.poll() is None and not context.stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                daemon.wait(POLL_SECONDS)
            _record_spending(context, clone)
    finally:
        daemon.terminate()
        daemon.wait()
        card = _record_spending(context, clone)
    if context.stop.is_set() and card.is_active:
        raise StoppedError("It was stopped.")
    return card


def _clone_env(context: EvalContext, workspace: Workspace) -> dict[str, str]:
    """Return the environment of a `factory` command in the clone."""
    # As in any workspace, imports from the user's checkout are led to the clone.
    env = workspace_env(workspace)
    # The clone's settings do not name the key, so it would pass it on to its agents.
    return without_temporal_key(env, context.factory.store.state.settings)


def _after_hidden_checks(
    context: EvalContext, clone: Factory, workspace: Workspace, trial: Trial
) -> Trial:
    """Give the landed card its hidden checks, and return the trial as `factory verify` finds it."""
    with clone.transaction(1) as transaction:
        spec = transaction.state.card(1).spec
        spec = with_hidden_checks(context.factory, clone, trial.slot.task, spec)
        transaction.append(e.CardEdited(card=1, spec=spec))
    verified = subprocess.run(
        factory_argv("verify", "1", "--json", ignore_pythonpath=True),
        cwd=workspace.path,
        env=_clone_env(context, workspace),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if context.stop.is_set():
        raise StoppedError("It was stopped.")
    if not verified.stdout:
        return trial.voided(f"Its hidden checks did not run. {one_line(verified.stderr, 600)}")
    return trial.failed("It landed, but fails its hidden checks.") if verified.returncode else trial


def _record_spending(context: EvalContext, clone: Factory) -> Card:
    """Save what the trial has spent so far, so that no crash forgets it, and return the card."""
    with clone.store.locked() as state:
        card = state.card(1)
        spent = state.spent
        if card.running.progress:
            spent += card.running.progress.usage
    if (spent.cost_usd or 0) != context.run.underway_usd:
        context.run.underway_usd = spent.cost_usd or 0
        save_run(context.factory.project, context.run)
    return card


def _print_progress(context: EvalContext, event: e.Event) -> None:
    """Print the event if it is the start of a round, a gate's result or a failure."""
    starts_work = isinstance(event, e.StepStarted) and event.step == "work"
    if starts_work or isinstance(event, e.GateFinished | e.StepFailed):
        context.say(f"    {one_line(describe_event(event), 160)}")


def _why_stuck(clone: Factory, workspace: Workspace) -> str:
    """Return why the clone's daemon ended with its card unfinished."""
    if project_overrun(clone.store.state, (), 0):
        return "The budget is spent."
    backoffs = [f"{name}: {it.fault.message}" for name, it in clone.store.state.backoffs.items()]
    said = (workspace.folder / "output").read_text(errors="replace").strip().split("\n")
    return " ".join(backoffs) or one_line(" ".join(said[-3:]), 600)


def _void_if_unrun(trial: Trial, card: Card) -> Trial:
    """Return the trial, marked as not counting if the project was broken or no grader saw it."""
    if card.backoff:
        cause = card.backoff.fault.message
    elif trial.slot.patch and not trial.was_graded:
        cause = f"It never reached the grader. {trial.reason}"
    else:
        return trial
    return trial.voided(cause)


def _save_records(clone: Factory, card: Card, folder: Path) -> None:
    """Copy the card's folder, the log and the patch to `folder`, but no profile with its keys."""
    disk.remove(folder)
    shutil.copytree(clone.store.board.folder(card), folder)
    log = b"".join(path.read_bytes() for path in clone.store.log.files())
    (folder / "events.jsonl").write_bytes(log)
    if work := card.attempt.work:
        patch = clone.git.attempt("diff-tree", "-p", work.base, work.head).stdout
        (folder / "work.patch").write_bytes(clone.store.blobs.without_keys(patch))
