"""Prints the story of one card."""

import textwrap
from collections.abc import Callable

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import card_diff, read_blob
from bandit_py.cli.output import COLUMN_COLOURS, say, say_event
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.diffs import guarded_files, guarded_first
from bandit_py.core.describe.events import describe_spending
from bandit_py.core.describe.json_views import unpriced_turns
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import clip, count, without_colour

QUOTE_CHARACTERS = 1_200
DIFF_LINES = 120
INDENT = " " * 17
EVIDENCE = {
    "proven": "your check went from red to green, on tests that the actor did not write",
    "shown": "red to green, but the actor chose the check, or may have written what judges it",
    "held": "your checks are green, and none is red without the change",
    "none": "no check speaks for the change",
}


def say_dossier(factory: Factory, card: Card, full: bool) -> None:
    _say_summary(card, full_reason(factory.store.state, card), full)
    say("\nTimeline", bold=True)
    for event in card.events:
        if isinstance(event, e.StepStarted) and not (event.step == "work" or event is card.step):
            continue
        say_event(event)
        if isinstance(event, e.TurnFinished) and event.step != "examine":
            _quote(read_blob(factory, event.turn.reply), full)
        elif isinstance(event, e.CardMigrated):
            _quote("\n".join(event.timeline), full)
        elif isinstance(event, e.CardMirrored):
            _quote("\n".join(event.receipt), full)
        elif isinstance(event, e.GateFinished):
            # An agent that can run this command is not to read a hidden check's output.
            is_open = full and not factory.store.refusal
            say_gate(lambda blob: read_blob(factory, blob), event.result, is_open)
    if card.running.progress:
        say_event(card.running.progress)
    # An agent that can run this command is not to read the tests.
    for test in card.attempt.exam or () if not factory.store.refusal else ():
        say(f"\nThe examiner's {test.path} (model-written)", bold=True)
        _quote(f"$ {read_blob(factory, test.command)}\n{read_blob(factory, test.blob)}", True, "  ")
    _say_diff(factory, card, full)


def _say_summary(card: Card, why: str | None, full: bool) -> None:
    spec, unpriced = card.spec, unpriced_turns(card)
    say(f"Card {card.id}: {spec.title}", bold=True)
    say(f"{card.column}. {why or ''}".rstrip(), COLUMN_COLOURS.get(card.column))
    partly = f", and {count(unpriced, 'turn')} of unknown cost" if unpriced else ""
    times = f" ({spec.repeat} times in a row)" if spec.repeat > 1 else ""
    turns = f", in {count(len(card.turns), 'turn')}" if card.turns else ""
    spent = describe_spending(card.usage) + (partly if card.usage.cost_usd else "")
    rows = [
        ("About", spec.body),
        ("Issue", spec.issue and f"{spec.issue.url} (untrusted)\n{spec.issue.text}"),
        *(("Accept", criterion) for criterion in spec.accept),
        *(("Check", check + times) for check in spec.checks),
        *(("Check", f"{check} (model-written, not approved)") for check in spec.model_checks),
        ("From", spec.origin and f"Phase {spec.origin.number} of {spec.origin.source}"),
        *(("With", file.path) for file in spec.given),
        ("Hidden", count(len(spec.holdouts), "check") if spec.holdouts else None),
        (
            "Examiner",
            count(len(card.attempt.exam), "model-written check") if card.attempt.exam else None,
        ),
        ("Allow", ", ".join(spec.allow)),
        ("After", ", ".join(map(str, spec.after))),
        *(
            ("Message", f"to the {m.role}, {message_status(card, m)}: {m.text}")
            for m in card.history(e.MessageSent)
        ),
        ("Child", spec.to),
        ("Target", spec.onto),
        ("Branch", card.live_branch),
        ("Work", card.live_branch and card.attempt.work and card.attempt.work.head),
        ("Pull", card.delivery.pull_request and card.delivery.pull_request.url),
        ("Commit", card.delivery.commit),
        *(("Output", path) for path in card.outputs or spec.outputs),
        ("Crew", _crew(card)),
        ("Rounds", f"{card.rounds}{turns}"),
        ("Evidence", card.evidence and f"{card.evidence}: {EVIDENCE[card.evidence]}"),
        ("Approved", "by a person" if card.attempt.is_approved else None),
        ("Spent", spent if card.turns or card.mirror else None),
    ]
    say()
    for name, value in rows:
        if value:
            text = value if full else clip(value, QUOTE_CHARACTERS)
            say(f"{name:<10}" + text.replace("\n", "\n" + " " * 10))


def _crew(card: Card) -> str:
    roles: dict[str, dict[str, None]] = {}
    for turn in card.turns:
        seat = turn.seat.model_copy(update={"model": turn.model or turn.seat.model})
        roles.setdefault(seat.label, {})[turn.role] = None
    return "\n".join(f"{', '.join(names)}: {label}" for label, names in roles.items())


def say_gate(
    read: Callable[[str], str], result: GateResult, full: bool, indent: str = INDENT
) -> None:
    for line in gate_lines(result)[1:]:
        say(indent + line)
    for run in result.runs:
        output = without_colour(read(run.output)).strip()
        is_private = run.owner == "hidden" and not full
        if output and not is_private and (full or "base" not in run.side):
            how = f"{run.side}, {run.summary}, {run.seconds:.1f} s"
            say(f"{indent}$ {run.command or run.name}  ({how})")
            shown = output if full or not run.green else "\n".join(output.split("\n")[-3:])
            _quote(shown, full, indent)


def _quote(text: str, full: bool, indent: str = INDENT) -> None:
    if text := text.strip():
        shown = text if full else clip(text, QUOTE_CHARACTERS)
        say(textwrap.indent(shown, f"{indent}│ ", lambda line: True))


def _say_diff(factory: Factory, card: Card, full: bool) -> None:
    try:
        patch = card_diff(factory, card).decode(errors="replace")
        patch = "".join(text for _, text in guarded_first(patch, guarded_files(card)))
    except FactoryError as error:
        patch = str(error)
    lines = patch.rstrip("\n").split("\n") if patch else []
    if lines:
        say("\nDiff", bold=True)
    for line in lines if full else lines[:DIFF_LINES]:
        say(line if full else line[:400], {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    if not full and len(lines) > DIFF_LINES:
        say(f"… and {count(len(lines) - DIFF_LINES, 'more line')}: factory diff {card.id}")
