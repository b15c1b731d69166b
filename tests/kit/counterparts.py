"""Finds the real programs that tests run against."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def need(name):
    """The folder of a counterpart that .ci/install-counterparts installed, such as `agents`."""
    folder = Path(os.environ.get("FACTORY_COUNTERPARTS") or CHECKOUT / ".counterparts") / name
    if not (folder / ".installed").is_file():
        missing(f"no counterpart '{name}': run .ci/install-counterparts {name}")
    return folder.resolve()


def missing(reason):
    """Skip the test, or fail it in CI, where a skip would hide a broken install."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
