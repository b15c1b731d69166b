"""`factory report`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from bandit_py.actions.inspect import report as reporting
from bandit_py.cli.options import AsJson, here
from bandit_py.cli.output import say, say_json
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_spending, format_dollars
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason, reverting_card
from bandit_py.core.text import count, one_line


def report(
    hours: Annotated[
        float, typer.Option(metavar="N", min=0, max=100_000, help="How far back to look.")
    ] = 24,
    as_json: AsJson = False,
) -> None:
    """Show what landed, what waits for you and what it cost."""
    page = reporting.report(here(), hours)
    groups = {"review": page.review, "landed": page.landed, "unfinished": page.unfinished}
    if as_json:
        views = {name: [card_view(page.state, c) for c in cards] for name, cards in groups.items()}
        totals = {
            "cost_usd": page.spent.cost_usd,
            "estimated": page.spent.estimated,
            "turns_of_unknown_cost": page.unpriced_turns,
            "tokens": page.spent.tokens,
            "children_cost_usd": {name: part.cost_usd for name, part in page.children.items()},
        }
        say_json(views | totals | {"obstacles": page.obstacles})
        return
    since = datetime.fromtimestamp(page.since, UTC).astimezone().strftime("%a %d %b %H:%M")
    say(f"Since {since}: {len(page.landed)} landed, {len(page.review)} waiting for you", bold=True)
    _say_cost(page)
    for line in page.obstacles:
        say(line, "yellow")
    for name, cards in groups.items():
        if cards:
            say(f"\n{'Waiting for you' if name == 'review' else name.title()}", bold=True)
        for card in cards:
            say(f"{card.id:>4}  {one_line(card.spec.title, 90)}")
            details = _details(card, is_reverted=bool(reverting_card(page.state, card)))
            for line in filter(None, (full_reason(page.state, card), *details)):
                say(f"      {line}")
    if page.unfinished and not page.daemon_runs:
        say("\nNo daemon is running. Go on with: factory start")


def _say_cost(page: reporting.NightReport) -> None:
    has_spent = page.unpriced_turns or page.spent.cost_usd is not None
    line = f"Spent: {describe_spending(page.spent) if has_spent else 'nothing'}"
    if page.spent.cost_usd is not None and page.unpriced_turns:
        line += f", and {count(page.unpriced_turns, 'turn')} of unknown cost"
    elif page.spent.cost_usd is not None and page.landed and not page.children:
        each = page.spent.model_copy(update={"cost_usd": page.spent.cost_usd / len(page.landed)})
        line += f" ({format_dollars(each)} for each landed card)"
    say(line)
    for name, part in page.children.items():
        say(f"  of that in {name}: {describe_spending(part)}")


def _details(card: Card, is_reverted: bool) -> list[str]:
    if card.column == "review":
        has_work = card.attempt.work and card.attempt.work.head != card.attempt.work.base
        return [
            f"Look: factory card {card.id}" + f"   Try it: factory open {card.id}" * bool(has_work)
        ]
    if not card.delivery.commit:
        return []
    word = ", approved by a person" if card.attempt.is_approved else ""
    facts = (
        f"{card.delivery.commit[:8]}, evidence {card.evidence}{word}, {count(card.rounds, 'round')}"
    )
    facts += f", {format_dollars(card.usage)}"
    if card.is_plain_revert:
        facts = f"{card.delivery.commit[:8]}, gated, with no model turn"
    undo = (
        f"Merge: git merge {card.branch}"
        if card.delivery.stays
        else f"Undo: factory revert {card.id}"
    )
    return [facts, f"Look: factory diff {card.id}" + ("" if is_reverted else f"   {undo}")]
