"""Writes the file that has systemd or launchd start the daemon. It enables and starts nothing."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from bandit_py.actions.factory import Factory
from bandit_py.core.config.settings import Settings
from bandit_py.core.self_command import factory_argv
from bandit_py.core.service_files import KEYS_FILE, Service, launchd_agent, systemd_unit
from bandit_py.store.files import write_file
from bandit_py.system.workspace.pool import project_key

# Besides PATH, these make the daemon use the same clock and folders as the user's commands.
PASSED_VARIABLES = ("LANG", "TZ", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


@dataclass(frozen=True)
class WrittenService:
    """A service file on disk, and the shell commands for it, by what they are for."""

    path: Path
    keys_file: str
    commands: dict[str, list[str]]
    limits: list[str]  # Sentences on what this project's config needs, and the service lacks.


def write_service(factory: Factory) -> WrittenService:
    """Write this project's launchd agent on macOS, or else its systemd user unit."""
    factory.require_human()
    service = service_of(factory)
    with factory.session() as state:
        limits = list(_limits(state.settings))
    if sys.platform == "darwin":
        path = Path.home() / "Library/LaunchAgents" / f"{service.name}.plist"
        write_file(path, launchd_agent(service))
        return WrittenService(path, service.keys_file, _launchd_commands(service, path), limits)
    path = platformdirs.user_config_path("systemd") / "user" / f"{service.name}.service"
    write_file(path, systemd_unit(service))
    return WrittenService(path, service.keys_file, _systemd_commands(service, path), limits)


def _limits(settings: Settings) -> Iterator[str]:
    """Yield a sentence for each thing that these settings need and a service does not bring."""
    if settings.land == "pr" or settings.temporal:
        yield "It does not get this shell's SSH agent, so git must be able to push without that."
    if settings.land == "pr" or any(source.kind == "issues" for source in settings.sources):
        yield "gh needs a stored sign-in, or GH_TOKEN in that file."
    if settings.temporal:
        yield "It starts the daemon alone. Start each `factory worker` yourself."


def service_of(factory: Factory) -> Service:
    """Return the service that runs this installation in the project, with this shell's PATH."""
    root = factory.project.root
    words = re.findall(r"[a-z0-9]+", root.name[:40].lower())
    folders = dict.fromkeys(each for each in os.get_exec_path() if Path(each).is_absolute())
    passed = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
    return Service(
        name="-".join(["factory", *words, project_key(root)]),
        folder=str(root),
        argv=tuple(factory_argv("start")),
        environment={"PATH": os.pathsep.join(folders), **passed},
        keys_file=str(Path(KEYS_FILE).expanduser()),
        output_file=str(factory.project.daemon_output),
    )


def _systemd_commands(service: Service, path: Path) -> dict[str, list[str]]:
    """Return the commands that enable, follow and remove a systemd user unit."""
    return {
        "Start it now and at each login": [
            "systemctl --user daemon-reload",
            f"systemctl --user enable --now {service.name}",
        ],
        "Have it start at boot, and run while you are logged out": ["loginctl enable-linger"],
        "Read its output": [f"journalctl --user -u {service.name}"],
        "Start it again after `factory stop`": [f"systemctl --user start {service.name}"],
        "Remove it": [
            f"systemctl --user disable --now {service.name}",
            shlex.join(["rm", str(path)]),
        ],
    }


def _launchd_commands(service: Service, path: Path) -> dict[str, list[str]]:
    """Return the commands that enable, follow and remove a launchd agent."""
    domain = f"gui/{os.getuid()}"
    return {
        "Start it now and at each login": [
            shlex.join(["launchctl", "bootstrap", domain, str(path)])
        ],
        "Read its output": [shlex.join(["tail", service.output_file])],
        "Start it again after `factory stop`": [f"launchctl kickstart {domain}/{service.name}"],
        "Remove it": [
            f"launchctl bootout {domain}/{service.name}",
            shlex.join(["rm", str(path)]),
        ],
    }
