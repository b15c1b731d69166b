"""Reads Claude Code, and sends it a person's messages while it works.

This needs `--input-format stream-json --replay-user-messages`.
"""

import json
import uuid
from queue import SimpleQueue

from bandit_py.core.secrets import Redact
from bandit_py.harness.protocol import Delivered, Message, Sink
from bandit_py.harness.streams.claude import ClaudeStream
from bandit_py.harness.streams.json_lines import Event
from bandit_py.system.process.runner import StdinFeed


class InteractiveClaudeStream(ClaudeStream):
    """Parses Claude Code's events, and writes the prompt and later messages to its stdin."""

    def __init__(self, sink: Sink, mark: Redact, prompt: str) -> None:
        super().__init__(sink, mark)
        self.feed = StdinFeed()
        self._sent: dict[str, int] = {}  # Message numbers, by the id of the awaited echo.
        self._taken: list[int] = []  # Those that were echoed, and are not yet answered.
        self._write(prompt)

    def forward_messages(self, inbox: SimpleQueue[Message]) -> None:
        """Send the waiting messages to the agent, but only while one of its tools is running.

        The tool's result carries them. Sent later, they would start a new turn.
        """
        while self.open_tools and not self.is_finished and not inbox.empty():
            message = inbox.get()
            # The heading also keeps a leading slash from being taken for a command.
            message_id = self._write(f"Message:\n{message.text}")
            self._sent[message_id] = message.number

    def _read_event(self, event: Event) -> None:
        """Read the event, and report a message as delivered once the model begins to answer it."""
        super()._read_event(event)
        match event:
            case {"type": "user", "uuid": str(echoed)} if echoed in self._sent:
                self._taken.append(self._sent.pop(echoed))
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                while self._taken:
                    self._sink(Delivered(self._taken.pop(0)))
            case {"type": "result"}:
                self.feed.close()

    def _write(self, text: str) -> str:
        """Write a user message to the agent's stdin, and return the id that its echo will carry."""
        message_id = str(uuid.uuid4())
        line = {"type": "user", "uuid": message_id, "message": {"role": "user", "content": text}}
        self.feed.write(json.dumps(line).encode() + b"\n")
        return message_id
