"""Builds a turn's prompt from the role's own text, the step's template and the card's history."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import jinja2

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import summonable_serfs
from bandit_py.core.cards.keyword_lines import keyword_line
from bandit_py.core.cards.questions import asked_questions, may_ask
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.base import WORK_STEPS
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
    """Renders prompts from what the log held when the step began."""

    card: Card | None
    settings: Settings
    files: Mapping[str, str]
    crew: Mapping[str, Serf]
    blobs: Blobs
    guidance: Sequence[e.GuidanceGiven] = ()

    def prompt(self, step: str, role: str, facts: Mapping[str, object]) -> str:
        """Render the template of `step` for a role. `facts` add to or replace the usual values."""
        roles = {role, "actor"} if step in WORK_STEPS else {role}
        addressed = set(roles)  # The roles whose guidance and messages this turn is shown.
        if step == "grade":
            addressed |= {"grader", "reviewer"}
        values: dict[str, object] = {
            "role": role,
            "voice": self._file(f"serfs/{role}/prompt.md"),
            "mission": self._mission(role),
            "memory": self._memory(roles),
            "guidance": [given.text for given in self.guidance if given.role in addressed],
            "plan": self._file(PLAN),
            "principles": self._file(PRINCIPLES),
            "settings": self.settings,
            "output": self._output,
        }
        if self.card:
            values |= self._card_values(self.card, addressed)
        return _templates().get_template(f"{step}.md").render(values | dict(facts))

    def _card_values(self, card: Card, addressed: set[str]) -> dict[str, object]:
        """Return the template's values about the card, with its messages to `addressed` roles."""
        retries = card.history(e.CardRetried)
        notes = [event.note for event in retries if event.note and not event.question]
        sent = [message for message in card.history(e.MessageSent) if message.role in addressed]
        work = card.attempt.work_turn
        gates = [event for event in card.history(e.GateFinished) if event.step == "gate"]
        return {
            "card": card,
            "notes": notes[-MAX_NOTES:],
            "questions": asked_questions(card)[-MAX_NOTES:],
            "may_ask": may_ask(card),
            "accounts": _accounts(card),
            "messages": [m.text for m in sent if m in card.unread or m in sent[-MAX_NOTES:]],
            "thread": self._thread(card),
            "summonable": summonable_serfs(card, self.crew),
            "since_work": [event for event in card.events if work and event.seq > work.seq],
            "latest_gate_event": gates[-1] if gates else None,
        }

    def _mission(self, role: str) -> str | None:
        """Return the role's mission. A specialist's comes first from the call that summoned it."""
        if self.card and role == "specialist":
            summons = self.card.attempt.specialist
            if summons and summons.mission:
                return summons.mission
        return self.crew.get(role, Serf()).mission

    def _memory(self, roles: set[str]) -> str:
        """Return the memory files of these roles as one text, cut to the limit."""
        folders = tuple(f"serfs/{role}/memory/" for role in roles)
        texts = (self._file(name) for name in sorted(self.files) if name.startswith(folders))
        return clip("\n\n".join(filter(None, texts)), MAX_MEMORY_CHARACTERS)

    def _thread(self, card: Card) -> list[ThreadEntry]:
        """Return the newest entries of the card's thread that fit, without the user's notes.

        Those have a place of their own in the prompt.
        """
        entries = [entry for entry in thread_of(card, self.blobs) if entry.kind != "retry_note"]
        kept: list[ThreadEntry] = []
        room = MAX_THREAD_CHARACTERS
        for entry in reversed(entries):
            text = clip(entry.text, MAX_QUOTED_CHARACTERS)
            room -= len(text)
            if room < 0:
                left_out = len(entries) - len(kept)
                kept.append(
                    ThreadEntry("factory", f"{left_out} older entries are left out.", "factory")
                )
                break
            kept.append(ThreadEntry(entry.heading, text, entry.kind))
        return kept[::-1]

    def _file(self, name: str) -> str:
        """Return the logged text of a file under `.bandit/`, or "" if there is none."""
        return self.blobs.text(self.files.get(name)).replace("\r\n", "\n").strip()

    def _output(self, blob: str | None) -> str:
        """Return a stored output without colour codes, cut to the length that a prompt quotes."""
        return clip(without_colour(self.blobs.text(blob)), MAX_QUOTED_CHARACTERS)


def _accounts(card: Card) -> list[e.TurnFinished]:
    """Return the card's latest round of work, and the turn that broke off since, if one did."""
    turns = [event for event in card.history(e.TurnFinished) if event.step == "work"]
    rounds = [event for event in turns if not event.said.question]
    return [event for event in turns if event in (*rounds[-1:], turns[-1])]


def quoted(text: str) -> str:
    """Put `> ` before each line. `read_reply` skips such lines, so an echo decides nothing."""
    return "\n".join(f"> {line}" for line in re.split(r"\r\n?|\n", text.rstrip().replace("\0", "")))


def inert(text: str) -> str:
    """Put `> ` before only those lines of a user's text that would read as keywords if echoed."""
    return "\n".join(f"> {line}" if keyword_line(line) else line for line in text.split("\n"))


@cache
def _templates() -> jinja2.Environment:
    """Return the Jinja environment that loads the steps' and the pipelines' templates."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROLES / "_steps", ROLES / "_pipelines"]),
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(quoted=quoted, inert=inert)
    return environment
