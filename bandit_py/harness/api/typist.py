"""Passes on one answer's text as it arrives, and notices a model that is stuck in a loop."""

from bandit_py.core.faults import FaultError
from bandit_py.core.secrets import Redact
from bandit_py.harness.protocol import Sink, Typed

LOOP_LENGTH = 4_000
LOOP_REPEATS = 8


class Typist:
    def __init__(self, sink: Sink, redact: Redact, model: str) -> None:
        self._sink, self._redact, self._model = sink, redact, model
        self._held = self._recent = ""

    def take(self, piece: str) -> None:
        # Only whole words go out, since half of a key cannot be recognised.
        if cut := max(piece.rfind(" "), piece.rfind("\n")) + 1:
            self._held += piece[:cut]
            self.flush()
        self._held += piece[cut:]
        self._recent = (self._recent + piece)[-LOOP_LENGTH:]
        if len(self._recent) == LOOP_LENGTH and _is_loop(self._recent):
            advice = "It may be too small for this work: try another."
            raise FaultError("crash", f"The model {self._model} only repeats itself. {advice}")

    def flush(self) -> None:
        text, self._held = self._held, ""
        if text:
            self._sink(Typed(self._redact(text)))


def _is_loop(text: str) -> bool:
    longest = len(text) // LOOP_REPEATS
    return 0 < text.find(text[:-longest], 1) <= longest
