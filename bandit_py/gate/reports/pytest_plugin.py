"""A pytest plugin that saves each run's JUnit report for the gate.

It runs inside the project's own pytest, on any Python, so it imports nothing of ours. Each run
leaves one file, which stays empty unless the run reaches its end.
"""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path
from typing import Any

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    """Make pytest run every test and write a JUnit report into the gate's folder."""
    # Taken away, so that xdist's workers and a pytest that a test starts leave no report.
    folder = os.environ.pop("FACTORY_PYTEST_REPORTS", None)
    option = config.option
    if folder or hasattr(config, "workerinput"):
        option.maxfail = 0
        option.continue_on_collection_errors = True
    if not folder:
        return
    ours = os.environ.pop("FACTORY_PYTEST_OPTIONS")
    os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace(ours, "")
    report = Path(folder, f"{time.time_ns()}-{os.getpid()}.xml")
    if not option.xmlpath or option.xmlpath.startswith(folder):
        option.xmlpath = f"{report}.part"
    written = Path(os.path.expandvars(option.xmlpath)).expanduser().absolute()
    config.pluginmanager.register(Reporter(written, report))


class Reporter:
    """Copies pytest's report to the gate's folder, if the session ran to its end."""

    def __init__(self, written: Path, report: Path) -> None:
        self.written = written
        self.report = report
        self.is_whole = False

    def pytest_sessionstart(self) -> None:
        """Leave an empty report, which shows the run as cut short until it is filled."""
        self.report.touch()
        self.is_whole = True

    def pytest_keyboard_interrupt(self) -> None:
        """Mark the run as cut short. pytest also calls this for `pytest.exit`."""
        self.is_whole = False

    def pytest_unconfigure(self) -> None:
        """Fill the gate's report, unless the run was cut short."""
        if self.is_whole and self.written.is_file():
            shutil.copyfile(self.written, self.report)
