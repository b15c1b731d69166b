"""Runs inside the project's own pytest, on any Python, so it imports nothing of ours.

Each run leaves one JUnit file, which stays empty unless the run reaches its end.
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
    # Taken away, so that xdist's workers and a pytest that a test starts leave no report.
    folder = os.environ.pop("FACTORY_PYTEST_REPORTS", None)
    option = config.option
    if folder or hasattr(config, "workerinput"):
        option.maxfail, option.continue_on_collection_errors = 0, True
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
    def __init__(self, written: Path, report: Path) -> None:
        self.written, self.report = written, report
        self.is_whole = False

    def pytest_sessionstart(self) -> None:
        self.report.touch()
        self.is_whole = True

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`."""
        self.is_whole = False

    def pytest_unconfigure(self) -> None:
        if self.is_whole and self.written.is_file():
            shutil.copyfile(self.written, self.report)
