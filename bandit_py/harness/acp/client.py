"""Answers what an agent asks of the factory: a permission, or a file."""

import asyncio
from dataclasses import dataclass

from acp import RequestError

from bandit_py.harness.acp import files
from bandit_py.harness.acp.capabilities import parts
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.protocol import TurnRequest
from bandit_py.harness.streams.json_lines import Event, count

LOOKING = ("read", "search", "think")
CHANGING = ("edit", "delete", "move")


@dataclass(frozen=True)
class Client:
    request: TurnRequest
    stream: AcpStream
    cancelled: asyncio.Event

    async def handle(self, method: str, params: object, is_notification: bool) -> Event | None:
        if is_notification:
            self.stream.read_notification(method, params)
            return None
        workspace = self.request.workspace
        try:
            match method, params:
                case "session/request_permission", {"toolCall": dict(call)}:
                    return {"outcome": self._decide(call, parts(params, "options"))}
                case "fs/read_text_file", {"path": str(path)}:
                    first, limit = count(params, "line") or 1, count(params, "limit")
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
            self.stream.permit(f"{method}: {path}", allowed=False)
            raise RequestError(-32602, f"{path}: {error}") from None

    def _decide(self, call: Event, options: list[Event]) -> Event:
        call = self.stream.read_call(call, is_asked=True)
        verb = "allow" if is_allowed(call, self.request) else "reject"
        # Ids differ by agent. `always` comes last, since an agent may save it in the project.
        fitting = [
            o for how in ("once", "always") for o in options if o.get("kind") == f"{verb}_{how}"
        ]
        chosen = fitting[0] if fitting and not self.cancelled.is_set() else None
        action = f"{call.get('kind', 'other')}: {call.get('title', '')}"
        self.stream.permit(action, allowed=chosen is not None and verb == "allow")
        if chosen is None:
            return {"outcome": "cancelled"}
        return {"outcome": "selected", "optionId": chosen.get("optionId")}


def is_allowed(call: Event, request: TurnRequest) -> bool:
    kind = call.get("kind")
    if not request.may_edit:
        return kind in LOOKING
    if kind in CHANGING:
        paths = [str(place.get("path")) for place in parts(call, "locations")]
        return all(files.is_writable(request.workspace, path) for path in paths)
    return True
