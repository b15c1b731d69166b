"""The daemon's side: chooses the steps that go to workers, and deletes their refs afterwards."""

import threading
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.state import State
from bandit_py.remote.queues import HIDDEN, kind_of
from bandit_py.remote.step_client import ABANDONED_REFS, RemoteStepClient
from bandit_py.remote.step_packing import envelope_for
from bandit_py.remote.temporal_client import TemporalClient
from bandit_py.remote.transfer import MAX_ENVELOPE_BYTES, BundleStore
from bandit_py.steps.commit_hooks import installed_hooks
from bandit_py.steps.context import ProjectServices, StepContext
from bandit_py.system.process.runner import new_cancel_token

REFS = "refs/factory/workers"
CLEANUP_SECONDS = 30
LAST_CLEANUP_SECONDS = 20


class TemporalDispatcher:
    """Runs the daemon's steps on workers, through Temporal and a shared git remote."""

    def __init__(
        self, temporal: Temporal, client: TemporalClient, services: ProjectServices
    ) -> None:
        self._temporal = temporal
        self._services = services
        self._client = client
        # Projects may share a remote, and none may delete another's refs.
        self._folder = f"{REFS}/{temporal.queue}-{services.pool.folder.name}"
        self._bundles = BundleStore.at(services.git, temporal.git_remote)
        self._open_tokens: set[str] = set()
        self._tip: str | None = None
        self._shutting_down = threading.Event()
        self._needs_cleanup = False
        self._cleaner = threading.Thread(
            target=self._clean_up_regularly, name="cleaner", daemon=True
        )
        self._cleaner.start()

    def assign_queue(self, state: State, started: e.StepStarted) -> e.StepStarted:
        """Return `started` with its `queue` set, unless the step has to run in the daemon."""
        if started.step == "recheck" and installed_hooks(self._services.git, state.settings):
            return started
        placed = started.with_queue(kind_of(state, started, self._temporal))
        if placed.queue and placed.queue.startswith(HIDDEN):
            envelope = envelope_for(self._services.blobs, state.cards[started.card], placed)
            return placed if len(envelope.to_payload()) <= MAX_ENVELOPE_BYTES else started
        return placed

    def run(self, context: StepContext, is_resumed: bool) -> e.StepEnded | None:
        """Send the step unless it is resumed, and wait for its last event.

        Return None if the daemon ends first.
        """
        token = context.started.token
        self._open_tokens.add(token)
        # Git's processes get a token of their own, since a worker may be on this very machine.
        bundles = BundleStore(replace(self._bundles.remote, cancel_token=new_cancel_token()))
        place = f"{self._folder}/{token}"
        step = RemoteStepClient(
            context, self._temporal, self._client, bundles, self._shutting_down, place
        )
        if not is_resumed:
            self._tip = step.send()
        return step.follow()

    def forget(self, token: str) -> None:
        """Mark the refs of an ended step for deletion."""
        self._open_tokens.discard(token)
        self._needs_cleanup = True

    def begin_shutdown(self) -> None:
        """Make every call of `run` return soon, since the daemon is ending."""
        self._shutting_down.set()

    def close(self) -> None:
        """Delete the stale refs one last time, within a time limit."""
        limit = threading.Timer(LAST_CLEANUP_SECONDS, self._bundles.remote.cancel_token.stop.set)
        limit.start()
        self._cleaner.join()
        self._delete_stale_refs()
        limit.cancel()

    def _clean_up_regularly(self) -> None:
        """Delete stale refs every `CLEANUP_SECONDS`, until the daemon ends."""
        while not self._shutting_down.wait(CLEANUP_SECONDS):
            self._delete_stale_refs()

    def _delete_stale_refs(self) -> None:
        """Delete the refs of ended steps from the git remote, also those that were pushed late.

        One ref stays, so that the history need not be sent again. So does the work of an abandoned
        step, but not its order, which no worker is to begin any more.
        """
        if not self._needs_cleanup:
            return
        self._needs_cleanup = False
        base = f"{self._folder}/base"
        try:
            refs = self._bundles.refs(self._folder)
            tokens = {ref: ref.rpartition("/")[2].partition("-")[0] for ref in refs if ref != base}
            ended = [ref for ref in tokens if tokens[ref] not in self._open_tokens]
            abandoned = self._services.git.run(
                "for-each-ref", "--format=%(refname:lstrip=-1)", ABANDONED_REFS
            ).split()
            refspecs = [
                f":{ref}" for ref in ended if ref.endswith("-order") or tokens[ref] not in abandoned
            ]
            if refspecs:
                if self._tip:
                    refspecs.append(f"{self._tip}:{base}")
                self._bundles.push(*refspecs)
        except (FactoryError, FaultError, OSError):
            self._needs_cleanup = True
