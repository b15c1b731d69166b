"""One card whose attempts end as a test says, through the real fold and schedule."""

from itertools import permutations

from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import lenders
from bandit_py.core.cards.replies import Reply
from bandit_py.core.events.results import Failure, GateResult
from bandit_py.core.usage import Usage
from bandit_py.steps.context import step_event
from tests.core.simulation.board import Board


class Scripted(Board):
    """Each version says how one attempt goes, and each turn costs a dollar.

    Its tests ask for the cases that it `fixes`. It may set `confidence`, `verdict`, `lines`, and
    any field of its gate's result.
    """

    def __init__(self, *versions, reading=None, **settings):
        super().__init__(["a.py"], **{"attempts": len(versions), "concerns": "note"} | settings)
        self.versions = dict(enumerate(versions, 1))
        self.reading = reading

    @property
    def card(self):
        return self.state.cards[1]

    def run(self, until=None):
        self.run_steps((1, until))
        return self

    def started(self):
        return [event.step for event in self.card.history(e.StepStarted)]

    def winner(self):
        return self.card.attempts.number if self.card.column == "done" else None

    def ending(self, card):
        step = card.step
        version = self.versions[card.attempts.number]
        match step.step:
            case "gate":
                work = card.attempt.work
                found = {name: version[name] for name in version.keys() & GateResult.model_fields}
                result = GateResult(
                    base=work.base, commit=work.head, **{"evidence": "shown"} | found
                )
                return step_event(e.GateFinished, step, result=result)
            case "compare":
                return self._compare(card)
            case "adopt":
                chosen = card.attempts.ended[card.attempts.choice.number]
                borrowed = ("test_lent",) * bool(lenders(card, chosen))
                found = {"adopted": chosen.attempt.work, "borrowed": borrowed}
                return step_event(e.AttemptAdopted, step, number=chosen.number, **found)
        event = super().ending(card)
        if not step.role:
            return event
        replies = {
            "grade": Reply(
                verdict=version.get("verdict", "pass"), confidence=version.get("confidence")
            ),
            "settle": Reply(reading=self.reading),
            "consult": Reply(decision="proceed"),
        }
        turn = event.turn.model_copy(update={"usage": Usage(cost_usd=1)})
        return event.model_copy(update={"turn": turn, "said": replies.get(step.step, event.said)})

    def _compare(self, card):
        numbers = [each.number for each in card.attempts.candidates]
        fixes = {number: set(self.versions[number].get("fixes", "a")) for number in numbers}
        runs = [
            e.CrossRun(
                tests_of=author,
                code_of=other,
                passed=sorted(fixes[author] & fixes[other]),
                failed=[Failure(test=case) for case in sorted(fixes[author] - fixes[other])],
            )
            for author, other in permutations(numbers, 2)
        ]
        sizes = {number: self.versions[number].get("lines", 5) for number in numbers}
        found = {"runs": runs, "changed_lines": sizes, "test_diffs": {}}
        return step_event(e.AttemptsCompared, card.step, **found)
