"""Stands in for the program `herdr` 0.8.2, after its socket schema (protocol 20) and its source.

`server` serves the methods that the factory uses, and runs each pane on a real terminal. With no
argument it is the client, which only notes that it ran. Requests go to `requests.jsonl`.
"""

import itertools
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

SOCKET = Path(os.environ["HERDR_SOCKET_PATH"])
PANE_KEYS = {"type", "command", "cwd", "env", "label", "pane_id"}
# The person's own, which is in focus.
workspaces = {"w1": "mine"}
tabs = {"w1:t1": "w1"}
panes = set()
numbers = itertools.count(2)


class RefusalError(Exception):
    pass


def described(key):
    own = [tab for tab in tabs if tabs[tab] == key]
    counts = {"number": int(key[1:]), "pane_count": len(own), "tab_count": len(own)}
    state = {"focused": key == "w1", "active_tab_id": own[0], "agent_status": "unknown"}
    return {"workspace_id": key, "label": workspaces[key]} | counts | state


def new_tab(workspace):
    number = next(numbers)
    tabs[f"{workspace}:t{number}"] = workspace
    panes.add(f"{workspace}:p{number}")
    return {"tab_id": f"{workspace}:t{number}"}, {"pane_id": f"{workspace}:p{number}"}


def workspace_list():
    alive = [described(key) for key in workspaces if key in tabs.values()]
    return {"type": "workspace_list", "workspaces": alive}


def workspace_create(cwd=None, env=None, focus=False, label=None):
    key = f"w{next(numbers)}"
    workspaces[key] = label
    tab, pane = new_tab(key)
    return {"type": "workspace_created", "workspace": described(key), "tab": tab, "root_pane": pane}


def layout_apply(root, focus=False, tab_id=None, tab_label=None, workspace_id=None):
    if tab_id and workspace_id:
        raise RefusalError("invalid_target", "use either tab_id or workspace_id, not both")
    if root["type"] != "pane" or set(root) - PANE_KEYS or not root["command"]:
        raise RefusalError("invalid_layout", "pane command must not be empty")
    workspace = tabs.pop(tab_id) if tab_id else workspace_id or "w1"
    tab, pane = new_tab(workspace)
    master, slave = os.openpty()
    own = {"HERDR_ENV": "1", "HERDR_PANE_ID": pane["pane_id"], "TERM": "xterm-256color"}
    process = subprocess.Popen(
        ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(slave), *root["command"]],
        cwd=root.get("cwd"),
        env=os.environ | root.get("env", {}) | own,
        start_new_session=True,
    )

    def draw():
        with suppress(OSError):
            while os.read(master, 65536):
                pass
        os.close(master)

    def close_at_exit():
        process.wait()
        del tabs[tab["tab_id"]]
        os.close(slave)

    for job in (draw, close_at_exit):
        threading.Thread(target=job, daemon=True).start()
    layout = {"workspace_id": workspace, "zoomed": False, "focused_pane_id": pane["pane_id"]}
    return {"type": "layout_apply", "layout": layout | tab | {"root": root | pane}}


def pane_focus(pane_id):
    if pane_id not in panes:
        raise RefusalError("pane_not_found", f"pane {pane_id} not found")
    return {"type": "pane_info", "pane": {"pane_id": pane_id, "focused": True}}


METHODS = {
    "workspace.list": workspace_list,
    "workspace.create": workspace_create,
    "layout.apply": layout_apply,
    "pane.focus": pane_focus,
}


def answer(request):
    try:
        return {"result": METHODS[request["method"]](**request["params"])}
    except RefusalError as refusal:
        return {"error": dict(zip(("code", "message"), refusal.args, strict=True))}
    except (KeyError, TypeError) as error:
        return {"error": {"code": "invalid_request", "message": str(error)}}


def note(entry):
    with SOCKET.with_name("requests.jsonl").open("a") as log:
        print(json.dumps(entry), file=log)


def serve():
    SOCKET.with_name("herdr.pid").write_text(str(os.getpid()))
    server = socket.create_server(str(SOCKET), family=socket.AF_UNIX)
    while True:
        with server.accept()[0] as connection:
            if line := connection.makefile("rb").readline():
                note(request := json.loads(line))
                reply = {"id": request["id"]} | answer(request)
                connection.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["server"] else note({"method": "attach"})
