"""A real Temporal server, a git server and workers, all on loopback, each in its own folder."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.kit.project import Project, wait_until

_HELD = []


def free_port():
    """It refuses connections, and stays ours: no other test's server is given it meanwhile."""
    held = socket.socket()
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    held.bind(("127.0.0.1", 0))
    if sys.platform == "linux":  # Only there can a server that names the port listen beside this.
        _HELD.append(held)
    return held.getsockname()[1]


class Service:
    """`argv` has PORT where the port goes. It can be killed, and started again."""

    def __init__(self, folder, *argv):
        folder.mkdir(parents=True)
        self.folder, self.port, self._process = folder, free_port(), None
        self._argv = [str(word).replace("PORT", str(self.port)) for word in argv]
        self.start()

    def start(self, *more):
        with (self.folder / "output").open("a") as output:
            self._process = subprocess.Popen(
                [*self._argv, *more],
                cwd=self.folder,
                env={"HOME": str(self.folder), "PATH": os.environ["PATH"]},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        wait_until(self._answers, self._argv[0])

    def kill(self):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "output").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True
        return False


class Machine(Project):
    """A worker's: its own home, folder and scripted agent."""

    def __init__(self, folder, cluster):
        super().__init__(folder, zygote=None, name="worker")
        self.installed, self._cluster, self.process = True, cluster, None
        (self.home / "harnesses").mkdir(parents=True)
        self.add_profile("scripted", command="sh", args=[str(self.control / "agent.sh")])

    def flags(self):
        cluster = self._cluster
        return ["--address", cluster.address, "--git-remote", cluster.url, "--folder", self.root]

    def start(self, *flags):
        self.process = self.spawn("worker", *self.flags(), *flags)
        return self

    @property
    def said(self):
        return self.process.output.read_text()

    def ready(self):
        wait_until(lambda: " takes: " in self.said or self.process.poll() is not None, "a worker")
        assert self.process.poll() is None, self.said
        return self


class Cluster:
    def __init__(self, folder, counterpart):
        self.folder, self._machines = Path(folder), []
        self.server = Service(
            self.folder / "temporal",
            *(counterpart / "program/bin/temporal", "server", "start-dev", "--headless"),
            *("--ip", "127.0.0.1", "--port", "PORT", "--db-filename", "temporal.db"),
            # That survives a kill. With a slow disk the server drops steps as it hands them out.
            *("--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF"),
            *("--dynamic-config-value", "frontend.enableServerVersionCheck=false"),
        )
        self.remote = Service(
            self.folder / "git",
            *("git", "daemon", "--listen=127.0.0.1", "--port=PORT", "--reuseaddr"),
            *("--base-path=.", "--export-all", "--enable=receive-pack"),
        )
        self.address = f"127.0.0.1:{self.server.port}"
        self.url = f"git://127.0.0.1:{self.remote.port}/depot.git"
        (self.remote.folder / "depot.git").mkdir()
        self.git("init", "--quiet", "--bare")

    def settings(self, **more):
        return {"address": self.address, "git_remote": self.url, **more}

    def machine(self, **scripts):
        self._machines.append(Machine(self.folder / f"machine-{len(self._machines)}", self))
        self._machines[-1].script(**scripts)
        return self._machines[-1]

    def git(self, *args):
        folder = self.remote.folder
        env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
        return subprocess.check_output(["git", *args], cwd=folder / "depot.git", env=env)

    def close(self):
        try:
            for machine in self._machines:
                if machine.process and machine.process.poll() is None:
                    machine.process.send_signal(signal.SIGCONT)
                    machine.process.terminate()
            for machine in self._machines:
                machine.close()
        finally:
            self.server.kill()
            self.remote.kill()
