"""The tabs of a card's page. They read blobs and git, so they run off the screen's thread."""

from collections.abc import Callable, Iterable, Iterator

from bandit_py.actions.everyday.watch import card_thread
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import read_blob
from bandit_py.actions.inspect.card_diff import card_diff, note_on_approved_files
from bandit_py.actions.inspect.live_turn import current_diff, live_transcript
from bandit_py.actions.steer.approve import describe_additions
from bandit_py.core import events as e
from bandit_py.core.attempts.overview import attempt_notes, attempt_table, table_lines
from bandit_py.core.attempts.views import choosable_attempts, own_attempt_first
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.plans import plan_to_approve
from bandit_py.core.cards.questions import open_question
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.amounts import describe_spending, format_clock
from bandit_py.core.describe.diffs import guarded_files
from bandit_py.core.describe.event_marks import is_shown, mark_of
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.findings import gate_findings
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.describe.sides import SIDES
from bandit_py.core.text import clip, count
from bandit_py.tui.widgets.diff import diff_rows
from bandit_py.tui.widgets.pager import BLANK, MAX_LINES, Row, line, prose
from bandit_py.tui.widgets.panels import finding_rows, gate_rows, transcript_rows
from bandit_py.tui.widgets.short_text import event_row

MAX_QUOTE_CHARACTERS = 6_000
MAX_TURN_CHARACTERS = 50_000
MAX_FINDING_LINES = 15
LATEST_TURNS = 10
JUDGING_STEPS = ("consult", "triage", "grade", "settle", "route")


def timeline(factory: Factory, card: Card, is_now: bool) -> Iterator[Row]:
    """Yield the Timeline tab's rows: a waiting plan, what the card asks for, findings, events."""
    for end in plan_to_approve(card):
        label = "Plan" if end.step == "plan" else end.turn.role.capitalize()
        yield from _labelled(label, read_blob(factory, end.turn.reply))
        yield BLANK
    spec = card.spec
    target = spec.onto
    if card.delivery.commit:
        target += f", as {card.delivery.commit[:8]}"
    facts = [
        ("Question", open_question(card)),
        ("About", clip(spec.body, MAX_QUOTE_CHARACTERS)),
        ("Issue", clip(spec.issue.text, MAX_QUOTE_CHARACTERS) if spec.issue else ""),
        *(("Accept", criterion) for criterion in spec.accept),
        *(("Check", check) for check in spec.checks),
        *(("Check", f"{check} (model-written, not approved)") for check in spec.model_checks),
        ("Hidden", count(len(spec.holdouts), "check") if spec.holdouts else ""),
        ("Lands on", target),
    ]
    for label, text in facts:
        if text:
            yield from _labelled(label, text)
    for each in card_findings(card):
        yield from _labelled(each.label, each.text, "needs" if each.is_warning else "")
    yield BLANK
    yield from _attempt_rows(card)
    for event in card.events[-MAX_LINES:]:
        if is_shown(event) or event is card.step:
            yield event_row(event, with_card=False, max_lines=8)


def _attempt_rows(card: Card) -> Iterator[Row]:
    """Yield the card's attempts side by side, if it has several."""
    if lines := table_lines(attempt_table(card)):
        yield line(lines[0], "bold")
        yield from map(line, lines[1:])
        yield from (line(note, "quiet", 4) for note in attempt_notes(card))
        if choosable_attempts(card):
            yield Row((("o", "bold accent"), (" lands another attempt", "quiet")))
        yield BLANK


def thread(factory: Factory, card: Card, is_now: bool) -> Iterator[Row]:
    """Yield the Thread tab's rows: what the roles and the user said about the card."""
    messages = {(f"the user, to the {m.role}", m.text): m for m in card.history(e.MessageSent)}
    for entry in card_thread(factory, card):
        colour = "person" if entry.is_from_user else "accent"
        message = messages.get((entry.heading, entry.text))
        status = f"  {message_status(card, message)}" if message else ""
        yield Row(((entry.heading, f"bold {colour}"), (status, "italic quiet")))
        yield from _quote(entry.text, colour)
        yield BLANK


def transcript(factory: Factory, card: Card, is_now: bool) -> Iterator[Row]:
    """Yield the Transcript tab's rows: the latest agent turns, then the one that is running."""
    turns = []
    for end in card.history(e.StepEnded):
        if turn := getattr(end, "turn", None):
            turns.append((end.step, turn))
    if len(turns) > LATEST_TURNS:
        yield line(f"Earlier replies: factory card {card.id} --full", "quiet")
        yield BLANK
    for step, turn in turns[-LATEST_TURNS:]:
        yield _heading_row(
            f"{turn.role}: {step}, round {turn.round}", describe_spending(turn.usage)
        )
        text = read_blob(factory, turn.transcript) or read_blob(factory, turn.reply)
        yield from transcript_rows(clip(text, MAX_TURN_CHARACTERS))
        yield BLANK
    if is_now and card.step and card.step.role:
        yield _heading_row(f"{card.step.role}: {card.step.step}, round {card.step.round}", "● live")
        yield from transcript_rows(live_transcript(factory, card)[-MAX_TURN_CHARACTERS:])


def checks(factory: Factory, card: Card, is_now: bool) -> Iterator[Row]:
    """Yield the Checks tab's rows: each gate run, newest first, with its checks' output."""
    for attempt, event in own_attempt_first(card, e.GateFinished):
        whose = f", attempt {attempt}" if attempt else ""
        yield _heading_row(f"{event.step} of {event.result.commit[:8]}{whose}", "base → candidate")
        yield from gate_rows(event.result)
        yield from finding_rows(gate_findings(event.result), MAX_FINDING_LINES)
        for run in event.result.runs:
            output = read_blob(factory, run.output).strip() if run.owner != "hidden" else ""
            if output and "base" not in run.side:
                how = f"  {SIDES[run.side]}, {run.summary}, {run.seconds:.1f} s"
                yield BLANK
                yield Row(((f"$ {run.command}", "bold"), (how, "quiet")), max_lines=3)
                shown = "\n".join(output.split("\n")[-3:]) if run.green else output
                yield from _quote(shown, "good" if run.green else "bad")
        yield BLANK


def verdicts(factory: Factory, card: Card, is_now: bool) -> Iterator[Row]:
    """Yield the Verdicts tab's rows: each turn that judged the card, newest first."""
    for attempt, event in own_attempt_first(card, e.TurnFinished):
        if event.step in JUDGING_STEPS:
            turn = event.turn
            colour = "good" if event.said.verdict == "pass" else mark_of(event)[1]
            whose = f", attempt {attempt}" if attempt else ""
            heading = f"{turn.role}{whose}, round {turn.round}, {turn.seat.label}"
            yield _heading_row(heading, format_clock(event.time))
            yield line(describe_event(event), f"bold {colour}", 3)
            criteria = dict(enumerate(card.spec.accept, 1))
            for number, is_met in (event.said.criteria or {}).items():
                sign = ("✓ ", "good") if is_met else ("✗ ", "bad")
                words = criteria.get(number, f"criterion {number}")
                yield Row(((words, ""),), (sign,), max_lines=4, hanging_indent=True)
            yield from _quote(read_blob(factory, turn.reply), "line")
            yield BLANK


def diff(factory: Factory, card: Card, is_now: bool) -> list[Row]:
    """Return the Diff tab's rows: the card's current change, or that of the past event in view."""
    head = None
    if is_now:
        patch = current_diff(factory, card)
    else:  # Its branch has moved on since.
        head = card.attempt.work.head if card.attempt.work and card.column != "done" else None
        patch = card_diff(factory, card, head=head).decode(errors="replace")
    return _patch_rows(factory, card, patch, head)


def _patch_rows(factory: Factory, card: Card, patch: str, head: str | None) -> list[Row]:
    """Return the rows of the card's patch up to `head`, under a note if it leaves files out."""
    rows = diff_rows(patch, guarded_files(card), card.id)
    if note := note_on_approved_files(factory, card, head):
        return [line(note, "quiet", 3), BLANK, *rows]
    return rows


def diff_to_approve(factory: Factory, card: Card, head: str) -> list[Row]:
    """Return the diff of exactly this commit, under a note of what came after the card's hold."""
    patch = card_diff(factory, card, head=head).decode(errors="replace")
    rows = _patch_rows(factory, card, patch, head)
    if additions := describe_additions(factory.git, card, head):
        return [line(additions.strip(), "needs", 5), BLANK, *rows]
    return rows


TabReader = Callable[[Factory, Card, bool], Iterable[Row]]
# Each tab's reader, whose last argument is false for the past, and its text while it is empty.
CARD_TABS: dict[str, tuple[TabReader, str]] = {
    "Timeline": (timeline, ""),
    "Thread": (thread, "Nobody has said anything yet. Press c to talk to a role."),
    "Transcript": (transcript, "No agent has had a turn yet."),
    "Checks": (checks, "The gate has not run yet."),
    "Verdicts": (verdicts, "Nobody has judged it yet."),
    "Diff": (diff, ""),
}


def _heading_row(text: str, aside: str) -> Row:
    """Return a shaded heading, with `aside` at its right edge."""
    return Row(((f" {text}", "bold"),), right=((f" {aside} ", "quiet"),), fill="on tile")


def _quote(text: str, colour: str) -> Iterator[Row]:
    """Return the rows of a shortened text, beside a vertical bar of this colour."""
    return prose(clip(text, MAX_QUOTE_CHARACTERS), gutter=(("│ ", colour),))


def _labelled(label: str, text: str, style: str = "") -> Iterator[Row]:
    """Yield a text's rows, indented, with the label beside the first."""
    for index, row in enumerate(prose(text, style)):
        margin = label if index == 0 else ""
        yield row._replace(gutter=((f"{margin:<9} ", "quiet"),), hanging_indent=True)
