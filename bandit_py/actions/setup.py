"""Makes a repository into a factory, and chooses its agent."""

import json
from pathlib import Path
from typing import Any

from bandit_py.actions.factory import Factory, Warn, factory_at, repository_of
from bandit_py.core.record import read_json_object
from bandit_py.harness import profiles
from bandit_py.shipped import CONFIG_SCHEMA
from bandit_py.store.files import read_file, update_file, write_file
from bandit_py.store.inputs import CONFIG, PLAN
from bandit_py.system.git import Git

NEW_CONFIG = b'{\n  "$schema": "./config.schema.json"\n}\n'
EXCLUDE_LINE = b"/.bandit/"
# A shared .gitignore overrules this one, which still hides the log on a branch without that file.
SHARED_EXCLUDE_LINE = b"/.bandit/*"
SHARED_ONLY = b"""\
# The team's settings are committed. The log, the board and config.local.json are each person's own.
/*
!/.gitignore
!/config.json
!/plan.md
!/principles.md
!/harnesses/
!/skills/
!/serfs/
/serfs/*/*
!/serfs/*/prompt.md
!/serfs/*/serf.md
"""


def initialise(folder: Path, warn: Warn, share: bool = False) -> tuple[Factory, bool]:
    """Safe to repeat: it adds only what is missing. True if the factory is new."""
    factory = factory_at(repository_of(folder), warn)
    project, is_new = factory.project, not factory.project.exists
    factory.git.require_version()
    factory.require_leave()
    ignore_file = project.home / ".gitignore"
    if share and not ignore_file.exists():
        write_file(ignore_file, SHARED_ONLY)
    _exclude(factory.git.common_dir / "info" / "exclude", is_shared=ignore_file.exists())
    with factory.session():
        project.harnesses.mkdir(exist_ok=True)
        update_file(project.home / CONFIG_SCHEMA.name, CONFIG_SCHEMA.read_bytes())
        for name, content in ((CONFIG, NEW_CONFIG), (PLAN, b"")):
            if not (project.home / name).exists():
                write_file(project.home / name, content)
    with factory.session():
        return factory, is_new


def installed_agents(factory: Factory) -> list[str]:
    project = factory.project
    return profiles.installed_agents(profiles.load_profiles(project.harnesses), project.root)


def written_config(factory: Factory) -> dict[str, Any]:
    """The keys that are in config.json, without the defaults."""
    path = factory.project.home / CONFIG
    return read_json_object(read_file(path) or b"", str(path))


def configure(factory: Factory, **values: object) -> None:
    path = factory.project.home / CONFIG
    with factory.session():
        factory.store.require_leave()
        config = written_config(factory) | values
        write_file(path, (json.dumps(config, indent=2, ensure_ascii=False) + "\n").encode())


def exclude(git: Git, pattern: str) -> None:
    path = git.common_dir / "info" / "exclude"
    if pattern.encode() not in (content := read_file(path) or b"").split():
        write_file(path, content + f"\n{pattern}\n".encode())


def _exclude(path: Path, is_shared: bool) -> None:
    content = read_file(path) or b""
    wanted = EXCLUDE_LINE
    if is_shared or SHARED_EXCLUDE_LINE in content.split():
        lines = content.splitlines(keepends=True)
        content = b"".join(line for line in lines if line.strip() != EXCLUDE_LINE)
        wanted = SHARED_EXCLUDE_LINE
    if wanted not in content.split():
        gap = b"\n" if content and not content.endswith(b"\n") else b""
        content += gap + wanted + b"\n"
    update_file(path, content)
