"""The panels under the columns: the crew, the chosen card, and the event stream."""

from collections.abc import Iterator

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.cards.card import Card
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.describe.events import describe_gate
from bandit_py.core.events.results import CheckRun, GateResult
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import BLANK, Part, Row, line, prose
from bandit_py.tui.widgets.short_text import cost, event_row, is_shown, player

PEEK_LINES = 12
WELCOME = (
    ("n", "adds a card: a title, and a check that proves it"),
    ("s", "starts the daemon, which has agents do the cards"),
    ("?", "shows every key"),
)


def crew(snapshot: DashboardSnapshot, width: int) -> Iterator[Row]:
    state = snapshot.state
    busy = {
        role: [f"#{card.id}" for card in snapshot.running if card.step and card.step.role == role]
        for role in (*MAIN_ROLES, *sorted(state.crew))
        if role in state.crew
    }
    indent = min(12, max(map(len, busy), default=0))
    for role, cards in sorted(busy.items(), key=lambda item: not item[1]):
        seat, guided = state.seat(role), any(g.role == role for g in state.guidance.values())
        sign, doing = ("● ", " ".join(cards)) if cards else ("○ ", "")
        doing = doing if len(cards) < 4 else f"{len(cards)} cards"
        ink = "busy" if cards else "quiet"
        if seat.label in state.backoffs and not cards:
            sign, doing, ink = "! ", "waits", "needs"
        name = (f"{role:<{indent}} ", "bold" if cards else ""), (player(seat, width > 30), "quiet")
        right = (" »" * guided, "person"), (f" {doing}" * bool(doing), ink)
        yield Row(name, ((sign, ink),), right, f"@chat('{role}')")


def stream(snapshot: DashboardSnapshot, most: int) -> list[Row]:
    shown = [event for event in snapshot.events if is_shown(event)][-most:]
    return [event_row(event) for event in shown] or [line("Nothing yet.", "quiet")]


def peek(snapshot: DashboardSnapshot, card: Card | None) -> Iterator[Row]:
    if card is None:
        yield line("No card is chosen.", "quiet")
    elif tail := snapshot.tails.get(card.id, "").strip():
        yield from transcript_rows("\n".join(tail.split("\n")[-PEEK_LINES:]))
    else:
        yield line(card.spec.title, "bold", 2)
        for criterion in card.spec.accept[:2]:
            yield Row(((criterion, "quiet"),), (("• ", "quiet"),), most=2, hangs=True)
        yield BLANK
        if card.attempt.gate:
            yield from list(gate_rows(card.attempt.gate))[:6]
        else:
            yield from (Row(((check, ""),), (("$ ", "quiet"),)) for check in card.spec.checks[:4])


def aside(card: Card) -> Iterator[Row]:
    """What stays beside the dossier's tabs on a wide screen."""
    for heading, texts, sign in (
        ("Accept", card.spec.accept, "• "),
        ("Checks", card.spec.checks, "$ "),
    ):
        if texts:
            yield line(heading, "bold")
            yield from (Row(((t, ""),), ((sign, "quiet"),), most=4, hangs=True) for t in texts[:8])
            yield BLANK
    if card.attempt.gate:
        yield from (*gate_rows(card.attempt.gate), BLANK)
    yield from [line("Turns", "bold")] * bool(card.turns)
    for role, seat in dict.fromkeys((turn.role, turn.seat) for turn in card.turns):
        spent = [turn.usage for turn in card.turns if (turn.role, turn.seat) == (role, seat)]
        who = (f"{len(spent)} × {role} ", ""), (player(seat), "quiet")
        yield Row(who, right=((f" {cost(sum(spent, Usage()))}", ""),))
    yield from [BLANK] * bool(card.turns)
    yield line("Branch", "bold")
    yield line(f"{card.branch} → {card.spec.onto}", "quiet", 2)


def transcript_rows(text: str) -> Iterator[Row]:
    """A tool call is a line such as `[Edit: app.py]`."""
    for row in prose(text):
        words = row.parts[0][0]
        name, colon, detail = words[1:-1].partition(": ")
        if colon and words.startswith("[") and words.endswith("]"):
            parts = (f"{name} ", "bold busy"), (detail, "quiet")
            yield row._replace(parts=parts, gutter=(("› ", "busy"),), hangs=True)
        else:
            yield row


def gate_rows(result: GateResult) -> Iterator[Row]:
    """The gate's word, then each check as base → candidate."""
    yield line(f"Gate: {describe_gate(result)}", "bold good" if result.green else "bold bad", 4)
    checks: dict[tuple[str, str], dict[str, CheckRun]] = {}
    for run in result.runs:
        checks.setdefault((run.name, run.command), {})[run.side] = run
    for (name, command), runs in checks.items():
        before, after = runs.get("base+tests") or runs.get("base"), runs.get("candidate")
        parts = [(command or name, "")]
        if "base+tests" in runs:
            parts.append((" (on the base with the new tests)", "quiet"))
        if own := runs.get("yardstick"):
            parts.append((f" ({'green' if own.green else 'red'} with the base's tests)", "needs"))
        gutter = _outcome(before), (" → ", "quiet"), _outcome(after), ("  ", "")
        yield Row(tuple(parts), gutter, most=3, hangs=True)
    yield from (line(note, "quiet", 4) for note in result.notes)


def welcome(width: int) -> Iterator[Row]:
    margin = " " * max(0, (width - 54) // 2)
    yield line(f"{margin}The board is empty.", "bold")
    yield BLANK
    for key, words in WELCOME:
        yield Row(((f" {key} ", "bold reverse accent"), (f"  {words}", "")), ((margin, ""),))
        yield BLANK
    yield line(f"{margin}To see a whole run first, quit and try: factory demo", "quiet")


def _outcome(run: CheckRun | None) -> Part:
    if run is None:
        return "not run", "quiet"
    return ("✓ green", "good") if run.green else ("✗ red  ", "bad")
