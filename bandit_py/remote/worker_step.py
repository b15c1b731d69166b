"""One step on a worker: fetch the order, run the step, and push the answer."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.faults import STOPPED, Fault
from bandit_py.core.events.results import Work
from bandit_py.remote import step_packing
from bandit_py.remote.transfer import (
    BundleStore,
    Envelope,
    Heartbeat,
    RefGoneError,
    StepInputs,
    unpack,
)
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import ProjectServices, StepContext, step_event
from bandit_py.steps.run import run_step
from bandit_py.store.files import read_file
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.git.remote import RemoteError
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.workspace.shared_setup import WORKER_TARGET

UNSENT_REFS = "refs/factory/unsent"
PAUSE_SECONDS = 2
MAX_FETCH_SECONDS = 60  # Then another worker may try.
MAX_PUSH_SECONDS = 24 * 3600
MAX_TAIL_CHARACTERS = 32_000


class WorkerStep:
    """The worker's end of one step. `run` blocks, while another thread calls `heartbeat`."""

    def __init__(self, services: ProjectServices, remote: str, name: str, order: Envelope) -> None:
        self._services = services
        self._order = order
        self._name = name
        self._bundles = BundleStore.at(services.git, remote)
        self.cancel_token = CancelToken(order.started.token)
        # It is set when nobody will wait for the git remote to come back.
        self.stop_retrying = threading.Event()
        self._problem: str | None = None
        self._progress: e.TurnProgressed | None = None
        self._permissions: list[e.PermissionAnswered] = []
        self.ended: e.StepEnded | None = None

    def heartbeat(self) -> Heartbeat:
        """Return the step's progress so far, with the end of its transcript."""
        live = read_file(self._services.project.live / self.cancel_token.id) or b""
        text = live.decode(errors="ignore")
        return Heartbeat(
            worker=self._name,
            problem=self._services.secrets.redact(self._problem) if self._problem else None,
            progress=self._progress,
            permissions=tuple(self._permissions),
            tail=text[-MAX_TAIL_CHARACTERS:],
            length=len(text),
        )

    def run(self) -> Envelope:
        """Fetch the order and run its step. Return the answer, which may report a failure."""
        order = self._order
        try:
            self._retry(lambda: self._bundles.fetch(f"{order.place}-order"), MAX_FETCH_SECONDS)
            answer = self._answer()
        except (FactoryError, OSError) as error:
            answer = step_packing.failed_answer(order, self._fault_of(error))
        return answer.with_worker(self._name)

    def _fault_of(self, error: Exception) -> Fault:
        """Return the fault for an error of the worker itself, outside the step."""
        if self.cancel_token.stop.is_set():
            return STOPPED
        message = f"On the worker {self._name}: {error}"
        if isinstance(error, RefGoneError):
            message += " Give it the daemon's `git_remote`."
        return Fault(kind="project", message=self._services.secrets.redact(message))

    def _with_name(self, ended: e.StepEnded) -> e.StepEnded:
        """Name this worker in a project's fault, since what is missing may be missing only here."""
        if not (isinstance(ended, e.StepFailed) and ended.fault.kind == "project"):
            return ended
        fault = ended.fault.with_message(f"On the worker {self._name}: {ended.fault.message}")
        return ended.model_copy(update={"fault": fault})

    def _answer(self) -> Envelope:
        """Run the fetched step and push its result.

        Edits stay under a ref until they are pushed.
        """
        services = self._services
        order = self._order
        token = self.cancel_token.id
        bundle = unpack(services.git, services.blobs, order)
        if bundle.brief is None:
            raise FactoryError("The order came without the step's inputs.")
        skills = services.project.skills / token
        try:
            context = step_packing.unpack_context(
                services,
                order.started,
                bundle,
                bundle.brief,
                self.cancel_token,
                skills,
                self._on_event,
            )
            ended = self._with_name(self._run_with_snapshots(context, bundle.brief))
            self.ended = ended
        finally:
            disk.remove(skills)
        events: list[e.StepEvent] = list(self._permissions)
        if self._progress:
            events.append(self._progress)
        events.append(ended)
        answer = step_packing.pack_answer(services, order, events)
        work = getattr(ended, "work", None) if ended.step in WORK_STEPS else None
        if work:
            services.git.run("update-ref", f"{UNSENT_REFS}/{token}", work.head)
            card_commits.release_kept(services.pool, token)
        refspec = f"{answer.commit}:{order.place}-answer"
        self._retry(lambda: self._bundles.push(refspec), MAX_PUSH_SECONDS, has_edits=bool(work))
        if work and not self.stop_retrying.is_set():
            services.git.run("update-ref", "-d", f"{UNSENT_REFS}/{token}")
        return answer

    def _run_with_snapshots(self, context: StepContext, inputs: StepInputs) -> e.StepEnded:
        """Set the card's branch as the daemon has it, and run the step while pushing snapshots."""
        git = context.services.git
        ref = f"refs/heads/{context.card.branch}"
        if inputs.branch_tip:
            git.run("update-ref", ref, inputs.branch_tip)
        else:
            git.run("update-ref", "-d", ref)
        # It tells `setup` which commits have landed, and the remote what this clone already has.
        git.attempt("update-ref", WORKER_TARGET, inputs.tip)
        done = threading.Event()
        pusher = threading.Thread(target=self._push_snapshots, args=(done, inputs.snapshot_seconds))
        pusher.start()
        try:
            return run_step(context)
        finally:
            done.set()
            pusher.join()

    def _on_event(self, event: e.StepEvent) -> None:
        """Keep an event of the running step, for the heartbeats and the answer."""
        if isinstance(event, e.TurnProgressed):
            self._progress = event
        elif isinstance(event, e.PermissionAnswered):
            self._permissions.append(event)

    def _push_snapshots(self, done: threading.Event, seconds: float) -> None:
        """Push an actor's edits every `seconds` until `done`, in case this worker dies."""
        last: Work | None = None
        while self._order.started.step in WORK_STEPS and not done.wait(seconds):
            # Files come and go under a running agent, and the next snapshot may do better.
            with suppress(FactoryError, OSError):
                if work := self._snapshot(last):
                    stopped = step_event(
                        e.StepFailed, self._order.started, fault=STOPPED, work=work
                    )
                    commit = step_packing.pack_answer(self._services, self._order, [stopped]).commit
                    self._bundles.push(f"{commit}:{self._order.place}-snapshot")
                    last = work

    def _snapshot(self, last: Work | None) -> Work | None:
        """Commit the workspace's files on top of `last`, or return None if nothing has changed."""
        git = self._services.git
        for workspace in self._services.pool.existing():
            lease = card_commits.read_lease(workspace)
            if lease and lease.token == self.cancel_token.id:
                last = last or lease.work
                tree = workspace.read_live_tree()
                if [tree] != commits.trees(git, last.head):
                    head = commits.commit_tree(git, tree, [last.head], lease.message)
                    return last.moved_to(head)
        return None

    def _retry(self, call: Callable[[], None], seconds: float, has_edits: bool = False) -> None:
        """Repeat `call` for up to `seconds` while the git remote fails, and then raise.

        Once the step is stopped, only edits are worth the wait.
        """
        deadline = time.monotonic() + seconds
        while True:
            try:
                call()
                self._problem = None
                return
            except RemoteError as error:
                self._problem = f"On the worker {self._name}: {error}"
                is_pointless = isinstance(error, RefGoneError) or (
                    self.cancel_token.stop.is_set() and not has_edits
                )
                if (
                    is_pointless
                    or time.monotonic() > deadline
                    or self.stop_retrying.wait(PAUSE_SECONDS)
                ):
                    raise
