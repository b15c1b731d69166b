"""Gives the harness that speaks a profile's protocol."""

from pathlib import Path
from pkgutil import resolve_name

from bandit_py.core.config.profile import Profile
from bandit_py.harness.protocol import Harness

# By name, since some of their libraries take seconds to load.
HARNESSES = {
    "headless": "headless:Headless",
    "acp": "acp.harness:Acp",
    "bridge": "hosted.bridge:Bridge",
    "api": "api.harness:Api",
    "herdr": "panes.harness:Pane",
    "uhp": "hosted.uhp.harness:Uhp",
}


def connect(profile: Profile, root: Path) -> Harness:
    kind = "bridge" if profile.protocol == "acp" and profile.url else profile.protocol
    harness: Harness = resolve_name(f"bandit_py.harness.{HARNESSES[kind]}")(profile, root)
    return harness
