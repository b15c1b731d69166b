"""`factory why`."""

import textwrap
from typing import Annotated

import typer

from bandit_py.actions.inspect.why import LineOrigin, trace
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.receipt import check_lines
from bandit_py.core.text import clip, count

QUOTE_CHARACTERS = 1_200


def why(
    place: Annotated[str, typer.Argument(metavar="FILE[:LINE]", help="A file, or one line of it.")],
    as_json: AsJson = False,
) -> None:
    """Show the card that wrote a line: request, argument, agent, evidence and cost."""
    factory = open_current_factory()
    origins = trace(factory, place)
    latest, *earlier = origins
    if as_json:
        views = [card_view(factory.store.state, o.card) | _origin_view(o) for o in origins]
        say_json({"card": latest.card.id, "cards": views})
        return
    card = latest.card
    say(f"Card {card.id}: {card.spec.title}", bold=True)
    rows = [
        ("Commit", latest.commit),
        ("About", card.spec.body),
        ("Issue", card.spec.issue.url if card.spec.issue else ""),
        *(("Accept", criterion) for criterion in card.spec.accept),
        ("Agent", _describe_author(card)),
        ("Evidence", "\n".join(check_lines(card.attempt.gate)) if card.attempt.gate else ""),
        *((each.label, each.text) for each in card_findings(card)),
        ("Approved", "by a person" if card.attempt.is_approved else ""),
        ("Spent", f"{describe_spending(card.usage)}, in {count(card.rounds, 'round')}"),
    ]
    for name, value in rows:
        if value:
            say(f"{name:<9} " + clip(value, QUOTE_CHARACTERS).replace("\n", "\n" + " " * 10))
    for entry in latest.thread:
        say(f"\n{entry.heading}", bold=True)
        say(textwrap.indent(clip(entry.text, QUOTE_CHARACTERS), "│ ", lambda line: True))
    if earlier:
        say("\nEarlier cards", bold=True)
    for origin in earlier:
        say(f"{origin.card.id:>4}  {origin.commit[:8]}  {origin.card.spec.title}")
    say(f"\nThe whole story: factory card {card.id}")


def _origin_view(origin: LineOrigin) -> dict[str, object]:
    """Return the commit, agent, model and discussion behind a line, as `--json` prints them."""
    turn = origin.card.attempt.work_turn.turn if origin.card.attempt.work_turn else None
    return {
        "commit": origin.commit,
        "agent": turn.seat.agent if turn else None,
        "model": (turn.model or turn.seat.model) if turn else None,
        "thread": [{"heading": entry.heading, "text": entry.text} for entry in origin.thread],
    }


def _describe_author(card: Card) -> str:
    """Return which agent, model and role made a card's change."""
    if not card.attempt.work_turn:
        return "none: git made the change"
    turn = card.attempt.work_turn.turn
    model = turn.model or turn.seat.model or "its own default model"
    return f"{turn.seat.agent}, on {model}, as the {turn.role}"
