"""What is known of a turn, from the agent's notifications and its answer to the prompt."""

import json

from acp import RequestError

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.acp import turn_result
from bandit_py.harness.acp.capabilities import object_at
from bandit_py.harness.protocol import Permitted, Sink, Typed, Update
from bandit_py.harness.streams.json_lines import MAX_LINE_BYTES, Event, amount
from bandit_py.harness.streams.stream import DETAIL_KEYS, Stream
from bandit_py.system.process.bounded_output import BoundedOutput

CALL_KEYS = ("name", "title", "kind", "status", "rawInput", "locations")


class AcpStream(Stream):
    """Follows a turn by an ACP agent's notifications.

    `native` reads what the agent also says in its own format: retries, limits, live usage.
    """

    def __init__(self, sink: Sink, mark: Redact, native: Stream) -> None:
        super().__init__(sink, mark)
        self._native = native
        self._native_error: Fault | None = None
        self._message = BoundedOutput(MAX_LINE_BYTES)
        self._message_id: object = None
        self._answer = ""  # The last message with an id. An agent's own warnings have none.
        self._calls: dict[str, Event] = {}
        self._announced: set[str] = set()
        self._has_failed = False

    def read_stdout(self, chunk: bytes) -> None:
        """Parse output in the agent's native format, and adopt its usage and errors."""
        self._native.read_stdout(chunk)
        self._follow_native()

    def read_stderr(self, chunk: bytes) -> None:
        """Keep a chunk of stderr, and adopt any errors that the native parser finds in it."""
        super().read_stderr(chunk)
        self._native.read_stderr(chunk)
        self._follow_native()

    def read_notification(self, method: str, params: object) -> None:
        """Update the turn from one notification, unless the turn has finished."""
        match method, params:
            case _ if self.is_finished:
                pass
            case "session/update", {"update": dict(update)}:
                self._read_update(update)
            case "_claude/sdkMessage", {"message": dict(message)}:
                self.read_stdout(json.dumps(message).encode() + b"\n")

    def read_call(self, update: Event, is_asked: bool = False) -> Event:
        """Merge an update into its tool call, and return all that is known of the call.

        The call is reported once, when its arguments arrive (later than its name) or it begins.
        `is_asked` means that the agent asks permission for it.
        """
        key = str(update.get("toolCallId"))
        changes = {name: update[name] for name in CALL_KEYS if update.get(name)}
        if key not in self._calls and key not in self._announced:
            self._end_message()
            self._note_progress()
            changes = {"name": changes.get("title") or "tool"} | changes
        call = self._calls.get(key, {}) | changes
        self._calls[key] = call
        has_arguments = any(name in object_at(call, "rawInput") for name in DETAIL_KEYS)
        has_begun = is_asked or call.get("status", "pending") != "pending"
        if key not in self._announced and (has_arguments or has_begun):
            self._announced.add(key)
            arguments = call["rawInput"] if has_arguments else {"command": call.get("title")}
            self._report_tool_call(str(call["name"]), arguments)
        if call.get("status") in ("completed", "failed"):
            self.open_tools.discard(key)
            self._calls[key] = {"status": call["status"]}
        else:
            self.open_tools.add(key)
        return call

    def read_answer(self, answer: Event) -> None:
        """Finish the turn with the usage and stop reason in the agent's answer to the prompt."""
        last_message = self._end_message()
        if not self._native.usage.tokens:
            self._report_usage(turn_result.tokens(answer) + Usage(cost_usd=self.usage.cost_usd))
        if self._has_failed:
            self.fail(turn_result.failure(last_message, self.last_error))
        else:
            self._finish(turn_result.stop_fault(answer.get("stopReason")))

    def read_error(self, error: RequestError) -> None:
        """Fail the turn with a JSON-RPC error, or with the native format's own final error."""
        native = self._native.last_error if self._native.is_finished else None
        self.fail(native or turn_result.error_fault(error, self.last_error))

    def fail(self, fault: Fault) -> None:
        """Finish the turn with `fault` and no reply."""
        self._end_message()
        self.reply = ""
        self._answer = ""  # Agents repeat the error as a message.
        self._finish(fault)

    def report_permission(self, action: str, allowed: bool) -> None:
        """Report to the sink that an action was allowed or refused."""
        self.report(Permitted(self._label(action), allowed))

    def report(self, update: Update) -> None:
        """Pass an update to the sink."""
        self._sink(update)

    def _read_update(self, update: Event) -> None:
        """Read one `session/update`: a piece of text, a tool call, a cost or an error."""
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if not object_at(update, "_meta", "claudeCode").get("parentToolUseId"):
                    self._report_text(text, update.get("messageId"))
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self.read_call(update)
            case {"sessionUpdate": "usage_update", "cost": {"currency": "USD"} as cost}:
                if not self._native.usage.tokens:
                    cost_usd = amount(cost, "amount")
                    self._report_usage(
                        self.usage.with_cost(cost_usd, estimated=self.usage.estimated)
                    )
            case {"_meta": {"codex": {"error": dict(error)}}}:
                self._note_error(turn_result.retry_fault(error))
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                # Codex next gives the error as a message, and ends the turn as if all were well.
                self._end_message()
                self._has_failed = True

    def _report_text(self, text: str, message_id: object) -> None:
        """Add text to the current message and report it. A new id starts a new message."""
        if message_id != self._message_id:
            self._end_message()
        if message_id:
            self._note_progress()
        self._message_id = message_id
        self._message.write(text.encode())
        self._sink(Typed(text))

    def _end_message(self) -> str:
        """Report the buffered message as whole, and return its text."""
        text = self._message.text()
        self._message = BoundedOutput(MAX_LINE_BYTES)
        self._report_message(text)
        if self._message_id and text.strip():
            self._answer = self.reply
        self.reply = self._answer or self.reply
        return text

    def _follow_native(self) -> None:
        """Adopt the model, usage and error state of the native parser."""
        native = self._native
        self.model = native.model or self.model
        if native.usage.tokens:
            self._report_usage(native.usage)
        if native.last_error is not self._native_error:
            self._native_error = native.last_error
            if native.last_error is None:
                self._note_progress()
            elif not native.is_finished:
                self._note_error(native.last_error)

    def _note_progress(self) -> None:
        """Clear the error state, unless the turn has finished."""
        if not self.is_finished:
            super()._note_progress()

    def _note_error(self, fault: Fault) -> None:
        """Record an error that the agent may retry, unless the turn has finished."""
        if not self.is_finished:
            super()._note_error(fault)

    def _close(self, status: int | None) -> None:
        """End the last message, and count an exit with status 0 before the answer as a fault."""
        self._end_message()
        if status == 0:
            self.last_error = self.last_error or self._exit_fault(status)
