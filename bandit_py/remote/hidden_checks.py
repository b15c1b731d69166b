"""Separates what any worker may see of a card from its hidden checks."""

from collections.abc import Iterator
from itertools import count

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import GivenFile
from bandit_py.core.events.results import ExamTest, GateResult


def open_blobs(card: Card) -> Iterator[str | None]:
    """Yield the card's blobs that prompts and gates read, and that any worker may see.

    A blob that is not named here stays with the daemon.
    """
    yield from (file.blob for file in card.spec.given)
    yield card.spec.origin.context if card.spec.origin else None
    for event in card.events:
        match event:
            case e.TurnFinished() | e.SkillCalled() | e.StepFailed() if event.step != "examine":
                yield event.turn.reply if event.turn else None
            case (
                e.GateFinished(step="gate", result=gate) | e.CardReturned(gate=GateResult() as gate)
            ):
                yield from (r.output for r in gate.runs if not r.green and r.owner != "hidden")
            case e.AttemptsCompared():
                yield from event.test_diffs.values()
            case e.MessageAnswered():
                yield event.reply
            case e.PullRequestReturned():
                yield event.text


def hidden_blobs(card: Card, step: e.StepName) -> list[str]:
    """Return the blobs of the hidden checks that this step of the card needs."""
    if step == "examine":
        return []
    if step == "vet":
        return list(filter(None, [card.dialogue.turns[-1].turn.reply]))
    tests = (name for test in card.attempt.exam or () for name in (test.blob, test.command))
    return [*card.spec.holdouts, *(file.blob for file in card.spec.holdout_files), *tests]


def without_hidden_checks(card: Card) -> list[e.CardEvent]:
    """Return the card's events without the names, hashes and failures of hidden checks.

    They still fold to the same card.
    """
    aliases: dict[str, str] = {}
    numbers = count(1)

    def alias(secret: str) -> str:
        """Return a neutral name for `secret`, the same one every time."""
        return aliases.setdefault(secret, f"hidden-{next(numbers)}")

    def changes(event: e.CardEvent) -> dict[str, object]:
        """Return the fields of `event` to replace, with their harmless values."""
        match event:
            case e.CardCreated(spec=spec) | e.CardEdited(spec=spec):
                holdouts = tuple(map(alias, spec.holdouts))
                files = tuple(
                    GivenFile(path=alias(f.path), blob=alias(f.blob)) for f in spec.holdout_files
                )
                return {"spec": spec.with_holdouts(holdouts, files)}
            case e.ExamSet(tests=tests):
                blanks = (ExamTest(path=alias(test.path), blob="", command="") for test in tests)
                return {"tests": tuple(blanks)}
            case e.ExamStruck():
                return {"paths": tuple(map(alias, event.paths))}
            case e.TurnFinished(step="examine"):
                return {"said": Reply()}
            case e.StepFailed(step="examine" | "vet"):
                return {"fault": event.fault.with_message("")}
            case e.PermissionAnswered():
                return {"action": ""}
            case e.GateFinished():
                return {"result": _without_hidden_output(event.result, event.step == "recheck")}
            case e.CardReturned(gate=GateResult() as gate):
                return {"gate": _without_hidden_output(gate, False)}
        return {}

    return [event.model_copy(update=changes(event)) for event in card.events]


def _without_hidden_output(gate: GateResult, is_of_stack: bool) -> GateResult:
    """Return the gate's result with the output of its hidden checks blanked.

    On a stack all output is blanked, since the project's own suite runs the examiner's tests too.
    """
    runs = (r.without_output() if is_of_stack or r.owner == "hidden" else r for r in gate.runs)
    return gate.with_runs(tuple(runs))
