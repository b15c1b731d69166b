"""The test's side of zygote.py."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


class Zygote:
    def __init__(self, script="zygote.py"):
        self._process, self._script = None, script

    def ask(self, request):
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name(self._script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"},  # Threads do not survive a fork.
            text=True,
            start_new_session=True,
        )
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            return int(self._process.stdout.readline())
        except BaseException:
            self.close()  # A test that timed out must not hold up the next one.
            raise

    def close(self):
        if process := self._process:
            self._process = None
            os.killpg(process.pid, signal.SIGTERM)
            process.communicate()


class Fork:
    """A command that the zygote started in the background, handled like a `Popen`."""

    def __init__(self, zygote, request, status_file):
        self.args, self.returncode, self._status_file = request["args"], None, status_file
        status_file.write_text("")
        self.pid = zygote.ask(request | {"status": str(status_file)})

    def poll(self):
        if self.returncode is None and (status := self._status_file.read_text()):
            self.returncode = int(status)
        return self.returncode

    def wait(self, timeout=None):
        start = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
