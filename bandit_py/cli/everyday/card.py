"""`factory card`: prints one card's summary, timeline and diff."""

from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import read_blob, read_card
from bandit_py.cli.gate_output import QUOTE_CHARACTERS, say_findings, say_gate, say_quote
from bandit_py.cli.options import AsJson, CardId, open_current_factory
from bandit_py.cli.output import COLUMN_COLOURS, say, say_event, say_json
from bandit_py.core import events as e
from bandit_py.core.attempts.overview import attempt_notes, attempt_table, table_lines
from bandit_py.core.attempts.views import choosable_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.follow_ups import FollowUp, follow_ups
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.card_facts import closing_facts, request_facts, work_facts
from bandit_py.core.describe.diffs import guarded_files, guarded_first
from bandit_py.core.describe.events import is_news
from bandit_py.core.describe.findings import EVIDENCE, gate_findings
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import clip, count

DIFF_LINES = 120
DIFF_LINE_CHARACTERS = 400


def show_card(
    number: CardId,
    full: Annotated[bool, typer.Option("--full", help="Cut no output, reply or diff.")] = False,
    tree: Annotated[bool, typer.Option("--tree", help="Show which turn made what.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a card's story: timeline, checks, verdicts, diff and cost."""
    factory = open_current_factory()
    card = read_card(factory, number)
    if as_json:
        say_json(card_view(factory.store.state, card))
    elif tree:
        from bandit_py.cli.everyday.card_tree import say_tree

        say_tree(factory, card)
    else:
        _say_details(factory, card, full)


def _say_details(factory: Factory, card: Card, full: bool) -> None:
    """Print a card's summary, timeline, hidden tests and diff. `full` shortens nothing."""
    _say_summary(card, full_reason(factory.store.state, card), full)
    _say_attempts(card)
    _say_timeline(factory, card, full)
    # An agent that can run this command is not to read the tests.
    if not factory.store.refusal:
        _say_examiner_tests(factory, card)
    _say_diff(factory, card, full)


def _say_attempts(card: Card) -> None:
    """Print a card's attempts side by side if it has several, and how to land another."""
    if not (lines := table_lines(attempt_table(card))):
        return
    say(f"\n{lines[0]}", bold=True)
    for line in [*lines[1:], *attempt_notes(card)]:
        say(line)
    if others := choosable_attempts(card):
        look = f"factory diff {card.id} --attempt {others[0]}"
        say(f"Look: {look}   Land it: factory choose {card.id} {others[0]}", "bright_black")


def _say_timeline(factory: Factory, card: Card, full: bool) -> None:
    """Print a card's events, with the agents' replies and the checks' output under them."""
    say("\nTimeline", bold=True)
    for event in card.events:
        if isinstance(event, e.StepStarted) and not (is_news(event) or event is card.step):
            continue
        say_event(event)
        if isinstance(event, e.TurnFinished) and event.step != "examine":
            say_quote(read_blob(factory, event.turn.reply), full)
        elif isinstance(event, e.CardMigrated):
            say_quote("\n".join(event.timeline), full)
        elif isinstance(event, e.CardMirrored):
            say_quote("\n".join(event.receipt), full)
        elif isinstance(event, e.GateFinished):
            # An agent that can run this command is not to read a hidden check's output.
            is_open = full and not factory.store.refusal
            say_gate(lambda blob: read_blob(factory, blob), event.result, is_open)
            if event.result != card.attempt.gate:  # The summary has the findings of that one.
                say_findings(gate_findings(event.result))
    if card.running.progress and card.running.progress.action:
        say_event(card.running.progress)


def _say_examiner_tests(factory: Factory, card: Card) -> None:
    """Print each hidden test that the examiner wrote, with its command."""
    for test in card.attempt.exam or ():
        say(f"\nThe examiner's {test.path} (model-written)", bold=True)
        text = f"$ {read_blob(factory, test.command)}\n{read_blob(factory, test.blob)}"
        say_quote(text, full=True, indent="  ")


def _say_summary(card: Card, why: str | None, full: bool) -> None:
    """Print a card's title, its column, why it waits, and a table of its facts."""
    say(f"Card {card.id}: {card.spec.title}", bold=True)
    say(f"{card.column}. {why or ''}".rstrip(), COLUMN_COLOURS.get(card.column))
    say()
    for name, value in _summary_rows(card):
        if value:
            text = value if full else clip(value, QUOTE_CHARACTERS)
            say(f"{name:<9} " + text.replace("\n", "\n" + " " * 10))


def _summary_rows(card: Card) -> list[tuple[str, str | None]]:
    """Return a card's facts as pairs of label and text. The text is empty where none applies."""
    return [
        *request_facts(card),
        ("After", ", ".join(map(str, card.spec.after))),
        *(
            ("Message", f"to the {m.role}, {message_status(card, m)}: {m.text}")
            for m in card.history(e.MessageSent)
        ),
        *work_facts(card),
        ("Evidence", f"{card.evidence}: {EVIDENCE[card.evidence]}" if card.evidence else None),
        *((each.label, each.text) for each in card_findings(card)),
        *(("Follow-up", _describe_follow_up(each)) for each in follow_ups(card)),
        *closing_facts(card),
    ]


def _describe_follow_up(follow_up: FollowUp) -> str:
    """Return a follow-up's title, with what became of it or else the command that takes it."""
    if not follow_up.decision:
        return f"{follow_up.title}\nfactory task --follow-up {follow_up.name} [--dismiss]"
    added = follow_up.decision.new_card
    return f"{follow_up.title} ({f'now card {added}' if added else 'dismissed'})"


def _say_diff(factory: Factory, card: Card, full: bool) -> None:
    """Print a card's diff in colour, guarded files first, shortened unless `full` is set."""
    try:
        # `--json` does not need it.
        from bandit_py.actions.inspect.card_diff import diff_without_secrets, note_on_approved_files

        patch = diff_without_secrets(factory, card)
        patch = "".join(text for _, text in guarded_first(patch, guarded_files(card)))
        note = note_on_approved_files(factory, card)
    except FactoryError as error:
        patch = str(error)
        note = None
    lines = patch.rstrip("\n").split("\n") if patch else []
    if lines:
        say("\nDiff", bold=True)
    if note:
        say(note, "yellow")
    shown = lines if full else [line[:DIFF_LINE_CHARACTERS] for line in lines[:DIFF_LINES]]
    for line in shown:
        say(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    if not full and len(lines) > DIFF_LINES:
        say(f"… and {count(len(lines) - DIFF_LINES, 'more line')}: factory diff {card.id}")
