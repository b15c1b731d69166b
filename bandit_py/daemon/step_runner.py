"""Runs steps on threads. Whatever happens in one comes back as the event that ends it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Protocol, TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card, is_reader
from bandit_py.core.cards.moves import Start
from bandit_py.core.state import State
from bandit_py.daemon import step_inputs
from bandit_py.harness.protocol import Message
from bandit_py.steps import examiner, gate, grade, land, work
from bandit_py.steps.branch import card_commits, revisions
from bandit_py.steps.context import ProjectServices, StepContext, fault_of
from bandit_py.system.process.runner import CancelToken, new_token

STEPS: dict[e.StepName, Callable[[StepContext], e.StepEnded]] = {
    "work": work.do_work,
    "grade": grade.grade,
    "examine": grade.advise,
    "plan": grade.advise,
    "consult": grade.advise,
    "triage": grade.advise,
    "route": grade.advise,
    "vet": examiner.vet,
    "gate": gate.gate,
    "recheck": land.recheck,
    "stack": land.stack,
    "land": land.land,
    "fetch": land.fetch,
    "revert": land.revert,
}

Ending = TypeVar("Ending", bound=e.StepEnded | None)


class RemoteSteps(Protocol):
    """Takes steps to remote workers."""

    def place(self, state: State, started: e.StepStarted) -> e.StepStarted:
        """With its `queue`, if it is to go."""

    def run(self, context: StepContext, is_resumed: bool) -> e.StepEnded | None:
        """None: the daemon ends before the step does."""

    def forget(self, token: str) -> None: ...

    def part(self) -> None:
        """The daemon is ending, so `run` must return soon."""

    def close(self) -> None: ...


def announce(state: State, start: Start, now: float) -> e.StepStarted:
    seat, draw = state.seat(start.role, start.chair) if start.role else None, None
    if state.is_drawn(start.step, start.role):
        from bandit_py.daemon.thompson_draws import draw_actor  # It loads numpy.

        seat, draw = draw_actor(state, state.cards[start.card], now)
    return e.StepStarted(
        card=start.card,
        step=start.step,
        token=new_token(),
        round=max(state.cards[start.card].rounds + (start.step == "work"), 1),
        role=start.role,
        seat=seat,
        draw=draw,
        on=start.on,
        occasion=start.occasion,
        chair=start.chair,
    )


@dataclass(frozen=True)
class _Running:
    context: StepContext
    thread: threading.Thread
    offered: set[int]  # The messages that it has been given.


class StepRunner:
    def __init__(
        self,
        services: ProjectServices,
        post: Callable[[e.Event | None], None],
        relay: RemoteSteps | None = None,
    ) -> None:
        self._services, self._post, self.relay = services, post, relay
        self._running: dict[str, _Running] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    def announce(self, state: State, start: Start, now: float) -> e.StepStarted:
        started = announce(state, start, now)
        return self.relay.place(state, started) if self.relay else started

    def start(self, state: State, number: int, is_resumed: bool = False) -> None:
        card = state.cards[number].snapshot()
        started = card.step
        assert started
        earlier = (state.cards[number] for number in card.spec.after)
        context = StepContext(
            services=self._services,
            started=started,
            card=card,
            settings=state.settings,
            files=dict(state.files),
            crew=dict(state.crew),
            hidden_origins=state.hidden_origins(),
            prerequisites=tuple(
                c.delivery.commit for c in earlier if c.delivery.commit and c.delivery.stays
            ),
            guidance=tuple(state.guidance.values()),
            measures=tuple(gauge.measure for gauge in state.ledger.measures.values()),
            cancel_token=CancelToken(started.token),
            inbox=SimpleQueue(),
            report=self._post,
            skills=self._services.project.skills,
        )
        run: Callable[[StepContext], e.StepEnded | None] = _run_here
        if started.queue and self.relay:
            run = partial(self.relay.run, is_resumed=is_resumed)
        if not is_resumed:
            run = partial(revisions.run_unless_revised, run)
        run = partial(_run_on_target, run)
        thread = threading.Thread(
            target=lambda: self._post(_guarded(run, context)), name=started.step
        )
        self._running[started.token] = _Running(
            context, thread, {message.seq for message in card.unread}
        )
        thread.start()

    def pass_on(self, card: Card) -> None:
        """Offer the running turn what was said to its role since it began."""
        if card.step and card.running.is_wanted:
            running = self._running[card.step.token]
            for message in card.unread:
                if message.seq not in running.offered and is_reader(card.step, message):
                    running.offered.add(message.seq)
                    running.context.inbox.put(
                        Message(message.seq, f"The user says: {message.text}")
                    )

    def stop(self, token: str) -> None:
        self._running[token].context.cancel_token.stop.set()

    def forget(self, ended: e.StepEnded) -> None:
        """Once its end is in the log."""
        del self._running[ended.token]
        if self.relay:
            self.relay.forget(ended.token)
        if ended.step == "work":
            card_commits.release_kept(self._services.pool, ended.token)

    def stop_all(self) -> None:
        if self.relay:
            self.relay.part()
        for token in self._running:
            self.stop(token)
        for running in self._running.values():
            running.thread.join()


def run_step(context: StepContext) -> e.StepEnded:
    return _guarded(_run_here, context)


def _run_here(context: StepContext) -> e.StepEnded:
    return STEPS[context.started.step](step_inputs.with_keys(context))


def _run_on_target(run: Callable[[StepContext], Ending], context: StepContext) -> Ending:
    with step_inputs.on_target(context) as targeted:
        return run(targeted)


def _guarded(run: Callable[[StepContext], Ending], context: StepContext) -> Ending | e.StepFailed:
    try:
        return run(context)
    except Exception as error:
        return context.event(e.StepFailed, fault=fault_of(error, context))
