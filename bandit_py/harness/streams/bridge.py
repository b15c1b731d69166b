"""The messages of a harness-remote session, which are fetched whole, again and again."""

import re

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Secrets
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify
from bandit_py.harness.streams.hosted import HostedStream

OWN_TIME_LIMIT = "request timed out: session/prompt"
BOOKKEEPING = re.compile(r"session (snapshot|history)", re.IGNORECASE)  # The turn goes on.


class BridgeStream(HostedStream):
    def __init__(self, sink: Sink, secrets: Secrets) -> None:
        super().__init__(sink, secrets)
        self._done = 0  # Parts that have been passed on.
        self._typed = 0  # Characters of the next part.

    def read_messages(self, messages: object, is_over: bool) -> None:
        """Parts are told apart by their place, since a reloaded history has new ids."""
        parts = self._parts(messages if isinstance(messages, list) else [])
        self.open_tools = {str(place) for place, part in enumerate(parts) if _is_running(part)}
        for part in parts[self._done :]:
            is_growing = part is parts[-1] and not is_over
            match part:
                case {"type": "text", "text": str(text)}:
                    self._type(text[self._typed :])
                    self._typed = len(text)
                    if is_growing:
                        break
                    self._say(text)
                case {"type": "tool", "state": dict(state)}:
                    self._call(str(part.get("tool")), state.get("input"))
            self._done, self._typed = self._done + 1, 0
        if is_over:
            texts = [part.get("text") for part in parts if part.get("type") == "text"]
            self._say(next((text for text in reversed(texts) if isinstance(text, str)), ""))
            self.is_finished = True

    def read_error(self, message: str) -> None:
        if OWN_TIME_LIMIT in message:
            self.trouble = Fault(
                kind="timeout", message="The turn reached the bridge's time limit."
            )
        elif not BOOKKEEPING.search(message):
            self.trouble = classify(self.redact(message))

    def _parts(self, messages: list[object]) -> list[dict[str, object]]:
        parts = []
        for message in messages:
            match message:
                case {"info": {"role": "assistant"}, "parts": list(own)}:
                    parts += [part for part in own if isinstance(part, dict)]
            match message:
                case {"info": {"error": {"message": str(words)}}}:
                    self.read_error(words)
        return parts


def _is_running(part: object) -> bool:
    match part:
        case {"type": "tool", "state": dict(state)}:
            return state.get("status") not in ("completed", "error", "failed")
    return False
