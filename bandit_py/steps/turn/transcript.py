"""Collects what an agent streams, and keeps it in a file to watch while the turn runs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Self

from bandit_py.core.secrets import Redact
from bandit_py.core.text import one_line
from bandit_py.core.usage import Price, Usage
from bandit_py.gate.leaks.scanner import without_random_words
from bandit_py.harness.prices import with_estimated_cost
from bandit_py.harness.protocol import (
    Identified,
    Permitted,
    Said,
    Sink,
    ToolCalled,
    TurnResult,
    Typed,
    Update,
)
from bandit_py.steps.context import ProjectServices
from bandit_py.system.process.bounded_output import BoundedOutput

MAX_TRANSCRIPT_BYTES = 1_000_000
MAX_ACTION_CHARACTERS = 120
MAX_HELD_CHARACTERS = 10_000


class Transcript:
    """The text of one turn. Its live file, free of keys, exists until the `with` block ends."""

    def __init__(
        self,
        services: ProjectServices,
        token: str,
        model: str | None,
        prices: Mapping[str, Price],
        listen: Sink,
        redact: Redact,
    ) -> None:
        self._model = model
        self._prices = prices
        self._listen = listen
        self._redact = redact
        self._live_file = services.project.live / token
        self._output = BoundedOutput(MAX_TRANSCRIPT_BYTES)
        self._live_bytes = 0
        self._held = ""  # Streamed text that is not passed on yet.
        self._has_typed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live_file.unlink(missing_ok=True)

    def on_update(self, update: Update) -> None:
        """Record one update from the agent, and pass it on to the listener."""
        match update:
            case Typed():
                # Held back to the end of a word, so that no key is split between two pieces.
                self._held += update.text
                cut = max(self._held.rfind(" "), self._held.rfind("\n")) + 1
                return self._release_held(
                    cut if len(self._held) < MAX_HELD_CHARACTERS else len(self._held)
                )
            case Said():
                self._release_held(len(self._held))
                self._write(update.text, "" if self._has_typed else update.text)
                self._has_typed = False
            case ToolCalled():
                update = replace(update, detail=self._redacted_line(update.detail))
                self._write(f"[{update.name}: {update.detail}]")
            case Permitted():
                update = replace(update, action=self._redacted_line(update.action))
                self._write(f"[{'allowed' if update.allowed else 'refused'}: {update.action}]")
            case Identified():
                self._model = update.model
            case Usage():
                update = with_estimated_cost(update, self._model, self._prices)
        return self._listen(update)

    def final_usage(self, result: TurnResult) -> Usage:
        """Return the turn's usage with its price.

        A stream that broke off may have spent more than it reported, so its cost stays unknown.
        """
        if not (result.is_whole or result.fault):
            return result.usage
        return with_estimated_cost(result.usage, self._model, self._prices)

    def text(self) -> str:
        """Return the transcript so far, cut to its size limit."""
        return self._output.text()

    def _redacted_line(self, text: str) -> str:
        """Return `text` as one short line without keys."""
        # Keys go before the line is cut short, or the start of one would stay.
        return one_line(without_random_words(self._redact(text)), MAX_ACTION_CHARACTERS)

    def _release_held(self, length: int) -> None:
        """Pass the first `length` held characters on to the live file and the listener."""
        if piece := self._redact(self._held[:length]):
            self._held = self._held[length:]
            self._has_typed = True
            self._write_live(piece)
            self._listen(Typed(piece))

    def _write(self, text: str, shown: str | None = None) -> None:
        """Add a line to the transcript and the live file. The live file gets `shown`, if given."""
        self._output.write(f"{text}\n".encode(errors="replace"))
        self._write_live(f"{self._redact(text if shown is None else shown)}\n")

    def _write_live(self, text: str) -> None:
        """Append to the live file, which starts over when it reaches its size limit."""
        content = text.encode(errors="replace")
        self._live_bytes += len(content)
        is_full = self._live_bytes > MAX_TRANSCRIPT_BYTES
        if is_full:
            self._live_bytes = 0
        with suppress(OSError):  # The turn matters more than the live view of it.
            self._live_file.parent.mkdir(exist_ok=True)
            with self._live_file.open("wb" if is_full else "ab") as file:
                file.write(content)
