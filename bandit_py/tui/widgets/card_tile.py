"""A card as it is drawn on the board."""

from collections.abc import Iterator

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.cards.card import Card
from bandit_py.core.text import count, one_line, without_colour
from bandit_py.tui.theme import COLUMN_INKS
from bandit_py.tui.widgets.pager import Part, Row
from bandit_py.tui.widgets.short_text import cost, dotted, duration, player

ROOMY_CELLS = 30
DOERS = dict.fromkeys(("gate", "recheck", "vet"), "the checks")
STAGES = {
    "plan": ("examine", "vet", "plan", "consult"),
    "work": ("work", "triage", "route", "revert"),
    "gate": ("gate",),
    "grade": ("grade",),
    "land": ("stack", "recheck", "land", "fetch"),
}


def tile(
    snapshot: DashboardSnapshot, card: Card, now: float, width: int, is_chosen: bool
) -> Iterator[Row]:
    bar = ("█ ", "accent") if is_chosen else ("▎ ", COLUMN_INKS.get(card.column, "line"))
    fill = f"on {'chosen' if is_chosen else 'tile'} @choose({card.id})"
    is_roomy = width >= ROOMY_CELLS
    title = (f"#{card.id} ", "bold accent"), (card.spec.title, "bold" if is_chosen else "")
    rows = [
        Row(title, most=2 if is_roomy or card.step else 3),
        *_facts(snapshot, card, now, is_roomy),
    ]
    if card.step and snapshot.daemon_runs and is_roomy:
        rows.append(Row(tuple(_stages(card.step.step, " › " if width >= 38 else " "))))
    for row in rows:
        if row.parts:
            yield row._replace(gutter=(bar,), fill=fill, right=(*row.right, (" " * is_roomy, "")))


def _facts(snapshot: DashboardSnapshot, card: Card, now: float, is_roomy: bool) -> Iterator[Row]:
    spent, reason = (cost(card.usage), "quiet"), snapshot.reasons.get(card.id)
    if card.column == "in-progress":
        yield from _flight(snapshot, card, now, is_roomy)
    elif card.column == "done":
        rounds = count(card.rounds, "round") if is_roomy else ""
        proof = (
            "approved" if card.attempt.is_approved and card.evidence == "none" else card.evidence
        )
        yield Row(dotted([(f"✓ {proof or 'done'}", "good"), (rounds, "quiet")]), right=(spent,))
    elif card.hold:
        yield Row(((card.hold.reason, "needs"),), most=4 if is_roomy else 3)
        key, verb = ("a", " approve") if card.hold.awaits_approval else ("r", " retry")
        yield Row(((key, "bold accent"), (verb, "quiet")), right=(spent,))
    else:
        priority = f"priority {card.spec.priority:+}" if card.spec.priority else ""
        checks = count(len(card.spec.checks), "check") if card.spec.checks else "no check"
        yield Row(dotted([(priority, "person"), (checks * (is_roomy or not priority), "quiet")]))
    if reason and not card.hold:
        yield Row(((reason, "italic quiet"),), most=2)
    if card.unread and card.column != "done":
        is_delivered = all(message.seq in card.running.delivered for message in card.unread)
        standing = "delivered" if is_delivered else "queued"
        yield Row(((f"» {count(len(card.unread), 'message')} {standing}", "person"),))


def _flight(snapshot: DashboardSnapshot, card: Card, now: float, is_roomy: bool) -> Iterator[Row]:
    step, spent = card.step, (cost(card.usage), "quiet")
    if not (step and snapshot.daemon_runs):
        what = f"{step.step} broke off" if step else "waits for its turn"
        yield Row(((what, "needs" if step else "quiet"),), right=(spent,) * is_roomy)
        return
    round_ = (f"round {step.round}" if is_roomy else f"r{step.round}", "")
    elapsed = (duration(now - step.time), "busy")
    yield Row(dotted([(f"▶ {step.step}", "bold busy"), round_]), right=(elapsed,))
    who = (
        [(step.role or "") * is_roomy, player(step.seat, is_roomy)]
        if step.seat
        else [DOERS.get(step.step, "git")]
    )
    yield Row(dotted((name, "quiet") for name in who), right=((" ", ""), spent))
    if action := latest_action(snapshot, card):
        yield Row((("› ", "busy"), (action, "italic")))


def latest_action(snapshot: DashboardSnapshot, card: Card) -> str:
    said = without_colour(snapshot.tails.get(card.id, "")).strip().rpartition("\n")[2]
    said = said[1:-1] if said.startswith("[") and said.endswith("]") else said
    return one_line(said or (card.running.progress.action if card.running.progress else ""))


def _stages(step: str, between: str) -> Iterator[Part]:
    at = next((n for n, steps in enumerate(STAGES.values()) if step in steps), -1)
    for n, name in enumerate(STAGES):
        yield between * bool(n), "busy" if n <= at else "quiet"
        yield (
            (f" {name} ", "bold reverse busy") if n == at else (name, "busy" if n < at else "quiet")
        )
