"""Finds the profiles, and the programs that they name."""

import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import get_args

from bandit_py.core.config.profile import Profile, Transport
from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import MAX_JSON_BYTES, read_json_object
from bandit_py.shipped import HARNESS_PROFILES

TRANSPORTS = get_args(Transport)
HOSTED = ("api", "uhp")


def load_profiles(folder: Path) -> dict[str, Profile]:
    """Return the shipped profiles and those in `folder`, by name.

    A profile in `folder` wholly replaces a shipped one of the same name.
    """
    profiles = _shipped() | _read_folder(folder)
    return {name: _inherit(profile, profiles) for name, profile in profiles.items()}


def choose_profile(profiles: Mapping[str, Profile], seat: Seat) -> Profile:
    """Return the profile for the seat's agent and transport, or raise FactoryError with advice.

    A transport is a protocol to reach the agent by, or else a profile's name. Where it is both,
    the user's profile wins, unless the seat's agent itself speaks that protocol.
    """
    name = str(seat.agent)
    transport = seat.transport
    if transport and transport not in TRANSPORTS:
        if transport not in profiles:
            choices = suggest(transport, {*TRANSPORTS, *profiles})
            raise FactoryError(f"There is no transport '{transport}'. {choices}")
        return profiles[transport]
    namesake = _own_profile(profiles, transport)
    if seat.agent is None and namesake:
        return namesake
    if seat.agent is None and transport not in HOSTED:
        agents = ", ".join(p.name for p in profiles.values() if p.is_program and not p.agent)
        raise FactoryError(
            f"No coding agent is installed: none of {agents} is on PATH. Install one, use a "
            "model directly with `--agent api --model PROVIDER/ID`, or see `factory harnesses`."
        )
    if seat.agent and name not in profiles:
        raise FactoryError(f"There is no agent '{name}'. {suggest(name, profiles)}")
    if name in profiles and transport in (None, profiles[name].protocol):
        return profiles[name]
    agent = None
    if name in profiles:
        agent = profiles[name].agent or name
    if namesake and (transport in HOSTED or namesake.agent in (None, agent)):
        return namesake
    with_protocol = [profile for profile in profiles.values() if profile.protocol == transport]
    fitting = [profile for profile in with_protocol if agent in (profile.agent, profile.name)]
    if not fitting and transport in HOSTED:
        fitting = with_protocol  # A host brings its own agent.
    if fitting:
        return fitting[-1]  # The project's profiles come last, and win.
    if transport == "herdr" and not profiles[name].is_program:
        raise FactoryError(
            f"The agent {name} has no interface to show in a pane. Leave its roles out of "
            "`visible`, and follow them with: factory watch"
        )
    raise FactoryError(
        f"No profile reaches {agent or 'an agent'} over {transport}. Choose one from `factory "
        f"harnesses` with --agent, or first add one: "
        f"factory harnesses add NAME COMMAND --protocol {transport}"
    )


def installed_agents(profiles: Mapping[str, Profile], root: Path) -> list[str]:
    """Return the names of the agents that can run here, the preferred one first.

    The project's own profiles come first: whoever wrote one means to use it.
    """
    shipped = {path.stem for path in HARNESS_PROFILES.glob("*.json")}
    agents = [
        p for p in profiles.values() if p.name not in shipped or (p.is_program and not p.agent)
    ]
    agents.sort(key=lambda p: (p.name in shipped, p.name in shipped and p.protocol != "headless"))
    return [profile.name for profile in agents if is_installed(profile, root)]


def is_installed(profile: Profile, root: Path) -> bool:
    """Tell whether the profile's program is found.

    A profile that needs none counts as installed.
    """
    return not profile.is_program or find_program(profile, root) is not None


def find_program(profile: Profile, root: Path, search_path: str | None = None) -> Path | None:
    """Return the profile's executable, or None if it is not found.

    The path is absolute, so that no file in a workspace can stand in for the agent.
    """
    command = profile.command
    if command.startswith("~/"):
        command = str(Path(command).expanduser())
    found = shutil.which(root.absolute() / command if "/" in command else command, path=search_path)
    return Path(found).absolute() if found else None


def _own_profile(profiles: Mapping[str, Profile], name: str | None) -> Profile | None:
    """Return the profile of this name if the user wrote it, or else None."""
    profile = profiles.get(name or "")
    return None if profile == _shipped().get(name or "") else profile


def _inherit(profile: Profile, profiles: Mapping[str, Profile]) -> Profile:
    """Fill the profile's unset fields from the profile that its `agent` names.

    Another way to reach an agent shares what is true of the agent itself.
    """
    if profile.agent is None:
        return profile
    if profile.agent not in profiles:
        advice = suggest(profile.agent, profiles)
        raise FactoryError(f"The profile '{profile.name}' names no known `agent`. {advice}")
    return profile.inheriting_from(profiles[profile.agent])


@cache
def _shipped() -> dict[str, Profile]:
    """Return the profiles that come with the package, by name."""
    return _read_folder(HARNESS_PROFILES)


def _read_folder(folder: Path) -> dict[str, Profile]:
    """Read every profile in the folder, by name. Raises FactoryError if two share a name."""
    profiles: dict[str, Profile] = {}
    for path in sorted(folder.glob("[!.]*.json")):
        profile = read_profile(path)
        if profile.name in profiles:
            raise FactoryError(
                f"{path}: another profile in this folder is named '{profile.name}'. Rename one."
            )
        profiles[profile.name] = profile
    return profiles


def read_profile(path: Path) -> Profile:
    """Read and validate one profile's JSON file.

    Raises FactoryError if it is unreadable or invalid.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_JSON_BYTES + 1)
    except OSError as error:
        raise FactoryError(f"{path} cannot be read: {error.strerror}. Fix or remove it.") from None
    return Profile.read(read_json_object(content, str(path)), str(path))
