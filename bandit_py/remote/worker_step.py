"""One step on a worker: fetch the order, run the daemon's own function, push the answer."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import STOPPED, Fault
from bandit_py.core.events.results import Work
from bandit_py.remote import step_packing
from bandit_py.remote.transfer import Brief, BundleStore, Envelope, Heartbeat, RefGoneError, unpack
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import ProjectServices, StepContext, step_event
from bandit_py.steps.run import run_step
from bandit_py.store.files import read_file
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.git.remote import RemoteError
from bandit_py.system.process.runner import CancelToken

UNSENT_REFS = "refs/factory/unsent"
PAUSE_SECONDS = 2
MAX_FETCH_SECONDS = 60  # Then another worker may try.
MAX_PUSH_SECONDS = 24 * 3600
MAX_TAIL_CHARACTERS = 8_000


class WorkerStep:
    def __init__(self, services: ProjectServices, remote: str, name: str, order: Envelope) -> None:
        self._services, self._order, self._name = services, order, name
        self._depot = BundleStore.at(services.git, remote)
        self.cancel_token = CancelToken(order.started.token)
        self.is_hurried = threading.Event()  # Nobody will wait for the git remote to come back.
        self._problem: str | None = None
        self._progress: e.TurnProgressed | None = None
        self._permissions: list[e.PermissionAnswered] = []
        self.ended: e.StepEnded | None = None

    def beat(self) -> Heartbeat:
        live = read_file(self._services.project.live / self.cancel_token.token) or b""
        text = live.decode(errors="ignore")
        return Heartbeat(
            worker=self._name,
            problem=self._problem and self._services.secrets.redact(self._problem),
            progress=self._progress,
            permissions=tuple(self._permissions),
            tail=text[-MAX_TAIL_CHARACTERS:],
            length=len(text),
        )

    def run(self) -> Envelope:
        order, fault = self._order, STOPPED
        try:
            self._insist(lambda: self._depot.fetch(f"{order.place}-order"), MAX_FETCH_SECONDS)
            return self._answer().model_copy(update={"worker": self._name})
        except (FactoryError, OSError) as error:
            advice = " Give it the daemon's `git_remote`." * isinstance(error, RefGoneError)
            message = self._services.secrets.redact(f"On the worker {self._name}: {error}{advice}")
            fault = (
                fault if self.cancel_token.stop.is_set() else Fault(kind="project", message=message)
            )
        return step_packing.failed(order, fault).model_copy(update={"worker": self._name})

    def _answer(self) -> Envelope:
        services, order, token = self._services, self._order, self.cancel_token.token
        parcel, skills = (
            unpack(services.git, services.blobs, order),
            services.project.skills / token,
        )
        assert parcel.brief
        try:
            context = step_packing.unpack_context(
                services, parcel, self.cancel_token, skills, self._note
            )
            self.ended = ended = self._work(context, parcel.brief)
        finally:
            disk.remove(skills)
        news = [*self._permissions, *filter(None, [self._progress]), ended]
        answer = step_packing.pack_answer(services, order, news)
        work = getattr(ended, "work", None) if ended.step == "work" else None
        if work:
            services.git.run("update-ref", f"{UNSENT_REFS}/{token}", work.head)
            card_commits.release_kept(services.pool, token)
        refspec = f"{answer.commit}:{order.place}-answer"
        self._insist(lambda: self._depot.push(refspec), MAX_PUSH_SECONDS, has_edits=bool(work))
        if work and not self.is_hurried.is_set():
            services.git.run("update-ref", "-d", f"{UNSENT_REFS}/{token}")
        return answer

    def _work(self, context: StepContext, brief: Brief) -> e.StepEnded:
        git, ref = context.services.git, f"refs/heads/{context.card.branch}"
        git.run("update-ref", *((ref, brief.branch_tip) if brief.branch_tip else ("-d", ref)))
        done = threading.Event()
        pusher = threading.Thread(target=self._push_snapshots, args=(done, brief.snapshot_seconds))
        pusher.start()
        try:
            return run_step(context)
        finally:
            done.set()
            pusher.join()
            # It tells the remote what this clone has, so that the next fetch is small.
            git.attempt("update-ref", "refs/factory/base", brief.tip)

    def _note(self, event: e.StepEvent) -> None:
        if isinstance(event, e.TurnProgressed):
            self._progress = event
        elif isinstance(event, e.PermissionAnswered):
            self._permissions.append(event)

    def _push_snapshots(self, done: threading.Event, seconds: float) -> None:
        last: Work | None = None
        while self._order.started.step == "work" and not done.wait(seconds):
            # Files come and go under a running agent, and the next snapshot may do better.
            with suppress(FactoryError, OSError):
                if work := self._snapshot(last):
                    cut = step_event(e.StepFailed, self._order.started, fault=STOPPED, work=work)
                    commit = step_packing.pack_answer(self._services, self._order, [cut]).commit
                    self._depot.push(f"{commit}:{self._order.place}-snapshot")
                    last = work

    def _snapshot(self, last: Work | None) -> Work | None:
        """None if nothing has changed."""
        git = self._services.git
        for workspace in self._services.pool.existing():
            if (
                lease := card_commits.read_lease(workspace)
            ) and lease.token == self.cancel_token.token:
                last, tree = last or lease.work, workspace.glimpse_tree()
                if [tree] != commits.trees(git, last.head):
                    head = commits.commit_tree(git, tree, [last.head], lease.message)
                    return last.at(head)
        return None

    def _insist(self, call: Callable[[], None], seconds: float, has_edits: bool = False) -> None:
        """Only edits are worth the wait once the step is stopped."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                call()
                self._problem = None
                return
            except RemoteError as error:
                self._problem = f"On the worker {self._name}: {error}"
                is_moot = isinstance(error, RefGoneError) or (
                    self.cancel_token.stop.is_set() and not has_edits
                )
                if is_moot or time.monotonic() > deadline or self.is_hurried.wait(PAUSE_SECONDS):
                    raise
