"""Runs `factory` commands as forks of one process that has done the slow preparations already.

Each command is still a process of its own, entered through `main`, but starts ten times sooner.
Reads a request a line on stdin, and answers with the exit status, or for a daemon with its pid.
"""

import gc
import importlib
import json
import os
import pkgutil
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

import typer.main

import bandit_py
from bandit_py.cli import main as program
from bandit_py.core.record import Record
from bandit_py.core.state import State
from bandit_py.crew import prompts
from bandit_py.gate.guard import conventions, guarded_files

LOADED_LATE = ("bandit_py.harness.headless", "markdown_it", "markdown_it.tree", "yaml")
MOST_TYPED = ("init", "task", "start", "card", "board", "approve", "retry", "events")


def warm_up():
    """Fill the caches that depend on neither the project nor the environment."""
    for module in pkgutil.walk_packages(bandit_py.__path__, "bandit_py."):
        if module.name.split(".")[1] in ("actions", "cli", "daemon"):
            importlib.import_module(module.name)
    for name in LOADED_LATE:
        importlib.import_module(name)
    for model in (State, *descendants(Record)):
        model.model_rebuild()
    for name in prompts._templates().list_templates(["md"]):
        prompts._templates().get_template(name)
    guarded_files.compile_globs(*conventions.GUARDED)
    program.build_app = cache(program.build_app)
    typer.main.get_command = cache(typer.main.get_command)
    for name in MOST_TYPED:
        group = typer.main.get_command(program.build_app(name))
        for parameter in (*group.params, *group.commands[name].params):
            parameter.get_runtime_param()


def descendants(model):
    for child in model.__subclasses__():
        yield from (child, *descendants(child))


def become(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    tempfile.tempdir = None
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(request[name], os.O_WRONLY | os.O_APPEND if number else 0), number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, buffering=1 if number == 2 else -1, closefd=False)
        for number, mode in enumerate("rww")
    )
    sys.argv = ["factory", *request["args"]]
    status = 0
    try:
        program.main()
    except SystemExit as ending:
        status = int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
        status = 70
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def wait_for(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def mind(request):
    """Be the parent of a command in the background, and leave its exit status in a file."""
    os.setsid()
    if (pid := os.fork()) == 0:
        os.setsid()
        print(os.getpid(), flush=True)
        become(request)
    os.closerange(0, 3)
    Path(request["status"]).write_text(f"{wait_for(pid)}\n")
    os._exit(0)


if __name__ == "__main__":
    gc.disable()
    warm_up()
    gc.freeze()  # Or each fork's collections would copy every page.
    gc.enable()
    for request in map(json.loads, sys.stdin):
        is_background = "status" in request
        if (pid := os.fork()) == 0:
            (mind if is_background else become)(request)
        if not is_background:
            print(wait_for(pid), flush=True)
        with suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
