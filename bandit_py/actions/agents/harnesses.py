"""Lists, adds, removes and tries the profiles."""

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
from bandit_py.harness.hosted.http_common import headers_of, key_of, without_login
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
    profile: Profile
    is_installed: bool
    roles: list[str]  # Those that it plays.

    @property
    def command(self) -> str:
        return without_login(self.profile.url or self.profile.command)


@dataclass
class HarnessTryout:
    reply: str = ""
    seconds: float = 0
    model: str | None = None
    usage: Usage | None = None
    advertised: Advertised | None = None


def list_harnesses(factory: Factory) -> list[ListedHarness]:
    profiles, root = load_profiles(factory.project.harnesses), factory.project.root
    with factory.session() as state:
        cast = players(state, profiles, factory)
    return [
        ListedHarness(
            p, is_installed(p, root), [role for role in cast if cast[role][0].name == name]
        )
        for name, p in sorted(profiles.items())
    ]


def players(
    state: State, profiles: Mapping[str, Profile], factory: Factory
) -> dict[str, tuple[Profile, Seat]]:
    """Who plays each role under a plain `factory start`. Empty if nobody can."""
    first = next(iter(installed_agents(profiles, factory.project.root)), None)
    seats = {role: state.seat(role, run=RunOptions(first_installed=first)) for role in state.crew}
    named = {role: seat for role, seat in seats.items() if seat.agent or seat.transport}
    return {role: (choose_profile(profiles, seat), seat) for role, seat in named.items()}


def host_of(profile: Profile, model: str | None) -> str | None:
    """Where a turn would go. Raises if a key or the model's name would stop it on the way."""
    try:
        if profile.protocol == "api":
            return endpoint_of(profile, model, os.environ).host
        if profile.url:
            key_of(profile, os.environ)
            headers_of(profile, os.environ)
    except FaultError as error:
        raise FactoryError(str(error)) from None
    return profile.url and without_login(profile.url)


def add_harness(factory: Factory, fields: dict[str, object]) -> None:
    profile = Profile.read(fields, "The profile")
    if not FILE_NAME.fullmatch(profile.name):
        raise FactoryError(f"'{profile.name}' cannot name a profile. Use letters, digits and -.")
    path = factory.project.harnesses / f"{profile.name}.json"
    with factory.session():
        factory.store.require_human()
        if path.exists() or profile.name in _own(factory):
            raise RefusedError(f"The profile {profile.name} exists. Edit it, or remove it first.")
        write_file(path, (json.dumps(fields, indent=2, ensure_ascii=False) + "\n").encode())
    with factory.session():  # Which protects it from `git clean`.
        pass


def remove_harness(factory: Factory, name: str) -> None:
    with factory.session():
        factory.store.require_human()
        files = {path.stem: path for path in factory.project.harnesses.glob("*.json")}
        if not (path := files.get(name) or files.get(_own(factory).get(name, ""))):
            advice = suggest(name, files) if files else "Shipped ones cannot be removed."
            raise FactoryError(f"This project has no profile '{name}' of its own. {advice}")
        path.unlink()
        (factory.project.vault / "harnesses" / path.name).unlink(missing_ok=True)


def try_harness(factory: Factory, name: str, model: str | None) -> HarnessTryout:
    from bandit_py.daemon.errands import Errand, run_errand

    tryout, began = HarnessTryout(), time.monotonic()

    def hear(update: Update) -> None:
        match update:
            case Advertised():
                tryout.advertised = update
            case Identified():
                tryout.model = update.model
            case Usage():
                tryout.usage = update

    seat = Seat.read({"agent": name, "model": model}, "The test")
    profile = choose_profile(load_profiles(factory.project.harnesses), seat)
    seat = seat.under(Seat(transport=profile.protocol))
    with factory.session():
        errand = Errand("test", "grader", seat=seat)
    tryout.reply = run_errand(factory.store, factory.git, errand, hear)
    tryout.seconds = time.monotonic() - began
    return tryout


def ollama_models() -> list[str]:
    """Empty where no Ollama answers."""
    import httpx

    try:
        url = f"{ollama_url(os.environ)}/api/tags"
        listed = httpx.get(url, timeout=OLLAMA_SECONDS, trust_env=False).json()["models"]
        return [f"ollama/{model['name']}" for model in listed]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError):
        return []


def _own(factory: Factory) -> dict[str, str]:
    """The file's stem for each of the project's profiles."""
    paths = factory.project.harnesses.glob("[!.]*.json")
    return {read_profile(path).name: path.stem for path in paths}
