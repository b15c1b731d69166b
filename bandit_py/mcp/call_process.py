"""The process that makes one tool call: a line of JSON comes in, and JSON goes out."""

import json
import os
import signal
import sqlite3
import sys
import threading

from pydantic_core import to_jsonable_python

from bandit_py.actions.interrupts import interruptible
from bandit_py.core.errors import FactoryError
from bandit_py.core.secrets import Secrets
from bandit_py.mcp.tools.common import WARNINGS
from bandit_py.mcp.tools.registry import TOOLS


def main() -> None:
    """Run the tool that stdin names, and write its result or error to stdout, without keys."""
    request = json.loads(sys.stdin.buffer.readline())
    # Nothing that the call starts or prints may hold these pipes, or write to them.
    server_pipe = os.dup(0)
    reply_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # The server may go while a cancelled call is still cleaning up, which is a second signal.
    with interruptible():
        threading.Thread(target=_stop_with_server, args=(server_pipe,), daemon=True).start()
        try:
            reply = TOOLS[request["tool"]](**request["arguments"])
            if WARNINGS:
                reply |= {"warnings": WARNINGS}
        except (FactoryError, OSError, sqlite3.OperationalError) as error:
            reply = {"error": "\n".join([str(error), *WARNINGS])}
    text = json.dumps(reply, ensure_ascii=False, default=to_jsonable_python)
    with reply_pipe:
        reply_pipe.write(Secrets(os.environ).redact(text).encode(errors="replace"))


def _stop_with_server(server_pipe: int) -> None:
    """Wait until the server closes its end of the pipe, then send this process SIGTERM."""
    os.read(server_pipe, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


if __name__ == "__main__":
    main()
