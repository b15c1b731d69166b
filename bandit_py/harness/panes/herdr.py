"""Panes as the tabs of one workspace in herdr: https://herdr.dev/docs/socket-api"""

import os
import socket
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from bandit_py.harness.panes.multiplexer import ANSWER_SECONDS, PaneError, plain_environment

MAX_ANSWER_BYTES = 4 * 1024 * 1024
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Herdr:
    """Opens and shows panes through herdr's socket API."""

    folder: Path
    label: str  # Of the project's workspace.

    def open(self, name: str, argv: Sequence[str]) -> None:
        """Open a tab that runs `argv` in the project's workspace, starting herdr if needed."""
        self._ensure_server()
        pane = {"type": "pane", "label": name, "cwd": str(self.folder), "command": list(argv)}
        try:
            _request("layout.apply", root=pane, tab_label=name, **self._target())
        except (KeyError, TypeError) as error:
            raise PaneError(f"herdr's answer is not as version 0.8 gives it ({error}).") from None

    def show(self, pane_id: str) -> None:
        """Focus the pane, and attach this terminal to herdr unless it is inside herdr already."""
        _request("pane.focus", pane_id=pane_id)
        is_inside = os.environ.get("HERDR_ENV") == "1"
        if not is_inside and subprocess.run(["herdr"], env=plain_environment()).returncode:
            raise PaneError("herdr could not attach this terminal. Its reason is above.")

    def _target(self) -> dict[str, str]:
        """Return the parameters that put a new tab in the project's workspace, creating that.

        Without a target, herdr takes the workspace that the person is in.
        """
        for workspace in _request("workspace.list")["workspaces"]:
            if workspace["label"] == self.label:
                return {"workspace_id": workspace["workspace_id"]}
        # A new workspace comes with a shell, whose tab the pane replaces.
        made = _request("workspace.create", label=self.label, cwd=str(self.folder))
        return {"tab_id": made["tab"]["tab_id"]}

    def _ensure_server(self) -> None:
        """Start a herdr server and wait for it, unless one is listening already."""
        if _is_listening():
            return
        # By way of a shell that leaves at once, so that the server is nobody's child.
        detach = ["/bin/sh", "-c", "herdr server </dev/null >/dev/null 2>&1 &"]
        subprocess.run(detach, cwd=Path.home(), env=plain_environment(), start_new_session=True)
        deadline = time.monotonic() + ANSWER_SECONDS
        while not _is_listening():
            if time.monotonic() > deadline:
                raise PaneError(f"No herdr server came up at {socket_path()}. Run `herdr`.")
            time.sleep(POLL_SECONDS)


def socket_path() -> Path:
    """Return the path of herdr's socket, as the environment selects it."""
    if path := os.environ.get("HERDR_SOCKET_PATH"):
        return Path(path)
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "herdr")
    session = os.environ.get("HERDR_SESSION") or "default"
    if session != "default":
        folder = folder / "sessions" / session
    return folder / "herdr.sock"


def _is_listening() -> bool:
    """Tell whether a herdr server accepts connections on its socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_SECONDS)
        return connection.connect_ex(str(socket_path())) == 0


def _request(method: str, **params: object) -> dict[str, Any]:
    """Send herdr one request and return its result, or raise PaneError.

    Each request needs a connection of its own.
    """
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answers:
            connection.settimeout(ANSWER_SECONDS)
            connection.connect(str(socket_path()))
            request = {"id": "factory", "method": method, "params": params}
            connection.sendall(orjson.dumps(request) + b"\n")
            answer = orjson.loads(answers.readline(MAX_ANSWER_BYTES))
    except (OSError, ValueError) as error:
        raise PaneError(f"herdr gave no readable answer to {method}: {error}") from None
    match answer:
        case {"result": dict(result)}:
            return result
        case {"error": {"message": str(message)}}:
            raise PaneError(f"herdr refused {method}: {message}")
    raise PaneError(f"herdr gave no readable answer to {method}.")
