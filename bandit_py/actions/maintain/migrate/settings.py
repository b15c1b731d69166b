"""Reads the earlier tools' agent profiles and settings."""

import json
import re
from pathlib import Path
from typing import Any

from bandit_py.actions.maintain.migrate.gates import take_gates
from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.core.config.profile import Profile
from bandit_py.core.errors import FactoryError
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import slug
from bandit_py.shipped import HARNESS_PROFILES

RENAMED = {"agent": "agent", "model": "model", "maxRounds": "rounds", "maxRetries": "rounds"}


def read_profiles(source: Path, found: ImportedData) -> None:
    """Add the agent profiles in an earlier tool's folder to `found`."""
    for path in sorted(source.glob("harnesses/*.json")):
        if old := found.json(path):
            _add_profile(found, path, old)


def _add_profile(found: ImportedData, path: Path, old: dict[str, Any]) -> str | None:
    """Convert an old profile, less its keys, and add it. Return its name, or None if unusable."""
    fields = {key: old[key] for key in old if key in Profile.model_fields and old[key]}
    name = slug(str(old.get("name") or path.stem))
    if name in ("headless", "acp", "herdr", "uhp", "api") or _is_shipped(name):
        name = f"old-{name}"
    fields["name"] = name
    try:
        profile = Profile.read(fields, "it")
    except FactoryError as error:
        found.leave(path, error)
        return None
    if profile.protocol == "herdr":
        found.leave(path, "use --visible to see an agent in a pane")
        return None
    if profile.protocol == "uhp":
        model, key, *_ = [*profile.args, "", ""]
        fields.pop("args", None)
        if model:
            fields["model"] = model
        if key:
            fields["key_env"] = _withhold_key(found, path, "UHP_API_KEY", key)
    for variable, value in profile.env.items():
        if Secrets(profile.env).redact(value) != value:
            fields["env"][variable] = f"${{{_withhold_key(found, path, variable, value)}}}"
    if profile.gateway:
        for header, value in profile.gateway.headers.items():
            variable = re.sub(r"\W", "_", f"GATEWAY_{header}").upper()
            fields["gateway"]["headers"][header] = (
                f"${{{_withhold_key(found, path, variable, value)}}}"
            )
    found.files.setdefault(f"harnesses/{name}.json", json.dumps(fields, indent=2) + "\n")
    return name


def _withhold_key(found: ImportedData, path: Path, variable: str, value: str) -> str:
    """Record a key as a secret that the user must export as `variable`, and return that name."""
    found.secrets[f"{variable}_{len(found.secrets)}_KEY"] = value.rpartition(" ")[2]
    found.leave(path, f"a key, which is not copied; export it as {variable}")
    return variable


def read_config(source: Path, found: ImportedData) -> None:
    """Add the settings in an earlier tool's config.json to `found`, under our names."""
    path = source / "config.json"
    old = found.json(path)
    for key, variable in (
        ("apiKey", "your provider's usual variable"),
        ("uhpApiKey", "UHP_API_KEY"),
    ):
        if secret := old.pop(key, None):
            _withhold_key(found, path, variable, str(secret))
    new = {ours: old.pop(theirs) for theirs, ours in RENAMED.items() if theirs in old}
    new |= _read_agent(found, path, old)
    for role in ("actor", "critic", "master"):
        seat = {part: old.pop(f"{role}{part.title()}", None) for part in ("agent", "model")}
        if seat := {part: value for part, value in seat.items() if value}:
            new.setdefault("roles", {})[role] = seat
    if isinstance(old.get("timeoutMs"), int):
        new["turn_seconds"] = old.pop("timeoutMs") / 1000
    new |= take_gates(found, path, old)
    found.add_settings(path, new, old)


def _read_agent(found: ImportedData, path: Path, old: dict[str, Any]) -> dict[str, Any]:
    """Return the `agent` and `model` settings for an old config, and add any profile they need.

    In wisbech/bandit, a profile named like `transport` wins over `command` and `args`.
    """
    transport = slug(str(old.get("transport")))
    if transport != "headless":
        for name in (f"old-{transport}", transport):
            if f"harnesses/{name}.json" in found.files:
                return {"agent": name}
    command = old.pop("command", None)
    if not isinstance(command, str):
        return {}
    args = old.pop("args", [])
    if _is_shipped(command):
        flags = dict(re.findall(r"--(provider|model)[ =](\S+)", " ".join(map(str, args or ()))))
        if "model" not in flags:
            return {"agent": command}
        model = "/".join(flags[name] for name in ("provider", "model") if name in flags)
        return {"agent": command, "model": model}
    profile = {"name": "migrated", "protocol": "headless", "command": command, "args": args}
    return {"agent": "migrated"} if _add_profile(found, path, profile) else {}


def _is_shipped(name: str) -> bool:
    """Tell whether the factory ships an agent profile of this name."""
    return name in {path.stem for path in HARNESS_PROFILES.glob("*.json")}
