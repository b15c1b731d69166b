"""What is known of a turn, from the agent's notifications and its answer to the prompt."""

import json

from acp import RequestError

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.acp import turn_result
from bandit_py.harness.acp.capabilities import part
from bandit_py.harness.protocol import Permitted, Sink, Typed, Update
from bandit_py.harness.streams.json_lines import MAX_LINE_BYTES, Event, amount
from bandit_py.harness.streams.stream import DETAIL_KEYS, Stream
from bandit_py.system.process.bounded_output import BoundedOutput

CALL_KEYS = ("name", "title", "kind", "status", "rawInput", "locations")


class AcpStream(Stream):
    """`native` reads what the agent also says in its own format: retries, limits, live usage."""

    def __init__(self, sink: Sink, mark: Redact, native: Stream) -> None:
        super().__init__(sink, mark)
        self._native = native
        self._native_trouble: Fault | None = None
        self._message = BoundedOutput(MAX_LINE_BYTES)
        self._message_id: object = None
        self._answer = ""  # The last message with an id. An agent's own warnings have none.
        self._calls: dict[str, Event] = {}
        self._announced: set[str] = set()
        self._has_failed = False

    def read_stdout(self, chunk: bytes) -> None:
        self._native.read_stdout(chunk)
        self._follow_native()

    def read_stderr(self, chunk: bytes) -> None:
        super().read_stderr(chunk)
        self._native.read_stderr(chunk)
        self._follow_native()

    def read_notification(self, method: str, params: object) -> None:
        match method, params:
            case _ if self.is_finished:
                pass
            case "session/update", {"update": dict(update)}:
                self._read_update(update)
            case "_claude/sdkMessage", {"message": dict(message)}:
                self.read_stdout(json.dumps(message).encode() + b"\n")

    def read_call(self, update: Event, is_asked: bool = False) -> Event:
        """Return all that is known of the call. Its arguments come later than its name."""
        key = str(update.get("toolCallId"))
        news = {name: update[name] for name in CALL_KEYS if update.get(name)}
        if key not in self._calls and key not in self._announced:
            self._end_message()
            self._progress()
            news = {"name": news.get("title") or "tool"} | news
        call = self._calls[key] = self._calls.get(key, {}) | news
        has_arguments = any(name in part(call, "rawInput") for name in DETAIL_KEYS)
        has_begun = is_asked or call.get("status", "pending") != "pending"
        if key not in self._announced and (has_arguments or has_begun):
            self._announced.add(key)
            arguments = call["rawInput"] if has_arguments else {"command": call.get("title")}
            self._call(str(call["name"]), arguments)
        if call.get("status") in ("completed", "failed"):
            self.open_tools.discard(key)
            self._calls[key] = {"status": call["status"]}
        else:
            self.open_tools.add(key)
        return call

    def read_answer(self, answer: Event) -> None:
        last_message = self._end_message()
        if not self._native.usage.tokens:
            self._spend(turn_result.tokens(answer) + Usage(cost_usd=self.usage.cost_usd))
        if self._has_failed:
            self.fail(turn_result.failure(last_message, self.trouble))
        else:
            self._finish(turn_result.stop_fault(answer.get("stopReason")))

    def read_error(self, error: RequestError) -> None:
        native = self._native.trouble if self._native.is_finished else None
        self.fail(native or turn_result.error_fault(error, self.trouble))

    def fail(self, fault: Fault) -> None:
        self._end_message()
        self.reply = self._answer = ""  # Agents repeat the error as a message.
        self._finish(fault)

    def permit(self, action: str, allowed: bool) -> None:
        self.tell(Permitted(self._label(action), allowed))

    def tell(self, update: Update) -> None:
        self._sink(update)

    def _read_update(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if not part(update, "_meta", "claudeCode").get("parentToolUseId"):
                    self._type(text, update.get("messageId"))
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self.read_call(update)
            case {"sessionUpdate": "usage_update", "cost": {"currency": "USD"} as cost}:
                if not self._native.usage.tokens:
                    self._spend(self.usage.model_copy(update={"cost_usd": amount(cost, "amount")}))
            case {"_meta": {"codex": {"error": dict(error)}}}:
                self._stumble(turn_result.retry_fault(error))
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                # Codex now gives the error as a message, and ends the turn as if all were well.
                self._end_message()
                self._has_failed = True

    def _type(self, text: str, message_id: object) -> None:
        if message_id != self._message_id:
            self._end_message()
        if message_id:
            self._progress()
        self._message_id = message_id
        self._message.write(text.encode())
        self._sink(Typed(text))

    def _end_message(self) -> str:
        text = self._message.text()
        self._message = BoundedOutput(MAX_LINE_BYTES)
        self._say(text)
        if self._message_id and text.strip():
            self._answer = self.reply
        self.reply = self._answer or self.reply
        return text

    def _follow_native(self) -> None:
        native = self._native
        self.model = native.model or self.model
        if native.usage.tokens:
            self._spend(native.usage)
        if native.trouble is not self._native_trouble:
            self._native_trouble = native.trouble
            if native.trouble is None:
                self._progress()
            elif not native.is_finished:
                self._stumble(native.trouble)

    def _progress(self) -> None:
        if not self.is_finished:
            super()._progress()

    def _stumble(self, fault: Fault) -> None:
        if not self.is_finished:
            super()._stumble(fault)

    def _close(self, status: int | None) -> None:
        self._end_message()
        if status == 0:
            self.trouble = self.trouble or self._exit_fault(status)
