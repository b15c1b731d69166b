"""A stand-in ACP agent, written from the specification with no library. It follows a script.

`answers` replaces the result of a method. `turn` is what happens once the prompt has come:

    {"raw": TEXT}                      print it as it is
    {"update": {...}}                  send a session/update
    {"ask": METHOD, "params": {...}}   send a request and wait for its answer
    {"shell": CMD}                     run it, unless the last permission was refused
    {"await": METHOD, "result": ...}   wait for that message, and answer it if it is a request
    {"result": {...}} or {"error": {...}}   answer the prompt
    {"exit": STATUS}

Each message that it receives is appended to the file `heard` beside the script.
"""

import json
import subprocess
import sys
from pathlib import Path

ANSWERS = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
OPTIONS = [
    {"optionId": "forever", "kind": "allow_always", "name": "Always"},
    {"optionId": "yes", "kind": "allow_once", "name": "Yes"},
    {"optionId": "no", "kind": "reject_once", "name": "No"},
]
END = {"result": {"stopReason": "end_turn"}}


def stand_in(folder, turn, answers=None, **keys):
    from bandit_py.core.config.profile import Profile

    script = Path(folder, "script.json")
    script.write_text(json.dumps({"turn": turn, "answers": ANSWERS | (answers or {})}))
    args = ["-I", "-S", __file__, str(script)]
    return Profile(name="stand-in", protocol="acp", command=sys.executable, args=args, **keys)


def update(kind, /, **fields):
    return {"update": {"sessionUpdate": kind, **fields}}


def say(text, **fields):
    return update("agent_message_chunk", content={"type": "text", "text": text}, **fields)


def ask(method, **params):
    return {"ask": method, "params": params}


def permission(options=OPTIONS, **call):
    return ask("session/request_permission", toolCall={"toolCallId": "1", **call}, options=options)


def main(script_file):
    script = json.loads(Path(script_file).read_text())
    while (message := receive()).get("method") != "session/prompt":
        send(id=message["id"], result=script["answers"].get(message["method"], {}))
    is_refused = False
    for step in script["turn"]:
        if "raw" in step:
            print(step["raw"], end="", flush=True)
        elif "update" in step:
            send(method="session/update", params={"sessionId": "s", **step})
        elif "ask" in step:
            # Its ids collide with the client's, as they may.
            send(id=message["id"], method=step["ask"], params={"sessionId": "s", **step["params"]})
            is_refused = '"yes"' not in json.dumps(wait_for(None))
        elif "shell" in step:
            subprocess.run("true" if is_refused else step["shell"], shell=True)
        elif "await" in step:
            if "id" in (awaited := wait_for(step["await"])):
                send(id=awaited["id"], result=step["result"])
        elif "exit" in step:
            sys.exit(step["exit"])
        else:
            send(id=message["id"], **step)
    wait_for("the end of stdin")


def wait_for(method):
    while (message := receive()).get("method") != method:
        pass
    return message


def receive():
    line = sys.stdin.readline() or sys.exit()
    with Path(sys.argv[1]).with_name("heard").open("a") as heard:
        heard.write(line)
    return json.loads(line)


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
