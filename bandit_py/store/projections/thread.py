"""A card's thread: everything that was said about it, other than the work and its verdicts."""

from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.store.blobs import Blobs

_STEPS = {"plan": "the plan", "triage": "on the red gate", "route": "the route"}
_OCCASIONS = {
    "plan": "on the plan",
    "wall": "on rounds that failed alike",
    "last": "a last word",
    "word": "on what the user said",
}


@dataclass(frozen=True)
class ThreadEntry:
    heading: str
    text: str


def thread_of(card: Card, blobs: Blobs) -> list[ThreadEntry]:
    entries = []
    for event in card.events:
        match event:
            case e.TurnFinished(turn=turn) if event.step == "consult" or event.step in _STEPS:
                topic = _STEPS.get(event.step) or _OCCASIONS[turn.occasion or "plan"]
                text = blobs.text(turn.reply).strip() or "(an empty reply, which decides nothing)"
                entries.append(ThreadEntry(f"{turn.role}: {topic} (round {turn.round})", text))
            case e.MessageSent():
                entries.append(ThreadEntry(f"the user, to the {event.role}", event.text))
            case e.MessageAnswered():
                entries.append(
                    ThreadEntry(f"{event.role}: in the chat", blobs.text(event.reply).strip())
                )
            case e.TurnFinished(step="grade", turn=turn) if not event.said.sound_verdict:
                flaw = (
                    "passed it with a criterion unmet" if event.said.verdict else "was unreadable"
                )
                text = f"The {turn.role}'s reply in round {turn.round} {flaw}, so it is no verdict."
                entries.append(ThreadEntry("factory", text))
            case e.Note():
                entries.append(ThreadEntry("factory", event.text))
            case e.CardRetried(note=str(note)):
                entries.append(ThreadEntry("the user", note))
    return entries


def render_thread(card: Card, entries: list[ThreadEntry]) -> str:
    parts = (f"## {entry.heading}\n\n{entry.text}\n" for entry in entries)
    return "\n".join([f"# The thread of card {card.id}\n", *parts])
