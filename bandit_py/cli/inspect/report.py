"""`factory report`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from bandit_py.actions.inspect.report import ActivityReport, report
from bandit_py.cli.gate_output import say_findings
from bandit_py.cli.inspect.report_parts import parts_view, say_parts
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.test_changes import is_accepted_by_reviewers
from bandit_py.core.describe.amounts import describe_spending, format_dollars
from bandit_py.core.describe.findings import probe_score
from bandit_py.core.describe.grading import chief_findings
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason, reverting_card
from bandit_py.core.state import State
from bandit_py.core.text import count, one_line
from bandit_py.core.usage import Usage

INDENT = " " * 6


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
        say_json(views | totals | {"obstacles": summary.obstacles} | parts_view(summary.parts))
        return
    since = datetime.fromtimestamp(summary.since, UTC).astimezone().strftime("%a %d %b %H:%M")
    counts = f"{len(summary.landed)} landed, {len(summary.review)} waiting for you"
    say(f"Since {since}: {counts}", bold=True)
    _say_cost(summary)
    for line in summary.obstacles:
        say(line, "yellow")
    reviewed = list(filter(is_accepted_by_reviewers, summary.landed))
    sections = {
        "Landed with test changes that reviewers accepted": reviewed,
        "Waiting for you": summary.review,
        "Landed": [card for card in summary.landed if not is_accepted_by_reviewers(card)],
        "Unfinished": summary.unfinished,
    }
    for heading, cards in sections.items():
        if cards:
            say(f"\n{heading}", bold=True)
        for card in cards:
            _say_card(summary.state, card)
    say_parts(summary.parts)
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


def _say_card(state: State, card: Card) -> None:
    """Print a card's title, why it waits or how it landed, its findings, and what to run next."""
    say(f"{card.id:>4}  {one_line(card.spec.title, 90)}")
    for line in filter(None, (full_reason(state, card), _describe_proof(card))):
        say(INDENT + line.replace("\n", "\n" + INDENT))
    say_findings(chief_findings(card), INDENT)
    if commands := _next_commands(card, is_reverted=bool(reverting_card(state, card))):
        say(INDENT + commands)


def _next_commands(card: Card, is_reverted: bool) -> str | None:
    """Return the commands with which to look at a card and act on it, if it waits or landed."""
    if card.column == "review":
        commands = f"Look: factory card {card.id}"
        work = card.attempt.work
        if work and work.head != work.base:
            commands += f"   Try it: factory open {card.id}"
        return commands
    if not card.delivery.commit:
        return None
    look = f"Look: factory diff {card.id}"
    if is_reverted:
        return look
    if card.delivery.stays:
        return f"{look}   Merge: git merge {card.branch}"
    return f"{look}   Undo: factory revert {card.id}"


def _describe_proof(card: Card) -> str | None:
    """Return a landed card's commit, evidence, rounds and cost, or another card's probes."""
    probes = _describe_probes(card)
    commit = card.delivery.commit
    if not commit:
        return probes and f"evidence {card.evidence}, {probes}"
    if card.is_plain_revert:
        return f"{commit[:8]}, gated, with no model turn"
    parts = (
        commit[:8],
        f"evidence {card.evidence}",
        probes,
        "approved by a person" if card.attempt.is_approved else None,
        count(card.rounds, "round"),
        format_dollars(card.usage),
    )
    return ", ".join(filter(None, parts))


def _describe_probes(card: Card) -> str | None:
    """Return how many probes were noticed, or that none ran on work that is not proven."""
    gate = card.attempt.gate
    if gate is None:
        return None
    if gate.why_no_probes and gate.evidence != "proven":
        return "no probe ran"
    return probe_score(gate)
