"""Builds the environment variables of agents, `setup` and checks in a workspace."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.system.git.repository import env_without_repository
from bandit_py.system.workspace import editable_installs, mise, search_path, siblings
from bandit_py.system.workspace.checkout_paths import PathRedirector
from bandit_py.system.workspace.workspace import Workspace

PROGRAM_FOLDERS = {".venv/": ".venv/bin", "venv/": "venv/bin", "node_modules/": "node_modules/.bin"}
_PROVIDER_KEY = re.compile(
    r".*API_?KEY.*|(GH|GITHUB)_(ENTERPRISE_)?TOKEN|GOOGLE_APPLICATION_CREDENTIALS"
    r"|OPENCODE_(AUTH|CONFIG)_CONTENT"
    r"|(ANTHROPIC|CLAUDE|OPENAI|CODEX|OPENCODE|OPENROUTER|PI|GEMINI|COPILOT|AZURE|AWS|HF|LITELLM)"
    r"_(.*_)?(KEY|TOKEN|SECRET|HEADERS)(_.*)?",
    re.IGNORECASE,
)
# Each has a tool share its output or its history between folders. Without it, the tool does not.
_SHARED_STATE = re.compile(
    r"UV_PROJECT_ENVIRONMENT|CARGO_(BUILD_)?(TARGET|BUILD)_DIR|MIX_BUILD_(PATH|ROOT)"
    r"|PYTHONPYCACHEPREFIX|(MYPY|RUFF)_CACHE_DIR|COVERAGE_FILE|TOX_WORK_DIR|OLDPWD"
    r"|GIT_(ALTERNATE_OBJECT_DIRECTORIES|(GRAFT|SHALLOW)_FILE|QUARANTINE_PATH|CONFIG)"
)
_BUILD_FOLDER = re.compile(r"(.*_)?(BUILD|TARGET|OUT|OUTPUT|OBJ|DIST)_?(DIR|PATH|ROOT)")


def workspace_env(workspace: Workspace) -> dict[str, str]:
    """Return the user's environment, with paths to their checkout pointed at the workspace.

    The launchers and links that commands need beside the workspace's tree are written too.
    """
    originals = PathRedirector(workspace)
    siblings.link(originals)
    inherited = env_without_repository()
    env = {
        name: _redirect(name, value, originals)
        for name, value in inherited.items()
        if not _SHARED_STATE.fullmatch(name)
    }
    made = workspace.additions().made
    own = [workspace.path / folder for name, folder in PROGRAM_FOLDERS.items() if name in made]
    path = search_path.searchable(os.get_exec_path(inherited))
    env["PATH"] = os.pathsep.join([*map(str, own), *search_path.search_path(path, originals)])
    venv = next((folder.parent for folder in own if folder.name == "bin"), None)
    if venv:
        env["VIRTUAL_ENV"] = str(venv)
    elif sources := editable_installs.import_path(path, originals):
        imports = filter(None, [*env.get("PYTHONPATH", "").split(os.pathsep), *sources])
        env["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(imports))
    env["PWD"] = str(workspace.path)
    # Compose names containers after the folder, and every workspace's folder has the same name.
    digest = hashlib.sha256(os.fsencode(workspace.folder)).hexdigest()[:12]
    env["COMPOSE_PROJECT_NAME"] = f"factory-{digest}"
    return env | mise.trust_variables(workspace, inherited)


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without the variables that hold API keys and providers' tokens."""
    return {name: value for name, value in env.items() if not _PROVIDER_KEY.fullmatch(name)}


def without_temporal_key(env: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """Return `env` without Temporal's API key, with which an agent could read hidden checks."""
    key = settings.temporal.api_key_env if settings.temporal else None
    return {name: value for name, value in env.items() if name != key}


def _redirect(name: str, value: str, originals: PathRedirector) -> str:
    """Return a variable's value with paths to the user's checkout pointed at the workspace.

    A build folder is redirected too: it is untracked, and yet holds the user's code.
    """
    is_build_folder = _BUILD_FOLDER.fullmatch(name) and value.startswith("/")
    if is_build_folder and (place := originals.locate(Path(os.path.realpath(value)))):
        return str(originals.workspace.path / place[1])
    return originals.redirect_value(value)
