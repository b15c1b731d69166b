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
from bandit_py.actions.learn.evals.clones import build_clone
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
from bandit_py.learning.evals.trial_result import Slot, Trial, judge
from bandit_py.store import backup_links
from bandit_py.store.log import Log
from bandit_py.store.paths import ProjectPaths
from bandit_py.system import disk
from bandit_py.system.process.runner import CancelToken, new_token
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace.environment import workspace_env
from bandit_py.system.workspace.pool import cache_folder, workspaces_folder
from bandit_py.system.workspace.preparation import SetupError
from bandit_py.system.workspace.workspace import Workspace

POLL_SECONDS = 0.5
MAX_APPROVALS = 10


class StoppedError(Exception):
    """The trial cannot go on for now, through no fault of the variant's."""


@dataclass
class EvalContext:
    """One stretch of a run."""

    factory: Factory
    run: EvalRun
    say: Callable[[str], None]
    stop: Event = field(default_factory=Event)


def run_trial(sitting: EvalContext, slot: Slot) -> Trial:
    factory, run = sitting.factory, sitting.run
    if (task := read_task(factory.project, slot.task)).shared_setup:
        _build_venv(sitting, Settings.read(run.plan.variants[slot.variant].config, slot.task))
    # The sandbox hides the cache. One path for all trials lets the gate keep its downloads.
    place = Workspace(factory.git, cache_folder() / "evals" / run.token)
    ready = place.folder / f"ready-{len(run.trials) + 1}"
    if not ready.exists():
        run.lost_usd, run.underway_usd = run.lost_usd + run.underway_usd, 0
        _clear(place, is_last=False)
        build_clone(factory, run.plan, slot, place.path)
        ready.touch()
    clone = factory_at(ProjectPaths(place.path, place.path / ".git"), factory.store.warn)
    pause_stop.stop(clone)  # One that was left by a `kill -9`.
    configure(clone, budget_usd=round(run.budget_usd - run.settled_usd, 9))
    clone.store.on_event = lambda event: _tell(sitting, event)
    for _ in range(MAX_APPROVALS):
        card = _drain(sitting, clone, place)
        if not (card.hold and card.hold.reason.endswith("waits for your word.")):
            break
        approve.approve(clone, card.id)
    if card.is_active and not card.backoff:
        raise StoppedError(_obstacle(clone, place))
    log = [event for event, _ in Log(clone.project.events).read_tail()]
    trial = _weigh(judge(slot, card, task.expect, log), card)
    _keep(clone, card, kept := run_folder(factory.project, run.number) / str(len(run.trials) + 1))
    backup_links.protect_tree(factory.project, kept)
    run.trials.append(trial)
    run.underway_usd = 0
    save_run(factory.project, run)
    _clear(place, is_last=not run.waiting)
    return trial


def _build_venv(sitting: EvalContext, settings: Settings) -> None:
    try:
        build_venv(sitting.factory.git, settings, CancelToken(new_token(), sitting.stop))
    except (FaultError, SetupError) as error:
        raise StoppedError("It was stopped." if sitting.stop.is_set() else str(error)) from None


def _clear(place: Workspace, is_last: bool) -> None:
    """Nothing that an agent could write reaches the next trial's agent."""
    packages = package_caches.project_folder(place.path)
    stale = [packages] if is_last else [p for p in packages.glob("*") if p.name != "gate"]
    for folder in (*stale, workspaces_folder(place.path), place.folder):
        disk.remove(folder)


def _drain(sitting: EvalContext, clone: Factory, place: Workspace) -> Card:
    # As in any workspace, imports from the user's checkout are led to the clone.
    env, argv = workspace_env(place), factory_argv("start", "--drain", ignore_pythonpath=True)
    with (place.folder / "output").open("wb") as output:
        daemon = subprocess.Popen(
            argv, cwd=place.path, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        while daemon.poll() is None and not sitting.stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                daemon.wait(POLL_SECONDS)
            _look(sitting, clone)
    finally:
        daemon.terminate()
        daemon.wait()
        card = _look(sitting, clone)
    if sitting.stop.is_set() and card.is_active:
        raise StoppedError("It was stopped.")
    return card


def _look(sitting: EvalContext, clone: Factory) -> Card:
    """What is being spent is saved as it is reported, so that no crash makes the budget larger."""
    with clone.store.locked() as state:
        card = state.card(1)
        spent = state.spent + card.running.progress.usage if card.running.progress else state.spent
    if (spent.cost_usd or 0) != sitting.run.underway_usd:
        sitting.run.underway_usd = spent.cost_usd or 0
        save_run(sitting.factory.project, sitting.run)
    return card


def _tell(sitting: EvalContext, event: e.Event) -> None:
    is_work = isinstance(event, e.StepEvent) and event.step == "work"
    if isinstance(event, e.GateFinished | e.StepFailed) or (
        is_work and isinstance(event, e.StepStarted)
    ):
        sitting.say(f"    {one_line(describe_event(event), 160)}")


def _obstacle(clone: Factory, place: Workspace) -> str:
    if project_overrun(clone.store.state, (), 0):
        return "The budget is spent."
    backoffs = [f"{name}: {it.fault.message}" for name, it in clone.store.state.backoffs.items()]
    said = (place.folder / "output").read_text(errors="replace").strip().split("\n")
    return " ".join(backoffs) or one_line(" ".join(said[-3:]), 600)


def _weigh(trial: Trial, card: Card) -> Trial:
    if card.backoff:
        cause = card.backoff.fault.message
    elif trial.slot.patch and not trial.was_graded:
        cause = f"It never reached the grader. {trial.reason}"
    else:
        return trial
    return trial.model_copy(update={"is_void": True, "solved": False, "reason": cause})


def _keep(clone: Factory, card: Card, folder: Path) -> None:
    """For a person who wants to know why. The profiles stay behind, since they may hold keys."""
    disk.remove(folder)
    shutil.copytree(clone.store.board.folder(card), folder)
    log = b"".join(path.read_bytes() for path in clone.store.log.files())
    (folder / "events.jsonl").write_bytes(log)
    if card.attempt.work:
        patch = clone.git.attempt(
            "diff-tree", "-p", card.attempt.work.base, card.attempt.work.head
        ).stdout
        (folder / "work.patch").write_bytes(clone.store.blobs.without_keys(patch))
