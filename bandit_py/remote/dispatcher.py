"""The daemon's side: chooses the steps that go to workers, and tidies the git remote after them."""

import threading
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.state import State
from bandit_py.remote.connection import TemporalConnection
from bandit_py.remote.queues import HIDDEN, kind_of
from bandit_py.remote.step_client import RemoteStepClient
from bandit_py.remote.step_packing import envelope_for
from bandit_py.remote.temporal_client import TemporalClient
from bandit_py.remote.transfer import MAX_ENVELOPE_BYTES, BundleStore
from bandit_py.steps.commit_hooks import installed_hooks
from bandit_py.steps.context import ProjectServices, StepContext
from bandit_py.system.process.runner import new_cancel_token

REFS = "refs/factory/workers"
SWEEP_SECONDS = 30
LAST_SWEEP_SECONDS = 20


class TemporalDispatcher:
    def __init__(self, server: TemporalConnection, services: ProjectServices) -> None:
        self._temporal, self._services, self._link = (
            server.temporal,
            services,
            TemporalClient(server),
        )
        # Projects may share a remote, and none may sweep another's refs.
        self._folder = f"{REFS}/{server.temporal.queue}-{services.pool.folder.name}"
        self._depot = BundleStore.at(services.git, server.temporal.git_remote)
        self._open: set[str] = set()
        self._tip: str | None = None
        self._parting, self._is_untidy = threading.Event(), False
        self._sweeper = threading.Thread(target=self._keep_tidy, name="sweeper", daemon=True)
        self._sweeper.start()

    def assign_queue(self, state: State, started: e.StepStarted) -> e.StepStarted:
        if started.step == "recheck" and installed_hooks(self._services.git, state.settings):
            return started
        placed = started.model_copy(update={"queue": kind_of(state, started, self._temporal)})
        if placed.queue and placed.queue.startswith(HIDDEN):
            envelope = envelope_for(self._services.blobs, state.cards[started.card], placed)
            return placed if len(envelope.sealed()) <= MAX_ENVELOPE_BYTES else started
        return placed

    def run(self, context: StepContext, is_resumed: bool) -> e.StepEnded | None:
        token = context.started.token
        self._open.add(token)
        # Git's processes get a token of their own, since a worker may be on this very machine.
        depot = BundleStore(replace(self._depot.remote, cancel_token=new_cancel_token()))
        place = f"{self._folder}/{token}"
        escort = RemoteStepClient(context, self._temporal, self._link, depot, self._parting, place)
        if not is_resumed:
            self._tip = escort.send()
        return escort.follow()

    def forget(self, token: str) -> None:
        self._open.discard(token)
        self._is_untidy = True

    def begin_shutdown(self) -> None:
        self._parting.set()

    def close(self) -> None:
        limit = threading.Timer(LAST_SWEEP_SECONDS, self._depot.remote.cancel_token.stop.set)
        limit.start()
        self._sweeper.join()
        self._sweep()
        limit.cancel()

    def _keep_tidy(self) -> None:
        while not self._parting.wait(SWEEP_SECONDS):
            self._sweep()

    def _sweep(self) -> None:
        """Late pushes go too. One ref stays, so that the history need not be sent again."""
        if not self._is_untidy:
            return
        self._is_untidy, base = False, f"{self._folder}/base"
        try:
            refs = self._depot.refs(self._folder)
            tokens = {ref: ref.rpartition("/")[2].partition("-")[0] for ref in refs if ref != base}
            if stale := [f":{ref}" for ref, token in tokens.items() if token not in self._open]:
                self._depot.push(*stale, *([f"{self._tip}:{base}"] if self._tip else ()))
        except (FactoryError, FaultError, OSError):
            self._is_untidy = True
