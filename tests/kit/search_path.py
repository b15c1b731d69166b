"""Keeps the agents that a developer has installed, and is signed in to, away from the tests."""

import json
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

PROFILES = Path(__file__).resolve().parents[2] / "harness_profiles"
LINKS = Path(sys.prefix, "without-agents")  # Not in /tmp, which the sandbox hides.
COMMANDS = {json.loads(path.read_text()).get("command") for path in PROFILES.glob("*.json")}
AGENTS = (COMMANDS - {None}) | {"herdr"}


def without_agents(search_path, links=LINKS):
    """A PATH that finds the same programs, less the agents of the shipped profiles."""
    return os.pathsep.join(_without_agents(each, links) for each in search_path.split(os.pathsep))


@cache
def _without_agents(folder, links):
    """The folder, or if it holds an agent as Homebrew's may, a folder of links to all the rest."""
    if not any(os.path.lexists(Path(folder, name)) for name in AGENTS):
        return folder
    rest = links / f"{zlib.crc32(os.fsencode(folder)):08x}"
    rest.mkdir(parents=True, exist_ok=True)
    for program in Path(folder).absolute().iterdir():
        if program.name not in AGENTS:
            with suppress(FileExistsError):
                (rest / program.name).symlink_to(program)
    return str(rest)
