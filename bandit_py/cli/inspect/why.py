"""`factory why`, and `factory card --tree`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect import why as tracing
from bandit_py.cli.options import AsJson, here
from bandit_py.cli.output import say, say_json
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event, describe_spending
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.events.results import Work
from bandit_py.core.text import clip, count, list_some

QUOTE_CHARACTERS = 1_200


def why(
    place: Annotated[str, typer.Argument(metavar="FILE[:LINE]", help="A file, or one line of it.")],
    as_json: AsJson = False,
) -> None:
    """Show the card that wrote a line: request, argument, agent, evidence and cost."""
    factory = here()
    latest, *earlier = origins = tracing.trace(factory, place)
    if as_json:
        views = [card_view(factory.store.state, o.card) | _origin_view(o) for o in origins]
        say_json({"card": latest.card.id, "cards": views})
        return
    card = latest.card
    say(f"Card {card.id}: {card.spec.title}", bold=True)
    rows = [
        ("Commit", latest.commit),
        ("About", card.spec.body),
        ("Issue", card.spec.issue.url if card.spec.issue else ""),
        *(("Accept", criterion) for criterion in card.spec.accept),
        ("Agent", _author(card)),
        ("Evidence", "\n".join(gate_lines(card.attempt.gate)) if card.attempt.gate else ""),
        ("Approved", "by a person" if card.attempt.is_approved else ""),
        ("Spent", f"{describe_spending(card.usage)}, in {count(card.rounds, 'round')}"),
    ]
    for name, value in rows:
        if value:
            say(f"{name:<10}" + clip(value, QUOTE_CHARACTERS).replace("\n", "\n" + " " * 10))
    for entry in latest.thread:
        say(f"\n{entry.heading}", bold=True)
        say(textwrap.indent(clip(entry.text, QUOTE_CHARACTERS), "│ ", lambda line: True))
    if earlier:
        say("\nEarlier cards", bold=True)
    for origin in earlier:
        say(f"{origin.card.id:>4}  {origin.commit[:8]}  {origin.card.spec.title}")
    say(f"\nThe whole story: factory card {card.id}")


def _origin_view(origin: tracing.LineOrigin) -> dict[str, object]:
    turn = origin.card.attempt.work_turn.turn if origin.card.attempt.work_turn else None
    return {
        "commit": origin.commit,
        "agent": turn and turn.seat.agent,
        "model": turn and (turn.model or turn.seat.model),
        "thread": [{"heading": entry.heading, "text": entry.text} for entry in origin.thread],
    }


def _author(card: Card) -> str:
    if not card.attempt.work_turn:
        return "none: git made the change"
    turn = card.attempt.work_turn.turn
    model = turn.model or turn.seat.model or "its own default model"
    return f"{turn.seat.agent}, on {model}, as the {turn.role}"


def say_tree(factory: Factory, card: Card) -> None:
    say(f"Card {card.id}: {card.spec.title}", bold=True)
    steps, before = [], None
    for event in card.history(e.StepEnded):
        if made := list(_artifacts(factory, event, before)):
            steps.append((event, made))
        before = getattr(event, "work", None) or before
    for event, made in steps:
        turn, is_last = getattr(event, "turn", None), event is steps[-1][0]
        who = f"  [{turn.role} on {turn.seat.label}]" if turn else ""
        say(f"{'└─' if is_last else '├─'} {describe_event(event)}{who}")
        for number, artifact in enumerate(made, 1):
            say(f"{' ' if is_last else '│'}  {'└─' if number == len(made) else '├─'} {artifact}")


def _artifacts(factory: Factory, event: e.StepEnded, before: Work | None) -> Iterator[str]:
    blobs: dict[str, str | None] = {}
    match event:
        case e.TurnFinished() | e.StepFailed() | e.SkillCalled():
            # An agent that can run this command is not to find the examiner's tests.
            if (turn := event.turn) and not (event.step == "examine" and factory.store.refusal):
                blobs = {"prompt": turn.prompt, "transcript": turn.transcript, "reply": turn.reply}
                blobs |= turn.artifacts or {}
            if (work := event.work) and work != before:
                start = before.head if before and before.base == work.base else work.base
                files = tracing.changed_files(factory, start, work.head)
                yield f"snapshot {work.head[:8]}: {list_some(files, 10) or 'no change'}"
        case e.GateFinished(result=gate):
            shown = (run for run in gate.runs if run.owner != "hidden")
            blobs = {f"{run.command or run.name} on the {run.side}": run.output for run in shown}
        case e.ExamSet():
            yield from (f"hidden test {test.path}" for test in event.tests)
        case e.CardLanded(commit=str(commit)):
            yield f"commit {commit}"
    yield from (f"{name}: {tracing.blob_path(factory, b)}" for name, b in blobs.items() if b)
