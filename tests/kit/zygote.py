"""Runs `factory` commands as forks of one process that has done the imports already.

Each command is still a process of its own, entered through `main`, but starts ten times sooner.
Reads a request a line on stdin, and answers each with the exit status.
"""

import importlib
import json
import os
import pkgutil
import sys
import tempfile
import traceback

import bandit_py
from bandit_py.cli.main import main
from bandit_py.core.events import EVENT_TYPES
from bandit_py.core.state import State


def warm_up():
    for module in pkgutil.walk_packages(bandit_py.__path__, "bandit_py."):
        if module.name.split(".")[1] in ("actions", "cli", "daemon"):
            importlib.import_module(module.name)
    for model in (State, *EVENT_TYPES.values()):
        model.model_rebuild()


def become(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    tempfile.tempdir = None
    for number, (name, flags) in enumerate(
        [("stdin", os.O_RDONLY), ("stdout", os.O_WRONLY), ("stderr", os.O_WRONLY)]
    ):
        os.dup2(os.open(request[name], flags), number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, closefd=False) for number, mode in enumerate("rww")
    )
    sys.argv = ["factory", *request["args"]]
    status = 0
    try:
        main()
    except SystemExit as ending:
        status = int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
        status = 70
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    warm_up()
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            become(json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
