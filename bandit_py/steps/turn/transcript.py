"""Collects what an agent streams, and keeps it in a file for onlookers while the turn runs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Self

from bandit_py.core.text import one_line
from bandit_py.core.usage import Price, Usage
from bandit_py.harness.prices import priced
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
    def __init__(
        self,
        services: ProjectServices,
        token: str,
        model: str | None,
        prices: Mapping[str, Price],
        listen: Sink,
    ) -> None:
        self._model, self._prices, self._listen = model, prices, listen
        self._redact, self._live = services.secrets.redact, services.project.live / token
        self._output = BoundedOutput(MAX_TRANSCRIPT_BYTES)
        self._live_bytes, self._held, self._has_typed = 0, "", False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.unlink(missing_ok=True)

    def take(self, update: Update) -> None:
        match update:
            case Typed():
                # Held back to the end of a word, so that no key is split between two pieces.
                self._held += update.text
                cut = max(self._held.rfind(" "), self._held.rfind("\n")) + 1
                return self._type(cut if len(self._held) < MAX_HELD_CHARACTERS else len(self._held))
            case Said():
                self._type(len(self._held))
                self._write(update.text, "" if self._has_typed else update.text)
                self._has_typed = False
            case ToolCalled():
                update = replace(update, detail=self._line(update.detail))
                self._write(f"[{update.name}: {update.detail}]")
            case Permitted():
                update = replace(update, action=self._line(update.action))
                self._write(f"[{'allowed' if update.allowed else 'refused'}: {update.action}]")
            case Identified():
                self._model = update.model
            case Usage():
                update = priced(update, self._model, self._prices)
        return self._listen(update)

    def final_usage(self, result: TurnResult) -> Usage:
        """A stream that broke off may have spent more than it told, so its cost stays unknown."""
        if not (result.is_whole or result.fault):
            return result.usage
        return priced(result.usage, self._model, self._prices)

    def text(self) -> str:
        return self._output.text()

    def _line(self, text: str) -> str:
        # Keys go before the line is cut short, or the start of one would stay.
        return one_line(self._redact(text), MAX_ACTION_CHARACTERS)

    def _type(self, length: int) -> None:
        if piece := self._redact(self._held[:length]):
            self._held, self._has_typed = self._held[length:], True
            self._show(piece)
            self._listen(Typed(piece))

    def _write(self, text: str, shown: str | None = None) -> None:
        self._output.write(f"{text}\n".encode(errors="replace"))
        self._show(f"{self._redact(text if shown is None else shown)}\n")

    def _show(self, text: str) -> None:
        content = text.encode(errors="replace")
        self._live_bytes += len(content)
        is_full = self._live_bytes > MAX_TRANSCRIPT_BYTES
        self._live_bytes *= not is_full
        with suppress(OSError):  # The turn matters more than its onlookers.
            self._live.parent.mkdir(exist_ok=True)
            with self._live.open("wb" if is_full else "ab") as file:
                file.write(content)
