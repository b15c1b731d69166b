"""Has every pytest under a check write a report, however the check reaches it.

A plugin on PYTHONPATH does that. It is found by entry point, so a command that sets its own
PYTHONPATH still starts. Such a pytest writes to a pipe, where no report replaces an earlier one.
"""

import os
import re
import secrets
import shlex
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bandit_py.gate.reports.formats import MAX_REPORT_BYTES

PLUGIN = Path(__file__).with_name("pytest_plugin.py").read_bytes()
# pytest expands variables that are set, so one that a test starts misses the pipe.
PIPE = "pipe$PYTEST_CURRENT_TEST"
OPTIONS = "-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"
OWN_REPORT = re.compile(r"""--junit-?xml[= ]["']?(?:\./)?([\w./-]+)""")
CHUNK_BYTES = 1 << 16


class PytestReports:
    """Installs the reporting plugin for one check, and receives the reports sent by pipe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._piped = bytearray()

    def install(self, env: Mapping[str, str]) -> dict[str, str]:
        """Write the plugin into the folder, and return `env` changed so that pytest loads it.

        The plugin has a random name, so that no file of the project can shadow it.
        """
        module = f"factory_report_{secrets.token_hex(4)}"
        package = self.folder / f"{module}-1.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (package / "entry_points.txt").write_text(f"[pytest11]\n{module} = {module}\n")
        (self.folder / f"{module}.py").write_bytes(PLUGIN)
        options = f"{shlex.quote(f'--junitxml={self.folder / PIPE}')} {OPTIONS}"
        paths = filter(None, (env.get("PYTHONPATH"), str(self.folder)))
        return {name: value for name, value in env.items() if name != "PYTEST_CURRENT_TEST"} | {
            "PYTHONPATH": os.pathsep.join(paths),
            "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {options}",
            "FACTORY_PYTEST_OPTIONS": options,
            "FACTORY_PYTEST_REPORTS": str(self.folder),
        }

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Open the pipe, and gather in a thread what pytest writes to it while the block runs."""
        os.mkfifo(self.folder / PIPE)
        pipe = os.open(self.folder / PIPE, os.O_RDWR)
        end_marker = secrets.token_bytes(16)
        reader = threading.Thread(target=self._read, args=(pipe, end_marker), daemon=True)
        reader.start()
        try:
            yield
        finally:
            os.write(pipe, end_marker)
            reader.join()
            os.close(pipe)

    def piped(self) -> list[bytes]:
        """Return the XML reports that came through the pipe, unsplit if they are over the limit."""
        if len(self._piped) > MAX_REPORT_BYTES:
            return [bytes(self._piped)]
        return [part for part in re.split(rb"(?=<\?xml )", bytes(self._piped)) if part]

    def _read(self, pipe: int, end_marker: bytes) -> None:
        """Read the pipe until `end_marker` arrives, keeping little more than the size limit."""
        recent = b""
        while end_marker not in recent:
            chunk = os.read(pipe, CHUNK_BYTES)
            recent = recent[-len(end_marker) :] + chunk
            if len(self._piped) <= MAX_REPORT_BYTES + len(end_marker):
                self._piped += chunk
        self._piped = self._piped.partition(end_marker)[0]
