"""Turns that are no card's step. The command that wants one runs it, daemon or no daemon."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import psutil

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import MAX_ASKS
from bandit_py.core.config.settings import RunOptions, Seat
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.crew.prompts import PromptBuilder
from bandit_py.harness.profiles import choose_profile, installed_agents, load_profiles
from bandit_py.harness.protocol import Sink, Update
from bandit_py.steps.context import ProjectServices
from bandit_py.steps.turn.agent_call import AgentCall, call_agent
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import CancelToken, new_cancel_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import WorkspacePool, cache_folder
from bandit_py.system.workspace.refs import current_target

T = TypeVar("T")


@dataclass(frozen=True)
class Errand:
    """A request for one read-only turn of a role, outside any card's steps."""

    step: str  # FACTORY_STEP, and the name of its template.
    role: str
    facts: Mapping[str, object] = field(default_factory=dict)
    card: Card | None = None
    seat: Seat = field(default_factory=Seat)  # Laid over the role's own.
    commit: str | None = None  # What it gets to read; by default HEAD.
    asked: str | None = None  # The user's question, to keep in the log.
    cancel_token: CancelToken = field(default_factory=new_cancel_token)
    most_seconds: float | None = None  # A cap on the role's own `turn_seconds`.


def run_errand(store: Store, git: Git, errand: Errand, listen: Sink = lambda update: None) -> str:
    """Run the errand's turn and return the reply, or raise if there is none.

    The role reads a checkout that is thrown away, and is paid from the budgets.
    """
    token = errand.cancel_token.id
    turn = None
    spent = Usage()
    fault: Fault | None = Fault(kind="stopped", message="it was interrupted")

    def on_update(update: Update) -> None:
        """Note the latest usage, in case the turn is cut off, and pass the update on."""
        nonlocal spent
        if isinstance(update, Usage):
            spent = update
        listen(update)

    with store.locked():
        pass  # Catch up, so that the orphans are known.
    orphans = list(close_orphans(store))  # It waits for processes, so it runs outside the lock.
    with store.transaction() as transaction:
        state = transaction.state
        call = _agent_call(_services(store, git, token), state, errand)
        started = e.ErrandStarted(errand=errand.step, token=token, pid=os.getpid())
        transaction.append(*(end for end in orphans if end.token in state.errands), started)
    try:
        with call.services.pool.lend("read") as workspace:
            commit = errand.commit or git.resolve("HEAD") or commits.empty_commit(git)
            workspace.check_out(commit, target=current_target(git, commit))
            turn, result = call_agent(call, workspace, on_update)
        fault = result.fault
    except FaultError as error:
        fault = error.fault
    finally:
        disk.remove(_workspaces_folder(token))
        turn = turn or e.Turn(role=call.role, seat=call.seat, round=0, usage=spent)
        asked = store.blobs.put_text(errand.asked) if errand.asked else None
        about = errand.card.id if errand.card else None
        ended = e.ErrandEnded(
            errand=errand.step, token=token, turn=turn, fault=fault, asked=asked, about=about
        )
        with store.transaction() as transaction:
            transaction.append(ended)
    if fault:
        raise RefusedError(f"The {errand.role} gave no answer ({fault.kind}): {fault.message}")
    return store.secrets.redact(result.reply)


def ask_until_valid(
    store: Store, git: Git, errand: Errand, read: Callable[[str], T], asks: int = MAX_ASKS
) -> T:
    """Run the errand, and return its reply as parsed by `read`.

    A reply that `read` refuses goes back to the role with the cause, for `asks` tries in all.
    """
    for _ in range(asks):
        reply = run_errand(store, git, errand)
        try:
            return read(reply)
        except FactoryError as error:
            problem = str(error).removesuffix(" Fix it and try again.")
            errand = replace(errand, facts={**errand.facts, "problem": problem, "refused": reply})
    raise RefusedError(f"The {errand.role} gave no usable answer in {asks} tries: {problem}")


@contextmanager
def errand_services(store: Store, git: Git, token: str) -> Iterator[ProjectServices]:
    """Yield the project's services with temporary workspaces, apart from the daemon's."""
    try:
        yield _services(store, git, token)
    finally:
        disk.remove(_workspaces_folder(token))


def close_orphans(store: Store) -> Iterator[e.ErrandEnded]:
    """Kill the processes of each errand whose command has died, and yield the errand's end."""
    for errand in list(store.state.errands.values()):
        if not _is_owner_alive(errand):
            reaper.reap(errand.token)
            disk.remove(_workspaces_folder(errand.token))
            (store.project.live / errand.token).unlink(missing_ok=True)
            fault = Fault(kind="stopped", message="its command died")
            yield e.ErrandEnded(errand=errand.errand, token=errand.token, fault=fault)


def _is_owner_alive(errand: e.ErrandStarted) -> bool:
    """Tell whether the process that started the errand is still running."""
    try:
        owner = psutil.Process(errand.pid)
        # A younger process has only come by the same number. Start times are a second off at most.
        return owner.create_time() < errand.time + 2 and owner.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _workspaces_folder(token: str) -> Path:
    """Return the folder for the workspaces of the errand with this token."""
    return cache_folder() / "errands" / token


def _services(store: Store, git: Git, token: str) -> ProjectServices:
    """Return the project's services, with the workspace pool of one errand."""
    return ProjectServices(
        store.project,
        git,
        WorkspacePool(git, _workspaces_folder(token)),
        store.blobs,
        store.secrets,
    )


def _agent_call(services: ProjectServices, state: State, errand: Errand) -> AgentCall:
    """Choose the errand's agent and build its prompt. Raise if a budget is used up."""
    project = services.project
    role = errand.role
    require_known(role, state.crew, "role")
    if overrun := project_overrun(state, state.open_cards(), time.time()):
        raise RefusedError(overrun)
    profiles = load_profiles(project.harnesses)
    first = next(iter(installed_agents(profiles, project.root)), None)
    # The flags of a daemon that has stopped are forgotten.
    flags = state.run.seat if daemon_runs(project) else Seat()
    seat = state.seat(role, run=RunOptions(seat=flags, first_installed=first, visible=()))
    seat = seat.overridden_by(errand.seat)
    choose_profile(profiles, seat)  # It raises before the errand is recorded.
    guidance = tuple(state.guidance.values())
    prompts = PromptBuilder(
        errand.card, state.settings, state.files, state.crew, services.blobs, guidance
    )
    env = {"FACTORY_STEP": errand.step}
    if errand.card:
        env["FACTORY_CARD"] = str(errand.card.id)
        env["FACTORY_ROUND"] = str(max(errand.card.rounds, 1))
    serf = state.crew[role]
    if errand.most_seconds and (serf.turn_seconds or 0) > errand.most_seconds:
        serf = serf.with_turn_seconds(errand.most_seconds)
    return AgentCall(
        services=services,
        settings=state.settings,
        sandbox=choose_sandbox(services.git, state.settings, state.hidden_origins()),
        cancel_token=errand.cancel_token,
        role=role,
        serf=serf,
        seat=seat,
        prompt=prompts.prompt(errand.step, role, errand.facts),
        env=env,
        may_edit=False,
    )
