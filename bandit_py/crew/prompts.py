"""Builds a turn's prompt from the role's voice, the step's template and the card's history."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import jinja2

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.replies import keyword_line
from bandit_py.core.settings import Settings
from bandit_py.core.text import clip, without_colour
from bandit_py.shipped import ROLES
from bandit_py.store.blobs import Blobs
from bandit_py.store.inputs import PLAN

MAX_QUOTED_CHARACTERS = 12_000
MAX_NOTES = 20


@dataclass(frozen=True)
class Briefing:
    """What the log held when the step began."""

    card: Card
    settings: Settings
    files: Mapping[str, str]
    blobs: Blobs

    def prompt(self, step: str, role: str, **facts: object) -> str:
        notes = [event.note for event in self.card.history(e.CardRetried) if event.note]
        return (
            _templates()
            .get_template(f"{step}.md")
            .render(
                voice=self._file(f"serfs/{role}/prompt.md"),
                plan=self._file(PLAN),
                card=self.card,
                settings=self.settings,
                notes=notes[-MAX_NOTES:],
                since_work=self._since_work(),
                output=self._output,
                **facts,
            )
        )

    def _since_work(self) -> list[e.CardEvent]:
        worked = self.card.worked
        return [event for event in self.card.events if worked and event.seq > worked.seq]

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
        loader=jinja2.FileSystemLoader(ROLES / "_steps"),
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(quoted=quoted, inert=inert)
    return environment
