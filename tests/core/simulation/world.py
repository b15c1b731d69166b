"""The real `fold` and `schedule`, with a made-up clock, repository and daemon around them."""

import random
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from bandit_py.core.fold import fold
from bandit_py.core.schedule.agenda import schedule
from bandit_py.core.state import State
from bandit_py.daemon.step_runner import step_started_event

MAX_PASSES = 50  # Of one tick.


class World:
    """It stands in for `Factory` too, so that people act through the real commands' rules."""

    def __init__(self, seed, watchers):
        self.chance = random.Random(seed)
        self.watchers = watchers
        self.state = State()
        self.log = []
        self.now = 1_800_000_000.0
        self.store = self.git = self
        self.project = SimpleNamespace(root=Path("simulated"))
        self.tips = {"main": "c0", "topic": "c0"}
        self.stopped = set()  # Tokens.
        self.jobs = {}  # By token: the card as it was when its step began.
        self.facts = set()  # What steps really found, to hold the state against.
        self.agenda = None
        self._names = 0

    def session(self, *_):
        return nullcontext(self.state)

    def transaction(self, *_):
        return nullcontext(self)

    def tip(self, branch):
        return self.tips.get(branch)

    def resolve(self, revision):
        """As git: it has no commits to compare."""

    def is_ancestor(self, older, newer):
        """As git: a person's commit on a branch is newer than all that came before it."""
        return int(older[1:]) <= int(newer[1:])

    def ask(self, *_):
        """As git: it knows of no fork."""

    def run(self, verb, *revisions):
        """As git: each commit here has a tree of its own."""
        assert verb == "rev-parse"
        return " ".join(revisions)

    def append(self, *events):
        for event in events:
            self.now += 0.5
            ts = datetime.fromtimestamp(self.now, UTC).isoformat()
            event = event.model_copy(update={"seq": self.state.seq + 1, "ts": ts})
            self.log.append(event)
            watches = [watcher(self, event) for watcher in self.watchers]
            for watch in watches:
                next(watch, None)
            fold(self.state, event)
            for watch in watches:
                next(watch, None)

    def tick(self):
        for _ in range(MAX_PASSES):
            self.agenda = schedule(self.state, self.now)
            if not self.agenda.events:
                break
            self.append(*self.agenda.events)
        assert not self.agenda.events, "the schedule never settles"
        stops = {stop.token for stop in self.agenda.stops}
        assert stops <= {card.step.token for card in self.running()}
        self.stopped |= stops
        steps = (step_started_event(self.state, start, self.now) for start in self.agenda.starts)
        self.append(*[step.model_copy(update={"token": self.name("t")}) for step in steps])
        for start in self.agenda.starts:
            card = self.state.cards[start.card]
            self.jobs[card.step.token] = card.snapshot()

    def running(self):
        return [card for card in self.state.open_cards() if card.step]

    def name(self, prefix="c"):
        self._names += 1
        return f"{prefix}{self._names}"

    def odds(self, probability):
        return self.chance.random() < probability

    def pick(self, *choices):
        return self.chance.choice(choices)

    def story(self, length=40):
        lines = (event.model_dump_json(exclude_defaults=True) for event in self.log[-length:])
        return "\n".join(line[:400] for line in lines)
