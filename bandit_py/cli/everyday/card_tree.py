"""`factory card --tree`: prints which step of a card produced what."""

from collections.abc import Iterator

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.why import blob_path, changed_files
from bandit_py.cli.output import say
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.sides import SIDES
from bandit_py.core.events.results import Work
from bandit_py.core.text import list_some


def say_tree(factory: Factory, card: Card) -> None:
    """Print a card's steps as a tree, with the files, commits and outputs that each produced."""
    say(f"Card {card.id}: {card.spec.title}", bold=True)
    steps = []
    before = None
    for event in card.history(e.StepEnded):
        if artifacts := list(_artifacts(factory, event, before)):
            steps.append((event, artifacts))
        before = getattr(event, "work", None) or before
    for event, artifacts in steps:
        turn = getattr(event, "turn", None)
        is_last = event is steps[-1][0]
        who = f"  [{turn.role} on {turn.seat.label}]" if turn else ""
        say(f"{'└─' if is_last else '├─'} {describe_event(event)}{who}")
        trunk = " " if is_last else "│"
        for number, artifact in enumerate(artifacts, 1):
            branch = "└─" if number == len(artifacts) else "├─"
            say(f"{trunk}  {branch} {artifact}")


def _artifacts(factory: Factory, event: e.StepEnded, before: Work | None) -> Iterator[str]:
    """Yield a line for each thing that a step produced: a commit, a test or a stored file.

    `before` is the card's work before the step.
    """
    blobs: dict[str, str | None] = {}
    match event:
        case e.TurnFinished() | e.StepFailed() | e.SkillCalled():
            # An agent that can run this command is not to find the examiner's tests.
            turn = event.turn
            if turn and not (event.step == "examine" and factory.store.refusal):
                blobs = {"prompt": turn.prompt, "transcript": turn.transcript, "reply": turn.reply}
                blobs |= turn.artifacts or {}
            work = event.work
            if work and work != before:
                start = before.head if before and before.base == work.base else work.base
                files = changed_files(factory, start, work.head)
                yield f"snapshot {work.head[:8]}: {list_some(files, 10) or 'no change'}"
        case e.GateFinished(result=gate):
            shown = (run for run in gate.runs if run.owner != "hidden")
            blobs = {f"{run.command or run.name} {SIDES[run.side]}": run.output for run in shown}
        case e.ExamSet():
            yield from (f"hidden test {test.path}" for test in event.tests)
        case e.CardLanded(commit=str(commit)):
            yield f"commit {commit}"
    yield from (f"{name}: {blob_path(factory, b)}" for name, b in blobs.items() if b)
