"""Finds the real programs that tests run against."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("FACTORY_COUNTERPARTS") or CHECKOUT / ".counterparts")
IN_CI = os.environ.get("CI") == "true"  # Read now, since some tests empty the environment.


def need(name):
    """The folder of a counterpart that .ci/install-counterparts installed, such as `agents`."""
    folder = FOLDER / name
    if not (folder / ".installed").is_file():
        missing(f"no counterpart '{name}': run .ci/install-counterparts {name}")
    return folder.resolve()


def need_program(name):
    """The path of a system program on the PATH, such as `tmux`."""
    if not (path := shutil.which(name)):
        missing(f"'{name}' is not on the PATH: install it, or run .ci/install-counterparts")
    return path


def missing(reason):
    """Skip the test, or fail it in CI, where a skip would hide a broken install."""
    if IN_CI:
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
