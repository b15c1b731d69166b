"""Answers what an agent asks of the factory: a permission, or a file."""

import asyncio
from dataclasses import dataclass

from acp import RequestError

from bandit_py.harness.acp import files
from bandit_py.harness.acp.capabilities import objects_in
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.protocol import TurnRequest
from bandit_py.harness.streams.json_lines import Event, count

READING_KINDS = ("read", "search", "think")
WRITING_KINDS = ("edit", "delete", "move")


@dataclass(frozen=True)
class AcpClient:
    """Handles the requests and notifications that the agent sends during a turn."""

    request: TurnRequest
    stream: AcpStream
    cancelled: asyncio.Event

    async def handle(self, method: str, params: object, is_notification: bool) -> Event | None:
        """Answer one JSON-RPC request, or pass a notification to the stream.

        Raises RequestError for an unknown method, or a file that is missing or forbidden.
        """
        if is_notification:
            self.stream.read_notification(method, params)
            return None
        workspace = self.request.workspace
        try:
            match method, params:
                case "session/request_permission", {"toolCall": dict(call)}:
                    return {"outcome": self._decide(call, objects_in(params, "options"))}
                case "fs/read_text_file", {"path": str(path)}:
                    first = count(params, "line") or 1
                    limit = count(params, "limit")
                    return {"content": files.read(workspace, path, first, limit or None)}
                case "fs/write_text_file", {"path": str(path), "content": str(content)}:
                    if not self.request.may_edit:
                        raise PermissionError("this step is read-only")
                    files.write(workspace, path, content)
                    return {}
                case _:
                    raise RequestError.method_not_found(method)
        except FileNotFoundError:
            raise RequestError.resource_not_found(path) from None
        except (OSError, ValueError) as error:
            self.stream.report_permission(f"{method}: {path}", allowed=False)
            raise RequestError(-32602, f"{path}: {error}") from None

    def _decide(self, call: Event, options: list[Event]) -> Event:
        """Allow or reject a tool call, and return the outcome that selects the matching option."""
        call = self.stream.read_call(call, is_asked=True)
        verb = "allow" if is_allowed(call, self.request) else "reject"
        # Ids differ by agent. `always` comes last, since an agent may save it in the project.
        fitting = [
            o for how in ("once", "always") for o in options if o.get("kind") == f"{verb}_{how}"
        ]
        chosen = fitting[0] if fitting and not self.cancelled.is_set() else None
        action = f"{call.get('kind', 'other')}: {call.get('title', '')}"
        self.stream.report_permission(action, allowed=chosen is not None and verb == "allow")
        if chosen is None:
            return {"outcome": "cancelled"}
        return {"outcome": "selected", "optionId": chosen.get("optionId")}


def is_allowed(call: Event, request: TurnRequest) -> bool:
    """Tell whether the turn may make this tool call.

    A read-only turn may only read, and no turn may change a file outside its workspace.
    """
    kind = call.get("kind")
    if not request.may_edit:
        return kind in READING_KINDS
    if kind in WRITING_KINDS:
        paths = [str(location.get("path")) for location in objects_in(call, "locations")]
        return all(files.is_writable(request.workspace, path) for path in paths)
    return True
