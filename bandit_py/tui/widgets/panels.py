"""The dashboard's panels: the crew, the selected card, the event stream and the welcome."""

from collections.abc import Iterable, Iterator

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.cards.card import Card
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.describe.event_marks import is_shown
from bandit_py.core.describe.findings import Finding
from bandit_py.core.describe.grading import chief_findings
from bandit_py.core.describe.receipt import is_only_on_base, runs_by_check
from bandit_py.core.describe.step_events import describe_gate
from bandit_py.core.describe.transcripts import tool_call
from bandit_py.core.events.results import CheckRun, GateResult
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import BLANK, Part, Row, line, prose
from bandit_py.tui.widgets.short_text import event_row, seat_name, short_cost

PREVIEW_LINES = 12
WELCOME = (
    ("n", "adds a card: a title, and a check that proves it"),
    ("s", "starts the daemon, which has agents do the cards"),
    ("?", "shows every key"),
)


def crew(snapshot: DashboardSnapshot, width: int) -> Iterator[Row]:
    """Yield a row for each role, with its agent and the cards that it works on, busy ones first."""
    state = snapshot.state
    busy = {
        role: [f"#{card.id}" for card in snapshot.running if card.step and card.step.role == role]
        for role in (*MAIN_ROLES, *sorted(state.crew))
        if role in state.crew
    }
    indent = min(12, max(map(len, busy), default=0))
    for role, cards in sorted(busy.items(), key=lambda item: not item[1]):
        seat = state.seat(role)
        has_guidance = any(g.role == role for g in state.guidance.values())
        if cards:
            sign = "● "
            activity = " " + (" ".join(cards) if len(cards) < 4 else f"{len(cards)} cards")
            colour = "busy"
        elif seat.label in state.backoffs:
            sign = "! "
            activity = " waits"
            colour = "needs"
        else:
            sign = "○ "
            activity = ""
            colour = "quiet"
        name = (
            (f"{role:<{indent}} ", "bold" if cards else ""),
            (seat_name(seat, width > 30), "quiet"),
        )
        right = (" »" if has_guidance else "", "person"), (activity, colour)
        yield Row(name, ((sign, colour),), right, f"@chat('{role}')")


def stream(snapshot: DashboardSnapshot, limit: int) -> list[Row]:
    """Return rows for the latest events that are worth showing, `limit` at most."""
    shown = [event for event in snapshot.events if is_shown(event)][-limit:]
    return [event_row(event) for event in shown] or [line("Nothing yet.", "quiet")]


def preview(snapshot: DashboardSnapshot, card: Card | None) -> Iterator[Row]:
    """Yield the selected card's live output, or else its title, criteria and checks."""
    if card is None:
        yield line("No card is chosen.", "quiet")
    elif tail := snapshot.tails.get(card.id, "").strip():
        yield from transcript_rows("\n".join(tail.split("\n")[-PREVIEW_LINES:]))
    else:
        yield line(card.spec.title, "bold", 2)
        for criterion in card.spec.accept[:2]:
            yield Row(((criterion, "quiet"),), (("• ", "quiet"),), max_lines=2, hanging_indent=True)
        yield BLANK
        if card.attempt.gate:
            verdict, *checks = gate_rows(card.attempt.gate)
            yield from [verdict, *finding_rows(chief_findings(card), 4), *checks][:6]
        else:
            yield from (Row(((check, ""),), (("$ ", "quiet"),)) for check in card.spec.checks[:4])


def aside(card: Card) -> Iterator[Row]:
    """Yield the side panel of a card's page: criteria, checks, gate result, turns and branch."""
    for heading, texts, sign in (
        ("Accept", card.spec.accept, "• "),
        ("Checks", card.spec.checks, "$ "),
    ):
        if texts:
            yield line(heading, "bold")
            yield from (
                Row(((t, ""),), ((sign, "quiet"),), max_lines=4, hanging_indent=True)
                for t in texts[:8]
            )
            yield BLANK
    if card.attempt.gate:
        yield from gate_rows(card.attempt.gate)
        yield from finding_rows(chief_findings(card), 4)
        yield BLANK
    if card.turns:
        yield line("Turns", "bold")
        yield from _turn_rows(card)
        yield BLANK
    yield line("Branch", "bold")
    yield line(f"{card.branch} → {card.spec.onto}", "quiet", 2)


def _turn_rows(card: Card) -> Iterator[Row]:
    """Yield a row for each role and agent, with how many turns it took and what they cost."""
    for role, seat in dict.fromkeys((turn.role, turn.seat) for turn in card.turns):
        spent = [turn.usage for turn in card.turns if (turn.role, turn.seat) == (role, seat)]
        who = (f"{len(spent)} × {role} ", ""), (seat_name(seat), "quiet")
        yield Row(who, right=((f" {short_cost(sum(spent, Usage()))}", ""),))


def transcript_rows(text: str) -> Iterator[Row]:
    """Yield a transcript's rows, with tool calls such as `[Edit: app.py]` highlighted."""
    for row in prose(text):
        if call := tool_call(row.parts[0][0]):
            name, detail = call
            parts = (f"{name} ", "bold busy"), (detail, "quiet")
            yield row._replace(parts=parts, gutter=(("› ", "busy"),), hanging_indent=True)
        else:
            yield row


def gate_rows(result: GateResult) -> Iterator[Row]:
    """Yield the gate's result, then each check's outcome on the base and on the candidate."""
    yield line(f"Gate: {describe_gate(result)}", "bold good" if result.green else "bold bad", 4)
    for (name, command), runs in runs_by_check(result).items():
        before = runs.get("base+tests") or runs.get("base")
        after = runs.get("candidate")
        parts = [(command or name, "")]
        if "base+tests" in runs:
            parts.append((" (on the base with the new tests)", "quiet"))
        if own := runs.get("yardstick"):
            parts.append((f" ({'green' if own.green else 'red'} with the base's tests)", "needs"))
        outcomes = [_outcome(before)]
        if not is_only_on_base(runs):
            outcomes += [(" → ", "quiet"), _outcome(after)]
        gutter = (*outcomes, ("  ", ""))
        yield Row(tuple(parts), gutter, max_lines=3, hanging_indent=True)
    yield from (line(note, "quiet", 4) for note in result.notes)


def finding_rows(findings: Iterable[Finding], max_lines: int) -> Iterator[Row]:
    """Yield a row for each finding, in the colour of what needs a person if it is a warning."""
    for each in findings:
        text = (each.text, "needs" if each.is_warning else "")
        yield Row(((f"{each.label}: ", "quiet"), text), max_lines=max_lines)


def welcome(width: int) -> Iterator[Row]:
    """Yield the text of an empty board, which names the first keys to press."""
    margin = " " * max(0, (width - 54) // 2)
    yield line(f"{margin}The board is empty.", "bold")
    yield BLANK
    for key, words in WELCOME:
        yield Row(((f" {key} ", "bold reverse accent"), (f"  {words}", "")), ((margin, ""),))
        yield BLANK
    yield line(f"{margin}To see a whole run first, quit and try: factory demo", "quiet")


def _outcome(run: CheckRun | None) -> Part:
    """Return a check run's outcome as coloured text: green, red or not run."""
    if run is None:
        return "not run", "quiet"
    return ("✓ green", "good") if run.green else ("✗ red  ", "bad")
