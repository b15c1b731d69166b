"""Claude Code with `--input-format stream-json --replay-user-messages`: it listens as it works."""

import json
import uuid
from queue import SimpleQueue

from bandit_py.core.secrets import Redact
from bandit_py.harness.protocol import Delivered, Message, Sink
from bandit_py.harness.streams.claude import ClaudeStream
from bandit_py.harness.streams.json_lines import Event
from bandit_py.system.process.runner import StdinFeed


class SteeredStream(ClaudeStream):
    def __init__(self, sink: Sink, mark: Redact, prompt: str) -> None:
        super().__init__(sink, mark)
        self.feed = StdinFeed()
        self._sent: dict[str, int] = {}
        self._taken: list[int] = []
        self._write(prompt)

    def pass_on(self, inbox: SimpleQueue[Message]) -> None:
        """Only beside a running tool, whose result carries it. Later it would start a new turn."""
        while self.open_tools and not self.is_finished and not inbox.empty():
            message = inbox.get()
            # The heading also keeps a leading slash from being taken for a command.
            self._sent[self._write(f"Message:\n{message.text}")] = message.number

    def _read_event(self, event: Event) -> None:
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
        name = str(uuid.uuid4())
        line = {"type": "user", "uuid": name, "message": {"role": "user", "content": text}}
        self.feed.write(json.dumps(line).encode() + b"\n")
        return name
