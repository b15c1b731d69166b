"""A multiplexer that is a test's own: real tmux, or the stand-in for herdr."""

import os
import shlex
import signal
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from bandit_py.harness.panes.panes import Panes
from tests.kit.counterparts import need_program

STAND_IN = Path(__file__).with_name("herdr_stand_in.py")


def need_tmux():
    need_program("tmux")


@contextmanager
def multiplexer(kind, root):
    """Yield the variables that lead to it, which this process has too meanwhile."""
    if kind == "tmux":
        need_tmux()
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        env = {
            "FACTORY_PANES": kind,
            "XDG_CACHE_HOME": f"{folder}/cache",
            "HERDR_SOCKET_PATH": f"{folder}/herdr.sock",
            "PATH": f"{folder}:{os.environ['PATH']}",
        }
        program = Path(folder, "herdr")
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(STAND_IN)])} "$@"\n')
        program.chmod(0o755)
        with mock.patch.dict(os.environ, env):
            try:
                yield env
            finally:
                for pane in Panes(root).all():
                    Panes(root).close(pane)
                with suppress(FileNotFoundError):
                    os.kill(int(Path(folder, "herdr.pid").read_text()), signal.SIGTERM)
