"""Carries the user's trust in a project's mise settings over to a workspace.

Mise trusts settings by their path, and refuses to run any tool below those that it does not trust.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bandit_py.system.workspace.checkout_paths import tracked
from bandit_py.system.workspace.workspace import Workspace

MAX_FOLDERS = 20
ASK_SECONDS = 10
_SETTINGS = re.compile(r"(.*?/)??(\.config/)?\.?mise(\.[^/]+|/config[^/]*|/conf\.d/[^/]+)?\.toml")


def trust_variables(workspace: Workspace, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that make mise trust in the workspace what it trusts in the checkout.

    `env` is the user's environment.
    """
    program = shutil.which("mise", path=env.get("PATH"))
    folders = _folders_with_settings(workspace) if program else []
    if not (program and folders):
        return {}
    if workspace.folder.name.startswith("read-"):
        # The settings can set any variable of a program that mise starts, such as a grader.
        return _extended(env, "MISE_IGNORED_CONFIG_PATHS", [workspace.path])
    root = workspace.project.root
    trusted = [workspace.path / name for name in folders if _is_trusted(program, root / name, env)]
    return _extended(env, "MISE_TRUSTED_CONFIG_PATHS", trusted)


def _folders_with_settings(workspace: Workspace) -> list[str]:
    """List the checkout's folders, from the top down, whose mise settings a workspace gets."""
    git = workspace.project
    names = (*tracked(git, git.root), *workspace.additions().copied)
    matches = (_SETTINGS.fullmatch(name) for name in names if "mise" in name)
    return sorted({match[1] or "" for match in matches if match}, key=len)[:MAX_FOLDERS]


def _is_trusted(program: str, folder: Path, env: Mapping[str, str]) -> bool:
    """Ask mise whether the user trusts the settings of `folder`."""
    argv = [program, "trust", "--show"]
    try:
        done = subprocess.run(
            argv, cwd=folder, env=env, input=b"", capture_output=True, timeout=ASK_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    trusted = re.findall(r"(?m)^(.+): trusted$", os.fsdecode(done.stdout))
    return folder.resolve() in (Path(path).expanduser().resolve() for path in trusted)


def _extended(env: Mapping[str, str], name: str, paths: list[Path]) -> dict[str, str]:
    """Return the variable `name` with `paths` added to its list, or nothing if there are none."""
    entries = filter(None, [env.get(name), *map(str, paths)])
    return {name: os.pathsep.join(entries)} if paths else {}
