"""Builds the files that have systemd or launchd run a project's daemon."""

import plistlib
import re
from dataclasses import dataclass

from bandit_py.core.errors import FactoryError

KEYS_FILE = "~/.config/factory/keys.env"  # The sandbox hides it.
STOP_SECONDS = 120
# A shell reads the keys, since launchd cannot. It also takes any path, which systemd does not.
_SCRIPT = 'set -a; [ ! -f "$1" ] || . "$1"; cd "$2" && shift 2 && exec "$@"'
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_UNIT = """\
[Unit]
Description=The daemon of {name}

[Service]
ExecStart={command}
Environment={environment}
# After a crash or a kill, and not after `factory stop` or a refusal to start.
Restart=on-abnormal
RestartSec=10
# The daemon ends its agents itself, and keeps their edits.
KillMode=mixed
TimeoutStopSec={stop_seconds}
# A check that runs out of memory must not end the daemon.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class Service:
    """How a service manager is to start one project's daemon."""

    name: str  # Only letters, digits and dashes.
    folder: str
    argv: tuple[str, ...]
    environment: dict[str, str]  # It holds no keys.
    keys_file: str  # It need not exist.
    output_file: str  # For launchd. Systemd has its journal.

    def __post_init__(self) -> None:
        """Raise if a path or a variable holds what neither kind of file can."""
        for text in (*self.command, *self.environment.values()):
            if _UNWRITABLE.search(text):
                raise FactoryError(
                    f"A service file cannot hold {text!a}, which has a control character or is "
                    "not UTF-8. Rename that folder, or take it out of your environment."
                )

    @property
    def command(self) -> list[str]:
        """Return the command line that reads the keys and becomes the daemon."""
        return ["/bin/sh", "-c", _SCRIPT, self.name, self.keys_file, self.folder, *self.argv]


def systemd_unit(service: Service) -> bytes:
    """Return the service as a systemd user unit."""
    # Systemd expands `$` in a command, but not in the environment.
    command = " ".join(_quoted(word).replace("$", "$$") for word in service.command)
    variables = " ".join(_quoted(f"{name}={value}") for name, value in service.environment.items())
    return _UNIT.format(
        name=service.name, command=command, environment=variables, stop_seconds=STOP_SECONDS
    ).encode()


def launchd_agent(service: Service) -> bytes:
    """Return the service as a launchd agent."""
    return plistlib.dumps(
        {
            "Label": service.name,
            "ProgramArguments": service.command,
            "EnvironmentVariables": service.environment,
            "RunAtLoad": True,
            "KeepAlive": {"Crashed": True},  # Not after `factory stop` or a refusal to start.
            "ExitTimeOut": STOP_SECONDS,
            "StandardOutPath": service.output_file,
            "StandardErrorPath": service.output_file,
        }
    )


def _quoted(text: str) -> str:
    """Return the text as one word of a unit file."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
