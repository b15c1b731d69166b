"""Reads which packages a lock file pins, at which version and from where."""

import json
from typing import NamedTuple

from bandit_py.gate.toml_data import parse_toml, table_at


class Pin(NamedTuple):
    """One package in a lock file."""

    name: str
    version: str
    source: str  # Where it comes from, and its checksum.


def toml_pins(text: str) -> set[Pin]:
    """Return the pins of a `uv.lock` or a `Cargo.lock`."""
    data = parse_toml(text)
    if data is None:
        raise ValueError("It is not TOML.")
    return {
        _pin(each["name"], each, "source", "checksum", "sdist") for each in data.get("package", ())
    }


def npm_pins(text: str) -> set[Pin]:
    """Return the pins of a `package-lock.json` of version 2 or later."""
    packages = json.loads(text)["packages"]
    return {
        _pin(path.rpartition("node_modules/")[2], each, "resolved", "integrity")
        for path, each in packages.items()
        if path
    }


def pnpm_pins(text: str) -> set[Pin]:
    """Return the pins of a `pnpm-lock.yaml`, whose keys read `name@version`."""
    import yaml

    try:
        packages = table_at(yaml.safe_load(text), "packages") or {}
    except yaml.YAMLError as error:
        raise ValueError("It is not YAML.") from error
    pins = set()
    for key, each in packages.items():
        name, _, version = key.partition("(")[0].rpartition("@")
        pins.add(_pin(name, each | {"version": version}, "resolution"))
    return pins


def go_pins(text: str) -> set[Pin]:
    """Return the pins of a `go.sum`."""
    return {Pin(*line.split()) for line in text.splitlines() if line.strip()}


def _pin(name: str, package: dict[str, object], *source_keys: str) -> Pin:
    """Return the pin of a package whose source is described under these keys."""
    source = json.dumps([package.get(key) for key in source_keys], sort_keys=True, default=str)
    return Pin(name, str(package.get("version")), source)
