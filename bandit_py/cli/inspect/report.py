"""`factory report`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from bandit_py.actions.inspect.report import ActivityReport, report
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import describe_spending, format_dollars
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason, reverting_card
from bandit_py.core.text import count, one_line
from bandit_py.core.usage import Usage


def show_report(
    hours: Annotated[
        float, typer.Option(metavar="N", min=0, max=100_000, help="How far back to look.")
    ] = 24,
    as_json: AsJson = False,
) -> None:
    """Show what landed, what waits for you and what it cost."""
    summary = report(open_current_factory(), hours)
    groups = {"review": summary.review, "landed": summary.landed, "unfinished": summary.unfinished}
    if as_json:
        views = {
            name: [card_view(summary.state, c) for c in cards] for name, cards in groups.items()
        }
        totals = {
            "cost_usd": summary.spent.cost_usd,
            "estimated": summary.spent.estimated,
            "turns_of_unknown_cost": summary.unpriced_turns,
            "tokens": summary.spent.tokens,
            "children_cost_usd": {name: part.cost_usd for name, part in summary.children.items()},
        }
        say_json(views | totals | {"obstacles": summary.obstacles})
        return
    since = datetime.fromtimestamp(summary.since, UTC).astimezone().strftime("%a %d %b %H:%M")
    counts = f"{len(summary.landed)} landed, {len(summary.review)} waiting for you"
    say(f"Since {since}: {counts}", bold=True)
    _say_cost(summary)
    for line in summary.obstacles:
        say(line, "yellow")
    for name, cards in groups.items():
        if cards:
            say(f"\n{'Waiting for you' if name == 'review' else name.title()}", bold=True)
        for card in cards:
            say(f"{card.id:>4}  {one_line(card.spec.title, 90)}")
            details = _detail_lines(card, is_reverted=bool(reverting_card(summary.state, card)))
            for line in filter(None, (full_reason(summary.state, card), *details)):
                say(f"      {line}")
    if summary.unfinished and not summary.daemon_runs:
        say("\nNo daemon is running. Go on with: factory start")


def _say_cost(summary: ActivityReport) -> None:
    """Print what was spent: in all, for each landed card, and in each child factory."""
    has_spent = summary.unpriced_turns or summary.spent.cost_usd is not None
    line = f"Spent: {describe_spending(summary.spent) if has_spent else 'nothing'}"
    if summary.spent.cost_usd is not None and summary.unpriced_turns:
        line += f", and {count(summary.unpriced_turns, 'turn')} of unknown cost"
    elif summary.spent.cost_usd is not None and summary.landed and not summary.children:
        dollars = summary.spent.cost_usd / len(summary.landed)
        each = Usage(cost_usd=dollars, estimated=summary.spent.estimated)
        line += f" ({format_dollars(each)} for each landed card)"
    say(line)
    for name, part in summary.children.items():
        say(f"  of that in {name}: {describe_spending(part)}")


def _detail_lines(card: Card, is_reverted: bool) -> list[str]:
    """Return the lines under a card in the report: how it landed, and the commands to use next."""
    if card.column == "review":
        commands = f"Look: factory card {card.id}"
        work = card.attempt.work
        if work and work.head != work.base:
            commands += f"   Try it: factory open {card.id}"
        return [commands]
    if not card.delivery.commit:
        return []
    facts = f"{card.delivery.commit[:8]}, {_describe_proof(card)}"
    look = f"Look: factory diff {card.id}"
    if is_reverted:
        return [facts, look]
    if card.delivery.stays:
        return [facts, f"{look}   Merge: git merge {card.branch}"]
    return [facts, f"{look}   Undo: factory revert {card.id}"]


def _describe_proof(card: Card) -> str:
    """Return a landed card's evidence, approval, rounds and cost in one phrase."""
    if card.is_plain_revert:
        return "gated, with no model turn"
    approval = ", approved by a person" if card.attempt.is_approved else ""
    rounds = count(card.rounds, "round")
    return f"evidence {card.evidence}{approval}, {rounds}, {format_dollars(card.usage)}"
