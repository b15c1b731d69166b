"""A daemon that outlives the process that starts it."""

import subprocess

from bandit_py.core.self_command import factory_argv
from bandit_py.store.paths import ProjectPaths
from bandit_py.system.git.repository import env_without_repository

MAX_OUTPUT_BYTES = 20_000


class DetachedDaemon:
    """Starts `factory` with `arguments` in a session of its own, with its output in a file."""

    def __init__(self, project: ProjectPaths, *arguments: str) -> None:
        self._path = project.daemon_output
        with self._path.open("ab") as output:
            self._start = output.tell()
            self.process = subprocess.Popen(
                factory_argv(*arguments),
                cwd=project.root,
                env=env_without_repository(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def output(self) -> str:
        """Return the end of what this daemon has printed so far."""
        with self._path.open("rb") as output:
            output.seek(max(self._start, self._path.stat().st_size - MAX_OUTPUT_BYTES))
            return output.read().decode(errors="replace").strip()
