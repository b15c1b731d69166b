"""A card as it is drawn on the board."""

from collections.abc import Iterator

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.attempts.findings import running_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.story_entries import landed_at
from bandit_py.core.events import CardHeld
from bandit_py.core.text import count
from bandit_py.tui.theme import COLUMN_COLOURS
from bandit_py.tui.widgets.pager import Part, Row
from bandit_py.tui.widgets.short_text import (
    concern_count,
    join_with_dots,
    seat_name,
    short_cost,
    short_date,
    short_duration,
)

WIDE_TILE_CELLS = 30
RUNNER_NAMES = dict.fromkeys(("gate", "recheck", "vet", "compare"), "the checks")
STAGES = {
    "plan": ("examine", "vet", "plan", "consult"),
    "work": ("work", "strengthen", "triage", "route", "revert"),
    "gate": ("gate",),
    "grade": ("grade", "compare", "settle", "adopt"),
    "land": ("stack", "recheck", "land", "fetch"),
}


def tile(
    snapshot: DashboardSnapshot, card: Card, now: float, width: int, is_selected: bool
) -> Iterator[Row]:
    """Yield the rows of a card on the board: its title, its status and the stage that it is at."""
    bar = ("█ ", "accent") if is_selected else ("▎ ", COLUMN_COLOURS.get(card.column, "line"))
    fill = f"on {'chosen' if is_selected else 'tile'} @choose({card.id})"
    is_wide = width >= WIDE_TILE_CELLS
    title = (f"#{card.id} ", "bold accent"), (card.spec.title, "bold" if is_selected else "")
    rows = [
        Row(title, max_lines=2 if is_wide or card.step else 3),
        *_status_rows(snapshot, card, now, is_wide),
    ]
    if card.step and snapshot.daemon_runs and is_wide:
        rows.append(Row(tuple(_stages(card.step.step, " › " if width >= 38 else " "))))
    padding = (" " if is_wide else "", "")
    for row in rows:
        if row.parts:
            yield row._replace(gutter=(bar,), fill=fill, right=(*row.right, padding))


def _status_rows(
    snapshot: DashboardSnapshot, card: Card, now: float, is_wide: bool
) -> Iterator[Row]:
    """Yield the rows under a tile's title, which depend on the card's column."""
    spent = (short_cost(card.usage), "quiet")
    reason = snapshot.reasons.get(card.id)
    if card.column == "in-progress":
        yield from _progress_rows(snapshot, card, now, is_wide)
    elif card.column == "done":
        rounds = count(card.rounds, "round") if is_wide else ""
        proof: str | None = card.evidence
        if card.attempt.is_approved and card.evidence == "none":
            proof = "approved"
        yield Row(
            join_with_dots([(f"✓ {proof or 'done'}", "good"), (rounds, "quiet")]), right=(spent,)
        )
        if landed := landed_at(card):
            yield Row(((short_date(landed, now), "quiet"),))
    elif card.hold:
        yield Row(((card.hold.reason, "needs"),), max_lines=4 if is_wide else 3)
        key, verb = _key_for(card.hold)
        yield Row(((key, "bold accent"), (f" {verb}", "quiet")), right=(spent,))
    else:
        priority = f"priority {card.spec.priority:+}" if card.spec.priority else ""
        checks = count(len(card.spec.checks), "check") if card.spec.checks else "no check"
        if priority and not is_wide:
            checks = ""
        yield Row(join_with_dots([(priority, "person"), (checks, "quiet")]))
    if card.attempt.gate and card.attempt.gate.concerns:
        yield Row((concern_count(card),))
    if reason and not card.hold:
        yield Row(((reason, "italic quiet"),), max_lines=2)
    if card.unread and card.column != "done":
        is_delivered = all(message.seq in card.running.delivered for message in card.unread)
        status = "delivered" if is_delivered else "queued"
        yield Row(((f"» {count(len(card.unread), 'message')} {status}", "person"),))


def _progress_rows(
    snapshot: DashboardSnapshot, card: Card, now: float, is_wide: bool
) -> Iterator[Row]:
    """Yield an in-progress card's step, time, agent and latest action, or why nothing runs."""
    step = card.step
    spent = (short_cost(card.usage), "quiet")
    if not (step and snapshot.daemon_runs):
        what = f"{step.step} broke off" if step else "waits for its turn"
        yield Row(((what, "needs" if step else "quiet"),), right=(spent,) if is_wide else ())
        return
    round_ = (f"round {step.round}" if is_wide else f"r{step.round}", "")
    elapsed = (short_duration(now - step.time), "busy")
    yield Row(join_with_dots([(f"▶ {step.step}", "bold busy"), round_]), right=(elapsed,))
    if attempt := running_attempt(card, snapshot.state.settings):
        yield Row(((attempt, "busy"),))
    if not step.seat:
        who = [RUNNER_NAMES.get(step.step, "git")]
    elif is_wide:
        who = [step.role or "", seat_name(step.seat)]
    else:
        who = [seat_name(step.seat, with_model=False)]
    yield Row(join_with_dots((name, "quiet") for name in who), right=((" ", ""), spent))
    if action := snapshot.latest_action(card):
        yield Row((("› ", "busy"), (action, "italic")))


def _stages(step: str, between: str) -> Iterator[Part]:
    """Yield the names of the stages from plan to land, with that of this step highlighted."""
    current = next((index for index, steps in enumerate(STAGES.values()) if step in steps), -1)
    for index, name in enumerate(STAGES):
        colour = "busy" if index <= current else "quiet"
        if index > 0:
            yield between, colour
        if index == current:
            yield f" {name} ", "bold reverse busy"
        else:
            yield name, colour


def _key_for(hold: CardHeld) -> tuple[str, str]:
    """Return the key that ends a hold, and the name of its action."""
    if hold.code == "question":
        return "a", "answer"
    if hold.awaits_approval:
        return "a", "approve"
    if hold.command == f"factory cancel {hold.card}":
        return "x", "cancel"
    return "r", "retry"
