"""The messages of a harness-remote session, which are fetched whole, again and again."""

import re

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Secrets
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.hosted import HostedStream

OWN_TIME_LIMIT = "request timed out: session/prompt"
BOOKKEEPING = re.compile(r"session (snapshot|history)", re.IGNORECASE)  # The turn goes on.
# Codex's own wording. A model's reply may well speak of a network, a key or a rate limit.
CODEX_NOTICE = re.compile(
    r"unexpected status \d|exceeded retry limit|stream disconnected|Connection failed:"
    r"|model is at capacity|experiencing high demand|hit your (usage limit|spend cap)"
    r"|is out of credits|Quota exceeded\.|To use Codex with|access token could not be refreshed"
)


class BridgeStream(HostedStream):
    """Follows a turn on a harness-remote bridge by the session's list of messages."""

    def __init__(self, sink: Sink, secrets: Secrets) -> None:
        super().__init__(sink, secrets)
        self._parts_reported = 0  # Parts that have been passed on.
        self._characters_reported = 0  # Characters of the next part.

    def read_messages(self, messages: object, is_over: bool) -> None:
        """Report what is new in the session's messages, and finish the turn if `is_over`.

        Parts are told apart by their position, since a reloaded history has new ids.
        """
        parts = self._parts(messages if isinstance(messages, list) else [])
        self.open_tools = {str(place) for place, part in enumerate(parts) if _is_running(part)}
        for part in parts[self._parts_reported :]:
            is_growing = part is parts[-1] and not is_over
            match part:
                case {"type": "text", "text": str(text)}:
                    self._report_text(text[self._characters_reported :])
                    self._characters_reported = len(text)
                    if is_growing:
                        break
                    self._report_message(text)
                case {"type": "tool", "state": dict(state)}:
                    self._report_tool_call(str(part.get("tool")), state.get("input"))
            self._parts_reported = self._parts_reported + 1
            self._characters_reported = 0
        if is_over:
            texts = [part.get("text") for part in parts if part.get("type") == "text"]
            reply = next((text for text in reversed(texts) if isinstance(text, str)), "")
            self._report_message(reply)
            self._read_closing_notice(reply)
            self.is_finished = True

    def _read_closing_notice(self, reply: str) -> None:
        """Fail the turn if its reply ends with Codex's notice of a provider's known error.

        Codex marks such a turn as failed in `_meta` alone, which the bridge drops. What is left to
        tell the notice from a model's words is its wording and the blank line after it.
        """
        if not reply.endswith("\n\n") or self.last_error:
            return
        notice = reply.strip().rpartition("\n\n")[2]
        if CODEX_NOTICE.search(notice):
            self.last_error = classify_error(self.redact(notice))
            self.reply = ""

    def read_error(self, message: str) -> None:
        """Record an error that the bridge reported, unless it concerns only its own bookkeeping."""
        if OWN_TIME_LIMIT in message:
            self.last_error = Fault(
                kind="timeout", message="The turn reached the bridge's time limit."
            )
        elif not BOOKKEEPING.search(message):
            self.last_error = classify_error(self.redact(message))

    def _parts(self, messages: list[object]) -> list[dict[str, object]]:
        """Return the parts of the assistant's messages in order, and record any message's error."""
        parts = []
        for message in messages:
            match message:
                case {"info": {"role": "assistant"}, "parts": list(message_parts)}:
                    parts += [part for part in message_parts if isinstance(part, dict)]
            match message:
                case {"info": {"error": {"message": str(error)}}}:
                    self.read_error(error)
        return parts


def _is_running(part: object) -> bool:
    """Tell whether the part is a tool call that has not ended."""
    match part:
        case {"type": "tool", "state": dict(state)}:
            return state.get("status") not in ("completed", "error", "failed")
    return False
