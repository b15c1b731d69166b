"""Starts the daemon's steps on threads, and hands back the event that ends each."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from queue import SimpleQueue
from typing import Protocol

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card, step_reads_message
from bandit_py.core.cards.moves import Start
from bandit_py.core.describe.landed_cards import landed_since
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.lasting.checks import guarding
from bandit_py.core.schedule.seats import seat_for
from bandit_py.core.schedule.work_ahead import is_outdated, unlanded_work
from bandit_py.core.state import State
from bandit_py.daemon import step_inputs
from bandit_py.harness.protocol import Message
from bandit_py.steps.branch import card_commits
from bandit_py.steps.branch.revisions import revision_before_step
from bandit_py.steps.context import ProjectServices, StepContext
from bandit_py.steps.land_batch import land_batch
from bandit_py.steps.lasting.enforce import enforce_lasting_checks
from bandit_py.steps.run import catching_errors, required, run_step
from bandit_py.system.process.runner import CancelToken, new_token

logger = logging.getLogger(__name__)


class RemoteSteps(Protocol):
    """Runs steps on remote workers. `bandit_py.remote` implements it."""

    def assign_queue(self, state: State, started: e.StepStarted) -> e.StepStarted:
        """Return `started` with its `queue` set, if the step is to go to a worker."""

    def run(self, context: StepContext, is_resumed: bool) -> e.StepEnded | None:
        """Return the step's last event, or None if the daemon ends before the step does."""

    def forget(self, token: str) -> None:
        """Let go of a step whose end is in the log."""

    def begin_shutdown(self) -> None:
        """Make every call of `run` return soon, since the daemon is ending."""

    def close(self) -> None:
        """Clean up after the last step."""


def step_started_event(state: State, start: Start, now: float) -> e.StepStarted:
    """Build the event that starts a step, with a new token and the agent that takes its turn."""
    card = state.cards[start.card]
    seat = seat_for(state, start, start.role) if start.role else None
    draw = None
    if state.is_drawn(start.step, start.role):
        from bandit_py.daemon.thompson_draws import draw_actor  # It loads numpy.

        seat, draw = draw_actor(state, card, now)
    round_number = card.rounds + 1 if start.step == "work" else max(card.rounds, 1)
    return e.StepStarted(
        card=start.card,
        step=start.step,
        token=new_token(),
        round=round_number,
        role=start.role,
        seat=seat,
        draw=draw,
        on=start.on,
        batch=start.batch,
        built_on=unlanded_work(state, card),
        catches_up=start.step == "gate" and is_outdated(state, card),
        occasion=start.occasion,
        chair=start.chair,
    )


@dataclass(frozen=True)
class _RunningStep:
    """A step's thread, with the context by which it is stopped or sent messages."""

    context: StepContext
    thread: threading.Thread
    offered: set[int]  # The messages that it has been given.


class StepRunner:
    """The daemon's running steps, by token. Their events go to `report`."""

    def __init__(
        self,
        services: ProjectServices,
        report: Callable[[e.Event | None], None],
        remote: RemoteSteps | None = None,
    ) -> None:
        self._services = services
        self._report = report
        self.remote = remote
        self._running: dict[str, _RunningStep] = {}

    @property
    def is_busy(self) -> bool:
        """Tell whether any step has an end that is not in the log yet."""
        return bool(self._running)

    def announce(self, state: State, start: Start, now: float) -> e.StepStarted:
        """Build the event that starts a step, with its queue if a remote worker is to take it."""
        started = step_started_event(state, start, now)
        return self.remote.assign_queue(state, started) if self.remote else started

    def start(self, state: State, started: e.StepStarted, is_resumed: bool = False) -> None:
        """Run a step whose start is in the log. A resumed one is with a remote worker already."""
        if started.token in self._running:
            return  # It began with the first of its batch.
        if started.step == "land" and started.batch:
            steps = (required(state.cards[card].step) for card in started.batch.cards)
            contexts = [self._context(state, step) for step in steps]
            run = partial(self._land_batch, contexts)
        else:
            contexts = [self._context(state, started)]
            run = partial(self._run, contexts[0], is_resumed)
        thread = threading.Thread(target=run, name=started.step)
        for context in contexts:
            offered = {message.seq for message in context.card.unread}
            self._running[context.started.token] = _RunningStep(context, thread, offered)
        thread.start()

    def _context(self, state: State, started: e.StepStarted) -> StepContext:
        """Copy from the live state all that the step may read."""
        card = state.cards[started.card].snapshot()
        chain = [card, *(state.cards[each.card] for each in started.built_on)]
        earlier = (state.cards[number].delivery for each in chain for number in each.spec.after)
        return StepContext(
            services=self._services,
            started=started,
            card=card,
            settings=state.settings,
            files=dict(state.files),
            crew=dict(state.crew),
            hidden_origins=state.hidden_origins(),
            prerequisites=tuple(each.commit for each in earlier if each.commit and each.stays),
            guidance=tuple(state.guidance.values()),
            measures=tuple(each.measure for each in state.ledger.measures.values()),
            cancel_token=CancelToken(started.token),
            inbox=SimpleQueue(),
            report=self._report,
            skills=self._services.project.skills,
            landed_cards=landed_since(state, card) if started.step == "work" else {},
            lasting=guarding(state, card) if started.step in ("gate", "recheck") else (),
        )

    def _run(self, context: StepContext, is_resumed: bool) -> None:
        """Run the step to its end on this thread, and report the event that ends it."""
        started = context.started
        logger.debug("Card %s: step %s (%s) started.", started.card, started.step, started.token)
        ended = catching_errors(partial(self._run_on_target, is_resumed=is_resumed), context)
        outcome = ended.type if ended else "left to its worker"
        logger.debug("Card %s: step %s ended: %s.", started.card, started.step, outcome)
        self._report(ended)

    def _land_batch(self, contexts: list[StepContext]) -> None:
        """Run the `land` steps of a batch on this thread, and report their ends in its order."""
        early_ends = [catching_errors(revision_before_step, context) for context in contexts]
        for ended in land_batch(contexts, early_ends):
            self._report(ended)

    def _run_on_target(self, context: StepContext, is_resumed: bool) -> e.StepEnded | None:
        """Run the step under its target's config, here or on a worker, unless its work changed."""
        with step_inputs.on_target(context) as targeted:
            if not is_resumed:
                revision = revision_before_step(targeted)
                if revision:
                    return revision
            if self.remote and context.started.queue:
                ended = self.remote.run(targeted, is_resumed)
                # The hidden checks of landed cards never travel, so they run here.
                hidden = tuple(check for check in targeted.lasting if check.is_hidden)
                return ended and enforce_lasting_checks(replace(targeted, lasting=hidden), ended)
            return run_step(targeted)

    def forward_messages(self, card: Card) -> None:
        """Give the card's running turn the messages that came for its role since it began."""
        if card.step and card.running.is_wanted:
            running = self._running[card.step.token]
            for message in card.unread:
                if message.seq not in running.offered and step_reads_message(card.step, message):
                    running.offered.add(message.seq)
                    running.context.inbox.put(
                        Message(message.seq, f"The user says: {message.text}")
                    )

    def stop(self, token: str) -> None:
        """Ask the step with this token to stop, without waiting."""
        self._running[token].context.cancel_token.stop.set()

    def forget(self, ended: e.StepEnded) -> None:
        """Drop a step and free its workspace. Call it once the step's end is in the log."""
        del self._running[ended.token]
        if self.remote:
            self.remote.forget(ended.token)
        if ended.step in WORK_STEPS:
            card_commits.release_kept(self._services.pool, ended.token)

    def stop_all(self) -> None:
        """Stop every step, and wait for their threads."""
        if self.remote:
            self.remote.begin_shutdown()
        for token in self._running:
            self.stop(token)
        for running in self._running.values():
            running.thread.join()
