"""Lists, adds, removes and tries harness profiles, which say how to run an agent."""

import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.config.model_names import ollama_url
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.settings import RunOptions, Seat
from bandit_py.core.errors import FactoryError, RefusedError, suggest
from bandit_py.core.events.faults import FaultError
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.harness.api.providers import endpoint_of
from bandit_py.harness.hosted.http_common import profile_headers, profile_key, without_login
from bandit_py.harness.profiles import (
    choose_profile,
    installed_agents,
    is_installed,
    load_profiles,
    read_profile,
)
from bandit_py.harness.protocol import Advertised, Identified, Update
from bandit_py.store.files import write_file

FILE_NAME = re.compile(r"\w[\w.-]{0,63}")
OLLAMA_SECONDS = 2


@dataclass(frozen=True)
class ListedHarness:
    """One row of the list of harness profiles."""

    profile: Profile
    is_installed: bool
    roles: list[str]  # Those that it plays.

    @property
    def command(self) -> str:
        """Return the profile's URL or command, without any login in it."""
        return without_login(self.profile.url or self.profile.command)


@dataclass
class HarnessTryout:
    """What one test turn of an agent replied, took and reported."""

    reply: str = ""
    seconds: float = 0
    model: str | None = None
    usage: Usage | None = None
    advertised: Advertised | None = None


def list_harnesses(factory: Factory) -> list[ListedHarness]:
    """Return every profile, with whether it is installed and the roles that use it."""
    profiles = load_profiles(factory.project.harnesses)
    root = factory.project.root
    with factory.session() as state:
        assigned = agents_by_role(state, profiles, factory)
    listed = []
    for name, profile in sorted(profiles.items()):
        roles = [role for role, (chosen, _) in assigned.items() if chosen.name == name]
        listed.append(ListedHarness(profile, is_installed(profile, root), roles))
    return listed


def agents_by_role(
    state: State, profiles: Mapping[str, Profile], factory: Factory
) -> dict[str, tuple[Profile, Seat]]:
    """Return the profile and seat that each role would use under a plain `factory start`.

    A role with no agent is left out.
    """
    first = next(iter(installed_agents(profiles, factory.project.root)), None)
    seats = {role: state.seat(role, run=RunOptions(first_installed=first)) for role in state.crew}
    named = {role: seat for role, seat in seats.items() if seat.agent or seat.transport}
    return {role: (choose_profile(profiles, seat), seat) for role, seat in named.items()}


def host_of(profile: Profile, model: str | None) -> str | None:
    """Return the host or URL that a turn would be sent to, or None for a local program.

    Raise if a missing key or a bad model name would stop the turn.
    """
    try:
        if profile.protocol == "api":
            return endpoint_of(profile, model, os.environ).host
        if profile.url:
            profile_key(profile, os.environ)
            profile_headers(profile, os.environ)
    except FaultError as error:
        raise FactoryError(str(error)) from None
    return without_login(profile.url) if profile.url else profile.url


def add_harness(factory: Factory, fields: dict[str, object]) -> None:
    """Validate `fields` and save them as a new profile of this project."""
    profile = Profile.read(fields, "The profile")
    if not FILE_NAME.fullmatch(profile.name):
        raise FactoryError(f"'{profile.name}' cannot name a profile. Use letters, digits and -.")
    path = factory.project.harnesses / f"{profile.name}.json"
    with factory.session():
        factory.store.require_human()
        if path.exists() or profile.name in _project_profiles(factory):
            raise RefusedError(f"The profile {profile.name} exists. Edit it, or remove it first.")
        write_file(path, (json.dumps(fields, indent=2, ensure_ascii=False) + "\n").encode())
    with factory.session():  # This backs the new file up, against `git clean`.
        pass


def remove_harness(factory: Factory, name: str) -> None:
    """Delete one of the project's own profiles, and its backup link."""
    with factory.session():
        factory.store.require_human()
        files = {path.stem: path for path in factory.project.harnesses.glob("*.json")}
        path = files.get(name) or files.get(_project_profiles(factory).get(name, ""))
        if path is None:
            advice = suggest(name, files) if files else "Shipped ones cannot be removed."
            raise FactoryError(f"This project has no profile '{name}' of its own. {advice}")
        path.unlink()
        (factory.project.private_dir / "harnesses" / path.name).unlink(missing_ok=True)


def try_harness(factory: Factory, name: str, model: str | None) -> HarnessTryout:
    """Run one short test turn with the agent `name`, and return what came of it."""
    from bandit_py.daemon.errands import Errand, run_errand

    tryout = HarnessTryout()
    began = time.monotonic()

    def on_update(update: Update) -> None:
        """Note what the agent reports of its abilities, its model and its usage."""
        match update:
            case Advertised():
                tryout.advertised = update
            case Identified():
                tryout.model = update.model
            case Usage():
                tryout.usage = update

    seat = Seat.read({"agent": name, "model": model}, "The test")
    profile = choose_profile(load_profiles(factory.project.harnesses), seat)
    seat = seat.overridden_by(Seat(transport=profile.protocol))
    with factory.session():
        errand = Errand("test", "grader", seat=seat)
    tryout.reply = run_errand(factory.store, factory.git, errand, on_update)
    tryout.seconds = time.monotonic() - began
    return tryout


def ollama_models() -> list[str]:
    """Return the names of the models that Ollama serves, or none if it does not answer."""
    import httpx

    try:
        url = f"{ollama_url(os.environ)}/api/tags"
        listed = httpx.get(url, timeout=OLLAMA_SECONDS, trust_env=False).json()["models"]
        return [f"ollama/{model['name']}" for model in listed]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError):
        return []


def _project_profiles(factory: Factory) -> dict[str, str]:
    """Return the stem of the file of each of the project's own profiles, by profile name."""
    paths = factory.project.harnesses.glob("[!.]*.json")
    return {read_profile(path).name: path.stem for path in paths}
