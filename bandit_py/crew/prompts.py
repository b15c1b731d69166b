"""Builds a turn's prompt from the role's voice, the step's template and the card's history."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import jinja2

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import summonable
from bandit_py.core.cards.replies import keyword_line
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.text import clip, without_colour
from bandit_py.shipped import ROLES
from bandit_py.store.blobs import Blobs
from bandit_py.store.config_files import PLAN, PRINCIPLES
from bandit_py.store.projections.thread import ThreadEntry, thread_of

MAX_QUOTED_CHARACTERS = 12_000
MAX_THREAD_CHARACTERS = 60_000
MAX_MEMORY_CHARACTERS = 8_000
MAX_NOTES = 20


@dataclass(frozen=True)
class PromptBuilder:
    """What the log held when the step began. Each step's template shows only its own part."""

    card: Card | None
    settings: Settings
    files: Mapping[str, str]
    crew: Mapping[str, Serf]
    blobs: Blobs
    guidance: Sequence[e.GuidanceGiven] = ()

    def prompt(self, step: str, role: str, facts: Mapping[str, object]) -> str:
        roles = {role, "actor"} if step == "work" else {role}
        addressed = roles | ({"grader", "reviewer"} if step == "grade" else set())
        known = {
            "role": role,
            "voice": self._file(f"serfs/{role}/prompt.md"),
            "mission": self._mission(role),
            "memory": self._memory(roles),
            "guidance": [given.text for given in self.guidance if given.role in addressed],
            "plan": self._file(PLAN),
            "principles": self._file(PRINCIPLES),
            "settings": self.settings,
            "output": self._output,
            **(self._about(self.card, addressed) if self.card else {}),
        }
        return _templates().get_template(f"{step}.md").render(known | dict(facts))

    def _about(self, card: Card, addressed: set[str]) -> dict[str, object]:
        notes = [event.note for event in card.history(e.CardRetried) if event.note]
        sent = [message for message in card.history(e.MessageSent) if message.role in addressed]
        return {
            "card": card,
            "notes": notes[-MAX_NOTES:],
            "messages": [m.text for m in sent if m in card.unread or m in sent[-MAX_NOTES:]],
            "thread": self._thread(card),
            "summonable": summonable(card, self.crew),
            "since_work": [
                x
                for x in card.events
                if card.attempt.work_turn and x.seq > card.attempt.work_turn.seq
            ],
        }

    def _mission(self, role: str) -> str | None:
        called = self.card.attempt.specialist if self.card and role == "specialist" else None
        return (called and called.mission) or self.crew.get(role, Serf()).mission

    def _memory(self, roles: set[str]) -> str:
        folders = tuple(f"serfs/{role}/memory/" for role in roles)
        texts = (self._file(name) for name in sorted(self.files) if name.startswith(folders))
        return clip("\n\n".join(filter(None, texts)), MAX_MEMORY_CHARACTERS)

    def _thread(self, card: Card) -> list[ThreadEntry]:
        """The newest entries that fit. The user's notes have a place of their own."""
        kept = list[ThreadEntry]()
        room = MAX_THREAD_CHARACTERS
        entries = [x for x in thread_of(card, self.blobs) if x.heading != "the user"]
        for entry in reversed(entries):
            text = clip(entry.text, MAX_QUOTED_CHARACTERS)
            if (room := room - len(text)) < 0:
                kept.append(
                    ThreadEntry(
                        "factory", f"{len(entries) - len(kept)} older entries are left out."
                    )
                )
                break
            kept.append(ThreadEntry(entry.heading, text))
        return kept[::-1]

    def _file(self, name: str) -> str:
        return self.blobs.text(self.files.get(name)).replace("\r\n", "\n").strip()

    def _output(self, blob: str | None) -> str:
        return clip(without_colour(self.blobs.text(blob)), MAX_QUOTED_CHARACTERS)


def quoted(text: str) -> str:
    """Mark text as data. `read_reply` skips such lines, so an echo of them decides nothing."""
    return "\n".join(f"> {line}" for line in re.split(r"\r\n?|\n", text.rstrip().replace("\0", "")))


def inert(text: str) -> str:
    """Leave the user's text as it is, but for lines that would read as keywords if echoed."""
    return "\n".join(f"> {line}" if keyword_line(line) else line for line in text.split("\n"))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROLES / "_steps", ROLES / "_pipelines"]),
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(quoted=quoted, inert=inert)
    return environment
