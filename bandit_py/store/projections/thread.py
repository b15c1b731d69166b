"""A card's thread: everything that was said about it, other than the work and its verdicts."""

from typing import Literal, NamedTuple

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.store.blobs import Blobs

_STEP_TOPICS = {
    "plan": "the plan",
    "strengthen": "on the gate's concerns",
    "triage": "on the red gate",
    "route": "the route",
}
_CONSULT_TOPICS = {
    "plan": "on the plan",
    "wall": "on rounds that failed alike",
    "last": "a last word",
    "word": "on what the user said",
}


class ThreadEntry(NamedTuple):
    """One thing that was said about a card. The heading names the speaker and the topic."""

    heading: str
    text: str
    kind: Literal["agent", "factory", "user_message", "retry_note"] = "agent"

    @property
    def is_from_user(self) -> bool:
        return self.kind in ("user_message", "retry_note")


def thread_of(card: Card, blobs: Blobs) -> list[ThreadEntry]:
    """Return what the user, the roles and the factory said about the card, oldest first."""
    entries = (_entry_of(event, blobs) for event in card.events)
    return [entry for entry in entries if entry]


def render_thread(card: Card, entries: list[ThreadEntry]) -> str:
    """Return the card's thread as a Markdown page."""
    parts = (f"## {entry.heading}\n\n{entry.text}\n" for entry in entries)
    return "\n".join([f"# The thread of card {card.id}\n", *parts])


def _entry_of(event: e.CardEvent, blobs: Blobs) -> ThreadEntry | None:
    """Return what the event adds to the card's thread, if anything."""
    match event:
        case e.TurnFinished(turn=turn) if event.step == "consult" or event.step in _STEP_TOPICS:
            topic = _STEP_TOPICS.get(event.step) or _CONSULT_TOPICS[turn.occasion or "plan"]
            text = blobs.text(turn.reply).strip() or "(an empty reply, which decides nothing)"
            return ThreadEntry(f"{turn.role}: {topic} (round {turn.round})", text)
        case e.MessageSent():
            return ThreadEntry(f"the user, to the {event.role}", event.text, "user_message")
        case e.MessageAnswered():
            return ThreadEntry(f"{event.role}: in the chat", blobs.text(event.reply).strip())
        case e.TurnFinished(step="grade", turn=turn) if not event.said.sound_verdict:
            flaw = "passed it with a criterion unmet" if event.said.verdict else "was unreadable"
            text = f"The {turn.role}'s reply in round {turn.round} {flaw}, so it is no verdict."
            return ThreadEntry("factory", text, "factory")
        case e.Note():
            return ThreadEntry("factory", event.text, "factory")
        case e.CardRetried(note=str(note), question=str(question)):
            return ThreadEntry("the user, in answer", f"{question}\n\nAnswer: {note}", "retry_note")
        case e.CardRetried(note=str(note)):
            return ThreadEntry("the user", note, "retry_note")
    return None
