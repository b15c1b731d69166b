"""Sees one step to a worker and back, on the step's thread in the daemon."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.core.events.results import Work
from bandit_py.core.usage import Usage
from bandit_py.remote import step_packing
from bandit_py.remote.queues import why_untaken
from bandit_py.remote.temporal_client import ServerError, TemporalClient
from bandit_py.remote.transfer import (
    BundleStore,
    Envelope,
    Heartbeat,
    RefGoneError,
    as_events,
    unpack,
)
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext
from bandit_py.system.git.remote import RemoteError
from bandit_py.system.process.runner import CancelToken

PAUSES_SECONDS = (1, 1, 2, 4, 8, 15)  # The last is repeated.
MAX_UNTAKEN_SECONDS = 3600
ROLL_CALL_SECONDS = 3
PARTING_SECONDS = 15  # How long a daemon that is ending waits for a worker to stop.

T = TypeVar("T")


class _PartedError(Exception):
    """The daemon ends, and leaves the step open for the next one."""


class RemoteStepClient:
    def __init__(
        self,
        context: StepContext,
        temporal: Temporal,
        link: TemporalClient,
        depot: BundleStore,
        parting: threading.Event,
        place: str,
    ) -> None:
        self._context, self._temporal, self._link, self._depot = context, temporal, link, depot
        self._parting, self._parts_at, self._place = parting, float("inf"), place
        self._began = self._called_roll = time.monotonic()
        # After a restart, the card holds what was told before.
        token, relayed = context.started.token, context.card.running.relayed
        self._worker, self._waits = (relayed.worker, relayed.waits) if relayed else (None, None)
        self._permissions = sum(
            p.token == token for p in context.card.history(e.PermissionAnswered)
        )
        self._progress, self._length = context.card.running.progress, 0
        self._live = context.services.project.live / token

    def send(self) -> str:
        """Returns the target's tip, which is on the remote now."""
        context, remote, place = self._context, self._depot.remote, self._place
        commit, tip = step_packing.pack_order(context, self._temporal.snapshot_seconds)
        order = step_packing.envelope_for(context.services.blobs, context.card, context.started)
        order = order.model_copy(update={"place": place, "commit": commit})
        depot = BundleStore(
            replace(
                remote,
                cancel_token=CancelToken(remote.cancel_token.token, context.cancel_token.stop),
            )
        )
        self._insist(lambda: depot.push(f"{commit}:{place}-order"), self._give_up_unsent)
        self._insist(lambda: self._link.start(order), self._give_up_unsent)
        self._called_roll = time.monotonic()
        return tip

    def follow(self) -> e.StepEnded | None:
        self._live.unlink(missing_ok=True)
        try:
            while not (outcome := self._insist(self._look, self._leave_if_parted)):
                self._leave_if_parted()
            return self._take(outcome) if isinstance(outcome, Envelope) else self._lose(outcome)
        except _PartedError:
            return None
        finally:
            self._live.unlink(missing_ok=True)

    def _look(self) -> Envelope | Fault | None:
        started, is_stopped = self._context.started, self._context.cancel_token.stop.is_set()
        if is_stopped:
            self._link.cancel(started.token)
        standing = self._link.look(started)
        if standing.beat:
            self._hear(standing.beat)
        elif not (standing.is_taken or standing.outcome) and self._is_roll_due():
            self._tell(why := why_untaken(str(started.queue), self._link.badges()))
            if why and time.monotonic() - self._began > MAX_UNTAKEN_SECONDS:
                self._link.cancel(started.token)
                raise FaultError("project", why)
        return standing.outcome

    def _is_roll_due(self) -> bool:
        if is_due := time.monotonic() - self._called_roll > ROLL_CALL_SECONDS:
            self._called_roll = time.monotonic()
        return is_due

    def _hear(self, beat: Heartbeat) -> None:
        self._tell(beat.problem, beat.worker)
        self._report([*beat.permissions, *filter(None, [beat.progress])])
        fresh, self._length = beat.length - self._length, beat.length
        if fresh:
            with suppress(OSError):
                self._live.parent.mkdir(exist_ok=True)
                with self._live.open("ab" if fresh > 0 else "wb") as file:
                    file.write((beat.tail[-fresh:] if fresh > 0 else beat.tail).encode())

    def _report(self, news: list[e.StepEvent]) -> None:
        permissions = [event for event in news if isinstance(event, e.PermissionAnswered)]
        for permission in permissions[self._permissions :]:
            self._permissions += 1
            self._context.report(permission)
        for event in (event for event in news if isinstance(event, e.TurnProgressed)):
            told = self._progress
            if not told or (told.usage, told.action) != (event.usage, event.action):
                self._progress = event
                self._context.report(event)

    def _tell(self, waits: str | None, worker: str | None = None) -> None:
        waits, worker = (
            waits and self._context.services.secrets.redact(waits),
            worker or self._worker,
        )
        # An error's details, in brackets, may differ at each try.
        is_same = (waits or "").partition("(")[0] == (self._waits or "").partition("(")[0]
        if not (is_same and worker == self._worker):
            self._waits, self._worker = waits, worker
            self._context.report(self._context.event(e.StepRelayed, worker=worker, waits=waits))

    def _take(self, answer: Envelope) -> e.StepEnded:
        self._tell(None, answer.worker)
        fetch = partial(self._depot.fetch, f"{answer.place}-answer")
        try:
            if answer.commit:
                self._insist(fetch, self._leave_if_parted)
        except RefGoneError:
            message = f"The result of {answer.worker} is gone from the git remote."
            return self._lose(Fault(kind="lost", message=message))
        *news, ended = self._open(answer)
        self._report(news)
        if isinstance(ended, e.StepFailed) and not answer.commit:
            return self._lose(ended.fault)
        assert isinstance(ended, e.StepEnded)
        work = getattr(ended, "work", None)
        return ended.model_copy(update={"work": self._keep(work)}) if work else ended

    def _lose(self, fault: Fault) -> e.StepEnded:
        started = self._context.started
        pushed = self._last_pushed() if started.step == "work" else None
        turn, work = getattr(pushed, "turn", None), getattr(pushed, "work", None)
        if started.role and started.seat and self._worker and not turn:
            usage = self._progress.usage if self._progress else Usage()
            turn = e.Turn(role=started.role, seat=started.seat, round=started.round, usage=usage)
        return self._context.event(
            e.StepFailed, fault=fault, turn=turn, work=work and self._keep(work)
        )

    def _last_pushed(self) -> e.StepEvent | None:
        """An actor works on, and may finish, while the server is away. No later push counts."""
        for kind in ("answer", "snapshot"):
            with suppress(RefGoneError):
                fetch = partial(self._depot.fetch_tip, f"{self._place}-{kind}")
                commit = self._insist(fetch, self._leave_if_parted)
                return self._open(Envelope(started=self._context.started, commit=commit))[-1]
        return None

    def _open(self, answer: Envelope) -> list[e.StepEvent]:
        services = self._context.services
        return as_events(unpack(services.git, services.blobs, answer).events)

    def _keep(self, work: Work) -> Work:
        return card_commits.publish(self._context, work)

    def _insist(self, call: Callable[[], T], give_up: Callable[[], None]) -> T:
        """Waiting steps keep their places, so no further ones are sent meanwhile."""
        pauses = iter(PAUSES_SECONDS)
        while True:
            try:
                return call()
            except RefGoneError:
                raise
            except (RemoteError, ServerError) as error:
                self._tell(f"{error} It goes on by itself once that is mended.")
            until = time.monotonic() + next(pauses, PAUSES_SECONDS[-1])
            while time.monotonic() < until:
                give_up()
                time.sleep(0.1)

    def _give_up_unsent(self) -> None:
        if self._context.cancel_token.stop.is_set():
            raise FaultError(STOPPED.kind, STOPPED.message)
        if time.monotonic() - self._began > MAX_UNTAKEN_SECONDS:
            raise FaultError("project", str(self._waits))

    def _leave_if_parted(self) -> None:
        if self._parting.is_set():
            self._parts_at = min(self._parts_at, time.monotonic() + PARTING_SECONDS)
        if time.monotonic() > self._parts_at:
            raise _PartedError
