"""A world whose steps succeed, in a made-up repository where each file has one line."""

from bandit_py.core import events as e
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import RunOptions, Settings
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.events.results import GateResult, Stack, Work
from bandit_py.core.usage import Usage
from bandit_py.steps.context import step_event
from tests.core.simulation import collisions
from tests.core.simulation.world import World


class Board(World):
    """Card N rewrites the Nth of `files`. Steps succeed, unless `gates` has a result for them."""

    def __init__(self, files, seed=0, **settings):
        super().__init__(seed, collisions.INVARIANTS)
        self.trees = {"c0": {}}
        self.bases = {}  # By token: the target's tip when the step began.
        self.gates = {}  # By card and step.
        settings = Settings(**{"agent": "a", "workers": 4, "consult": "never"} | settings)
        self.append(e.SettingsChanged(settings=settings, blob=""))
        for file in files:
            self.add(file)
        self.restart()

    def add(self, file):
        number = self.state.card_count + 1
        spec = Spec(title=file, onto="main", checks=("true",))
        self.append(e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))

    def restart(self, **run):
        self.append(e.DaemonStarted(pid=1, token="", run=RunOptions(**run)))

    def commit(self, parent, file):
        name = self.name()
        self.trees[name] = self.trees[parent] | {file: name}
        return name

    def user_commits(self, file):
        self.tips["main"] = self.commit(self.tips["main"], file)

    def tick(self):
        super().tick()
        for card in self.running():
            self.bases.setdefault(card.step.token, self.tips["main"])

    def run_steps(self, *slow):
        """End steps in a random order until only `slow` ones run, each a card and a step."""
        for _ in range(2000):
            self.tick()
            due = [card for card in self.running() if (card.id, card.step.step) not in slow]
            if not due:
                return
            self.append(self.ending(self.pick(*due)))
        raise AssertionError("the board never comes to rest")

    def ending(self, card):
        step, work, file = card.step, card.attempt.work, card.spec.title
        base = self.bases[step.token]
        if step.role:
            turn = e.Turn(role=step.role, seat=step.seat, round=step.round, usage=Usage())
            new = Work(base=base, head=self.commit(base, file)) if step.step == "work" else None
            said = Reply(verdict="pass" if step.step == "grade" else None, triage="fixable")
            return step_event(e.TurnFinished, step, turn=turn, said=said, work=new)
        if step.step == "stack":
            parent = step.on or base
            collides = self.trees[parent].get(file) != self.trees[work.base].get(file)
            stack = Stack(
                parent=parent,
                commit=self.commit(parent, file),
                speculative=bool(step.on),
                gated=False,
                conflicts=(file,) * collides,
                files=(file,),
            )
            return step_event(e.CardStacked, step, stack=stack)
        if step.step == "land":
            return self.landing(card)
        found = self.gates.get((card.id, step.step), {"evidence": "proven"})
        result = GateResult(base=work.base, commit=work.head, **found)
        return step_event(e.GateFinished, step, result=result, batch=step.batch)

    def landing(self, card):
        step, stack = card.step, card.landing.stack
        move = step.batch or stack
        if move.parent == self.tips["main"]:
            self.tips["main"] = move.commit
            self.facts.add(("moved", move))
        if ("moved", move) not in self.facts:
            return step_event(e.LandingMissed, step)
        return step_event(e.CardLanded, step, commit=stack.commit, batch=step.batch)

    def steps(self):
        return {card.id: card.step.step for card in self.running()}

    def landed(self):
        return [event.card for event in self.log if isinstance(event, e.CardLanded)]

    def rounds(self):
        return [card.rounds for card in self.state.all_cards()]

    def reason(self, number):
        return full_reason(self.state, self.state.cards[number])
