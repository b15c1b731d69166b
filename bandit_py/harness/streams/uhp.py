"""UHP's events and responses. Tool calls in them have already run on the host."""

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Secrets
from bandit_py.core.usage import Usage
from bandit_py.harness.hosted.waiting import read_json
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.hosted import HostedStream
from bandit_py.harness.streams.json_lines import Event, usage_of

COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
ENDINGS = ("completed", "incomplete", "failed", "cancelled")


class UhpStream(HostedStream):
    """Follows all the tasks of one turn on a UHP host. Only the first task's text is the reply."""

    def __init__(self, sink: Sink, secrets: Secrets) -> None:
        super().__init__(sink, secrets)
        self.task: str | None = None
        self.session: str | None = None
        self.last_call: str | None = None  # The arguments of the latest tool call.
        self.ending: Fault | None = None  # Why the current task failed, once it has ended.
        self.substitute: str | None = None  # The model that ran in place of the one asked for.
        self._seen: set[str] = set()
        self._earlier_usage = Usage()
        self._is_first = True

    def next_task(self) -> None:
        """Reset the state for a follow-up task, keeping the reply and the usage so far."""
        self.task = None
        self.ending = None
        self.is_finished = False
        self._seen = set()
        self._earlier_usage = self.usage
        self._is_first = False
        self.open_tools.clear()

    def read_event(self, event: object) -> None:
        """Update the turn from one server-sent event."""
        match event:
            case {"type": "response.output_text.delta", "delta": str(text)} if self._is_first:
                self._report_text(text)
            case {"type": "response.output_item.done", "item": dict(item), **rest}:
                self._read_item(item, rest.get("output_index"))
            case {"response": dict(response)}:
                self.read_response(response)

    def read_response(self, response: object) -> None:
        """Record a task's id, session and model, and its output, usage and fault once it ends."""
        if not isinstance(response, dict) or not isinstance(response.get("id"), str):
            return
        self.task = response["id"]
        self.is_finished = response.get("status") in ENDINGS
        match response:
            case {"metadata": {"session_id": str(session)}}:
                self.session = session
        self.identify(response.get("model"))
        match response:
            case {"metadata": {"model_fallback": True}} if self._is_first:
                self.substitute = self.model
        if not self.is_finished:
            return
        output = response.get("output")
        self._read_output(output if isinstance(output, list) else [])
        total = self._earlier_usage + usage_of(response.get("usage"), *COUNTS)
        if total != self.usage:
            self.usage = total
            self._sink(total)
        self.ending = _fault({**response, "error": self._error(response.get("error"))})

    def _read_output(self, output: list[object]) -> None:
        """Read a task's final list of output items, which makes up for any missed event."""
        for index, item in enumerate(output):
            if isinstance(item, dict):
                self._read_item(item, index)
        texts = [text for text in map(_text, output) if text.strip()]
        if self._is_first and texts:
            self._report_message(texts[-1])

    def _read_item(self, item: Event, index: object) -> None:
        """Report a message or tool call, or close a call, unless the item was seen already."""
        key = str(item.get("id") or index)
        if key in self._seen:
            return
        self._seen.add(key)
        match item:
            case {"type": "message"} if self._is_first:
                self._report_message(_text(item))
            case {"type": "function_call", "name": str(name)}:
                self.last_call = str(item.get("arguments"))
                self.open_tools.add(str(item.get("call_id")))
                self._report_tool_call(name, read_json(self.last_call))
            case {"type": "function_call_output"}:
                self.open_tools.discard(str(item.get("call_id")))

    def _error(self, error: object) -> Event:
        """Return the host's error as a dict that always has a redacted `message`."""
        given = error if isinstance(error, dict) else {"message": error}
        return given | {"message": self.redact(str(given.get("message") or "The task failed."))}


def _text(item: object) -> str:
    """Return the text of a message item, or "" for any other item."""
    match item:
        case {"type": "message", "content": list(parts)}:
            texts = (part.get("text") for part in parts if isinstance(part, dict))
            return "".join(text for text in texts if isinstance(text, str))
    return ""


def _fault(response: Event) -> Fault | None:
    """Return the fault of a task that has ended, or None if it completed."""
    match response:
        case {"status": "completed"}:
            return None
        case {"status": "cancelled"}:
            return Fault(kind="crash", message="The task was cancelled on the host.")
        case {"status": "incomplete", "incomplete_details": {"reason": "input_required"}}:
            return Fault(kind="crash", message="The agent stopped to ask a person for input.")
        case {"status": "incomplete"} | {"error": {"code": "timeout"}}:
            return Fault(kind="timeout", message="The task reached the host's step or time limit.")
    fault = classify_error(response["error"]["message"])
    is_provider = fault.kind == "crash" and response["error"].get("code") == "provider_error"
    return fault.with_kind("server") if is_provider else fault
