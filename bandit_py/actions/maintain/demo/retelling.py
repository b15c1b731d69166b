"""Retells a card's log in plain words, for someone who has never seen the factory."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import list_some, one_line


def retell(card: Card) -> Iterator[tuple[str, str]]:
    """Yield who spoke and what they said, for each turning point of the card."""
    for event in card.history(e.CardEvent):
        match event:
            case e.TurnFinished(said=said) if said.question:
                yield "agent", said.question
            case e.TurnFinished(step="work" | "strengthen", said=said) if said.summary:
                yield "agent", one_line(said.summary, 200)
            case e.GateFinished(step="gate", result=result):
                yield from (("factory", line) for line in _retell_gate(result))
            case e.CardRetried(note=str(note)) if event.question:
                yield "answer", note
            case e.CardLanded(commit=str(commit)):
                yield "factory", f"Landed on {card.spec.onto}, as commit {commit[:8]}."
            case e.StepFailed():
                yield "factory", describe_event(event)


def _retell_gate(result: GateResult) -> Iterator[str]:
    """Yield what the factory found when it ran the checks itself."""
    if result.waivable:
        files = list_some(result.guarded)
        yield f"Refused: the check passes only because the agent rewrote {files}."
    elif result.cause:
        yield f"Refused: {result.cause}."
    elif result.concerns:
        yield from (f"The checks pass, but there is a concern. {c.text}" for c in result.concerns)
    elif result.evidence == "proven":
        yield "Your check failed before the change, and passes after it."
    elif result.evidence == "shown":
        yield "The agent's test fails on the old code, and passes on the new."
    else:
        yield "The checks pass."
    if result.probes and not result.concerns:
        noticed = sum(probe.noticed for probe in result.probes)
        share = f"{noticed} of {len(result.probes)}"
        yield f"Broke the new code on purpose, and the tests noticed {share} breaks."
