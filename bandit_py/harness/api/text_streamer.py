"""Passes on one answer's text as it arrives, and notices a model that is stuck in a loop."""

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import encodable
from bandit_py.harness.protocol import Sink, Typed

LOOP_LENGTH = 4_000
LOOP_REPEATS = 8


class TextStreamer:
    """Reports one response's text to the sink, piece by piece."""

    def __init__(self, sink: Sink, model: str) -> None:
        self._sink = sink
        self._model = model
        self._recent = ""

    def write(self, piece: str) -> None:
        """Report the next piece of text. Raises FaultError if the model is repeating itself."""
        self._sink(Typed(encodable(piece)))
        self._recent = (self._recent + piece)[-LOOP_LENGTH:]
        if len(self._recent) == LOOP_LENGTH and _is_loop(self._recent):
            advice = "It may be too small for this work: try another."
            raise FaultError("crash", f"The model {self._model} only repeats itself. {advice}")


def _is_loop(text: str) -> bool:
    """Tell whether the text is one piece, repeated at least LOOP_REPEATS times."""
    longest = len(text) // LOOP_REPEATS
    return 0 < text.find(text[:-longest], 1) <= longest
