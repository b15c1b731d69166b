"""Gives the harness that speaks a profile's protocol."""

from collections.abc import Callable
from pathlib import Path

from bandit_py.core.profile import Profile
from bandit_py.harness.headless import Headless
from bandit_py.harness.protocol import Harness

HARNESSES: dict[str, Callable[[Profile, Path], Harness]] = {"headless": Headless}


def connect(profile: Profile, root: Path) -> Harness:
    return HARNESSES[profile.protocol](profile, root)
