"""Makes a repository into a factory, and chooses its agent."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bandit_py.actions.factory import Factory, Warn, factory_at, repository_of
from bandit_py.core.errors import FactoryError
from bandit_py.core.pull_requests.github_records import repository_in
from bandit_py.core.record import read_json_object
from bandit_py.harness import profiles
from bandit_py.shipped import CONFIG_SCHEMA
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG, PLAN
from bandit_py.store.files import read_file, update_file, write_file
from bandit_py.system.git.repository import Git

EXCLUDE_FILE = "info/exclude"
NEW_CONFIG = {"$schema": "./config.schema.json"}
# Better than the defaults, which must stay as they are for the projects that rely on them.
RECOMMENDED = {"work_ahead": True, "commit_template": "actor", "consult": "needed"}
EXCLUDE_LINE = "/.bandit/"
# A shared .gitignore overrules this one, which still hides the log on a branch without that file.
SHARED_EXCLUDE_LINE = "/.bandit/*"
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


def initialise(
    folder: Path, warn: Warn, share: bool = False, recommended: bool = False
) -> tuple[Factory, bool]:
    """Create what is missing of `.bandit/`, and return the factory and whether it is new.

    With `share`, the team's settings can be committed. With `recommended`, a new config.json has
    the recommended settings. It is safe to repeat.
    """
    factory = factory_at(repository_of(folder), warn)
    project = factory.project
    is_new = not project.exists
    factory.git.require_version()
    factory.require_human()
    ignore_file = project.home / ".gitignore"
    if share and not ignore_file.exists():
        write_file(ignore_file, SHARED_ONLY)
    if ignore_file.exists() or SHARED_EXCLUDE_LINE.encode() in _excluded(factory.git).split():
        exclude(factory.git, SHARED_EXCLUDE_LINE, instead_of=EXCLUDE_LINE)
    else:
        exclude(factory.git, EXCLUDE_LINE)
    with factory.session() as state:
        project.harnesses.mkdir(exist_ok=True)
        update_file(project.home / CONFIG_SCHEMA.name, CONFIG_SCHEMA.read_bytes())
        files = {CONFIG: _as_json(NEW_CONFIG), PLAN: b""}
        if recommended and CONFIG not in state.files and not (project.home / CONFIG).exists():
            files |= _recommended_files(factory.git, is_shared=ignore_file.exists())
        for name, content in files.items():
            if name not in state.files and not (project.home / name).exists():
                write_file(project.home / name, content)
    with factory.session():  # This records the new files in the log.
        return factory, is_new


def fork_settings(git: Git, remote: str = "origin") -> dict[str, object]:
    """Return the `upstream` key if `remote` is plainly a fork, or else nothing.

    It is one if the remote called `upstream` has the same host and name, and another owner.
    """
    urls = [git.ask("remote", "get-url", "--", name) or "" for name in (remote, "upstream")]
    own, original = ((repository_in(url) or "//").lower().split("/") for url in urls)
    own_host, own_owner, own_name = own
    host, owner, name = original
    is_fork = (own_host, own_name) == (host, name) and own_owner != owner
    return {"upstream": "upstream"} if is_fork else {}


def _recommended_files(git: Git, is_shared: bool) -> dict[str, bytes]:
    """Return a new project's config files. A team's has no `upstream`, which is one clone's own."""
    fork = fork_settings(git)
    if fork and is_shared:
        return {CONFIG: _as_json(NEW_CONFIG | RECOMMENDED), LOCAL_CONFIG: _as_json(fork)}
    return {CONFIG: _as_json(NEW_CONFIG | RECOMMENDED | fork)}


def installed_agents(factory: Factory) -> list[str]:
    """Return the names of the coding agents that are installed on this machine."""
    project = factory.project
    return profiles.installed_agents(profiles.load_profiles(project.harnesses), project.root)


def written_config(factory: Factory, name: str = CONFIG) -> dict[str, Any]:
    """Return the keys that are written in the config file `name`, without the defaults."""
    path = factory.project.home / name
    return read_json_object(read_file(path) or b"", str(path))


def configure(factory: Factory, name: str = CONFIG, /, **values: object) -> None:
    """Set `values` in the config file `name`, and keep its other keys."""
    path = factory.project.home / name
    with factory.session() as state:
        factory.store.require_human()
        if name in state.files and not path.exists():
            raise FactoryError(
                f"{path} is missing, and a new one would drop your settings. Bring it back, or "
                "switch to the branch that has it."
            )
        config = written_config(factory, name) | values
        write_file(path, _as_json(config))


def _as_json(config: Mapping[str, object]) -> bytes:
    """Return the content of a config file with these keys."""
    return (json.dumps(config, indent=2, ensure_ascii=False) + "\n").encode()


def exclude(git: Git, pattern: str, instead_of: str | None = None) -> None:
    """Add `pattern` to git's info/exclude file, and remove the line `instead_of` from it."""
    lines = _excluded(git).splitlines(keepends=True)
    content = b"".join(line for line in lines if os.fsdecode(line.strip()) != instead_of)
    if pattern.encode() not in content.split():
        gap = b"\n" if content and not content.endswith(b"\n") else b""
        content += gap + pattern.encode() + b"\n"
    update_file(git.common_dir / EXCLUDE_FILE, content)


def _excluded(git: Git) -> bytes:
    """Return the content of git's info/exclude file."""
    return read_file(git.common_dir / EXCLUDE_FILE) or b""
