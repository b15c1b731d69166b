"""Runs any command with the real agent CLIs on its PATH, talking to a scripted model.

The command gets an emptied environment, a scratch HOME, dummy keys and no network but loopback.
Whatever it leaves running ends with it. Linux only.
"""

import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.kit.counterparts import CHECKOUT, missing, need
from tests.kit.inside import PORT

AGENTS = ("claude", "codex", "opencode", "pi")
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key-for-the-scripted-model"
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]

SETTINGS = {
    "LANG": "C.UTF-8",
    "SHELL": "/bin/bash",
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": KEY,
    "OPENAI_API_KEY": KEY,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "PI_OFFLINE": "1",
    "PI_TELEMETRY": "0",
}

# Each agent's default model is `scripted/scripted`. `scripted/unpriced` has no price.
HOME_FILES = {
    ".codex/config.toml": f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
""",
    ".config/opencode/opencode.json": {
        "model": "scripted/scripted",
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "provider": {
            "scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
                "models": {
                    "scripted": {"cost": {"input": 3, "output": 15, "cache_read": 0.3}},
                    "unpriced": {},
                },
            }
        },
    },
    ".pi/agent/settings.json": {"defaultProvider": "scripted", "defaultModel": "scripted"},
    ".pi/agent/models.json": {
        "providers": {
            "scripted": {
                "baseUrl": f"{URL}/v1",
                "api": "openai-completions",
                "apiKey": KEY,
                "models": [
                    {
                        "id": "scripted",
                        "cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0},
                    },
                    {"id": "unpriced"},
                ],
            }
        }
    },
}


@dataclass(frozen=True)
class Run:
    process: subprocess.CompletedProcess  # With stdout and stderr as text.
    requests: list  # What the model was sent: dicts of `path`, `headers`, `body` and `user_texts`.


def run_with_agents(argv, *, cwd, scratch, rules, env=None, stdin="", timeout=280, also=()):
    """Run `argv` to its end. `rules` script the model, as model_server.py describes.

    `scratch` is a folder outside `cwd`; calls that share it share `scratch/home`. `env` is added
    to the environment. This Python's own programs, `factory` among them, are on the PATH too,
    as are those of the counterparts named in `also`.
    """
    environment = _environment(Path(scratch)) | (env or {})
    environment["PATH"] += "".join(f":{need(name)}/node_modules/.bin" for name in also)
    rules_file, log = Path(scratch, "rules.json"), Path(scratch, "requests.jsonl")
    rules_file.write_text(json.dumps(rules))
    log.write_text("")
    inside = [sys.executable, "-I", CHECKOUT / "tests/kit/inside.py", rules_file, log]
    process = subprocess.run(
        [*ISOLATE, *inside, str(os.getuid()), str(os.getgid()), *argv],
        cwd=cwd,
        env=environment,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    return Run(process, [json.loads(line) for line in log.read_text().split("\n")[:-1]])


def _environment(scratch):
    agents = need("agents")
    if not _can_isolate():
        missing("the real agents need Linux, with user namespaces, `unshare` and `ip`")
    home, temporary = scratch / "home", scratch / "tmp"
    temporary.mkdir(parents=True, exist_ok=True)
    for name, content in HOME_FILES.items():
        if not (path := home / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    path = f"{agents}/node_modules/.bin:{agents}/node/bin:{Path(sys.executable).parent}"
    return SETTINGS | {"HOME": str(home), "TMPDIR": str(temporary), "PATH": f"{path}:{SYSTEM_PATH}"}


@functools.cache
def _can_isolate():
    probe = [*ISOLATE, "ip", "link", "set", "lo", "up"]
    try:
        return subprocess.run(probe, env={"PATH": SYSTEM_PATH}, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
