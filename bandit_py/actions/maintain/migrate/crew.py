"""Reads the earlier tools' serfs, memory, profiles and settings."""

import json
import re
from pathlib import Path
from typing import Any

from bandit_py.actions.maintain.migrate.cards import read_sections
from bandit_py.actions.maintain.migrate.findings import Findings
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.serf import NAME, Serf, render_serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import one_line, slug
from bandit_py.shipped import HARNESS_PROFILES, ROLES

RENAMED = {"agent": "agent", "model": "model", "maxRounds": "rounds", "maxRetries": "rounds"}
UNWRITTEN = ("", "# State", "# Plan\n\nThe mission and current direction.")  # As `init` left them.
UNREAD = {
    "knowledge/skills": "write them as SKILL.md folders",
    "knowledge/references": "name them in context_files",
    "knowledge/retired": "they were retired",
    "goal": "no instrument stands behind its claims; see `factory measure`",
    "refiner": "its snapshots are of the earlier prompts",
    "drafts": "drop the ones that you want into board/backlog/",
    "worktrees": "commit what you want of their edits",
    "workspaces": "commit what you want of their edits",
    "trajectory.jsonl": "nothing here reads it",
}


def read_serfs(source: Path, found: Findings) -> None:
    for path in sorted(source.glob("serfs/[!.]*")):
        name = slug(path.name.removesuffix(".md"))[:40]
        if path.is_symlink() or not (
            NAME.fullmatch(name) and (path.is_dir() or path.suffix == ".md")
        ):
            found.leave(path, "it is not a serf, or its name is not of a-z, 0-9 and hyphens")
            continue
        identity = found.text(path / "serf.md" if path.is_dir() else path)
        prompt = re.sub(r"(?m)^(?>.*?\{\{).*\}\}.*\n?", "", found.text(path / "prompt.md"))
        if (ROLES / name).is_dir():
            found.leave(path, "its prompt, since this role is asked for other replies here")
        else:
            mission = one_line(read_sections(identity)[1].get("mission", ""), 500) or None
            serf = Serf(mission=mission, parent="master")
            found.files.setdefault(f"serfs/{name}/serf.md", render_serf(name, serf))
            found.files.setdefault(f"serfs/{name}/prompt.md", prompt or identity or f"# {name}\n")
        for note in (*sorted(path.glob("memory/*.md")), path / "state.md"):
            _remember(found, name, note.stem, note)
    _remember(found, "master", "state", source / "STATE.md")
    for kind in ("patterns", "failures"):
        for note in sorted(source.glob(f"knowledge/{kind}/*.md")):
            _remember(found, "actor", f"{kind}-{note.stem}", note)
    if (plan := found.text(source / "plan.md")).strip() not in UNWRITTEN:
        found.files.setdefault("plan.md", plan)
    for name, why in UNREAD.items():
        if (source / name).is_file() or any((source / name).glob("*")):
            found.leave(source / name, why)


def _remember(found: Findings, serf: str, name: str, path: Path) -> None:
    text, place = found.text(path), f"serfs/{serf}/memory/{slug(name)}.md"
    if text.strip() not in UNWRITTEN and found.files.setdefault(place, text) != text:
        found.leave(path, f"another note has become {place}")


def read_profiles(source: Path, found: Findings) -> None:
    for path in sorted(source.glob("harnesses/*.json")):
        if old := found.json(path):
            _add_profile(found, path, old)


def _add_profile(found: Findings, path: Path, old: dict[str, Any]) -> str | None:
    fields = {key: old[key] for key in old if key in Profile.model_fields and old[key]}
    fields["name"] = name = slug(str(old.get("name") or path.stem))
    if name in ("headless", "acp", "herdr", "uhp", "api") or _is_shipped(name):
        fields["name"] = name = f"old-{name}"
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
        fields |= {"model": model} if model else {}
        fields |= {"key_env": _withhold(found, path, "UHP_API_KEY", key)} if key else {}
    for variable, value in profile.env.items():
        if Secrets(profile.env).redact(value) != value:
            fields["env"][variable] = f"${{{_withhold(found, path, variable, value)}}}"
    for header, value in profile.gateway.headers.items() if profile.gateway else ():
        variable = re.sub(r"\W", "_", f"GATEWAY_{header}").upper()
        fields["gateway"]["headers"][header] = f"${{{_withhold(found, path, variable, value)}}}"
    found.files.setdefault(f"harnesses/{name}.json", json.dumps(fields, indent=2) + "\n")
    return name


def _withhold(found: Findings, path: Path, variable: str, value: str) -> str:
    found.secrets[f"{variable}_{len(found.secrets)}_KEY"] = value.rpartition(" ")[2]
    found.leave(path, f"a key, which is not copied; export it as {variable}")
    return variable


def read_config(source: Path, found: Findings) -> None:
    old = found.json(path := source / "config.json")
    for key, variable in (
        ("apiKey", "your provider's usual variable"),
        ("uhpApiKey", "UHP_API_KEY"),
    ):
        if secret := old.pop(key, None):
            _withhold(found, path, variable, str(secret))
    new = {ours: old.pop(theirs) for theirs, ours in RENAMED.items() if theirs in old}
    new |= _read_agent(found, path, old)
    for role in ("actor", "critic", "master"):
        seat = {part: old.pop(f"{role}{part.title()}", None) for part in ("agent", "model")}
        if seat := {part: value for part, value in seat.items() if value}:
            new.setdefault("roles", {})[role] = seat
    if isinstance(old.get("timeoutMs"), int):
        new["turn_seconds"] = old.pop("timeoutMs") / 1000
    for key, value in new.items():
        try:
            Settings.read({key: value}, "it")
            found.config.setdefault(key, value)
        except FactoryError as error:
            found.leave(path, error)
    if unread := [key for key, value in old.items() if value]:
        found.leave(path, f"no setting here matches {', '.join(unread)}")


def _read_agent(found: Findings, path: Path, old: dict[str, Any]) -> dict[str, Any]:
    """In wisbech/bandit a profile named like `transport` goes before `command` and `args`."""
    transport = slug(str(old.get("transport")))
    for name in (f"old-{transport}", transport) if transport != "headless" else ():
        if f"harnesses/{name}.json" in found.files:
            return {"agent": name}
    if not isinstance(command := old.pop("command", None), str):
        return {}
    args = old.pop("args", [])
    if _is_shipped(command):
        flags = dict(re.findall(r"--(provider|model)[ =](\S+)", " ".join(map(str, args or ()))))
        model = "/".join(flags[name] for name in ("provider", "model") if name in flags)
        return {"agent": command} | ({"model": model} if "model" in flags else {})
    profile = {"name": "migrated", "protocol": "headless", "command": command, "args": args}
    return {"agent": "migrated"} if _add_profile(found, path, profile) else {}


def _is_shipped(name: str) -> bool:
    return name in {path.stem for path in HARNESS_PROFILES.glob("*.json")}
