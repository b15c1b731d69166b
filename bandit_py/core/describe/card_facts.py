"""Lists a card's facts for `factory card` and its page. A text is empty where none applies."""

from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Seat
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.describe.json_views import unpriced_turns
from bandit_py.core.text import count

Fact = tuple[str, str | None]  # A label and its text.


def request_facts(card: Card) -> list[Fact]:
    """Return what the card asks for: its text, its criteria, its checks and its files."""
    spec = card.spec
    times = f" ({spec.repeat} times in a row)" if spec.repeat > 1 else ""
    exam = card.attempt.exam
    return [
        ("About", spec.body),
        ("Issue", f"{spec.issue.url} (untrusted)\n{spec.issue.text}" if spec.issue else None),
        *(("Accept", criterion) for criterion in spec.accept),
        *(("Check", check + times) for check in spec.checks),
        *(("Check", f"{check} (model-written, not approved)") for check in spec.model_checks),
        ("From", f"Phase {spec.origin.number} of {spec.origin.source}" if spec.origin else None),
        ("From", spec.trigger.text if spec.trigger else None),
        *(("With", file.path) for file in spec.given),
        ("Hidden", count(len(spec.holdouts), "check") if spec.holdouts else None),
        ("Examiner", count(len(exam), "model-written check") if exam else None),
        ("Allow", ", ".join(spec.allow)),
    ]


def work_facts(card: Card) -> list[Fact]:
    """Return where the card's work is and where it goes, who did it, and in how many rounds."""
    spec = card.spec
    turns = f", in {count(len(card.turns), 'turn')}" if card.turns else ""
    return [
        ("Child", spec.to),
        ("Target", spec.onto),
        ("Branch", card.live_branch),
        ("Work", card.attempt.work.head if card.live_branch and card.attempt.work else None),
        ("Pull", card.delivery.pull_request.url if card.delivery.pull_request else None),
        ("Commit", card.delivery.commit),
        *(("Output", path) for path in card.outputs or spec.outputs),
        ("Crew", _describe_crew(card)),
        ("Rounds", f"{card.rounds}{turns}"),
    ]


def closing_facts(card: Card) -> list[Fact]:
    """Return whether a person approved the card's work, and what the card has spent."""
    unpriced = unpriced_turns(card)
    partly = f", and {count(unpriced, 'turn')} of unknown cost" if unpriced else ""
    spent = describe_spending(card.usage) + (partly if card.usage.cost_usd else "")
    return [
        ("Approved", "by a person" if card.attempt.is_approved else None),
        ("Spent", spent if card.turns or card.mirror else None),
    ]


def _describe_crew(card: Card) -> str:
    """Return a line for each agent and model that worked on the card, with the roles it played."""
    roles: dict[str, dict[str, None]] = {}
    for turn in card.turns:
        model = turn.model or turn.seat.model
        # An agent reported the model, so it is not validated as a setting would be.
        seat = Seat.model_construct(
            agent=turn.seat.agent, model=model, transport=turn.seat.transport
        )
        roles.setdefault(seat.label, {})[turn.role] = None
    return "\n".join(f"{', '.join(names)}: {label}" for label, names in roles.items())
