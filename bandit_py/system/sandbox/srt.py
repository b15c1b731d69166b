"""Runs commands under srt, Anthropic's sandbox runtime, which limits their network and files."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.hosts import describe_refusal, loopback_ports
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import refusals

INSTALL = (
    "Install Node.js 22 and run `npm install -g @anthropic-ai/sandbox-runtime@0.0.84`. "
    "On Linux it also needs bubblewrap, socat and ripgrep."
)
PROBE_SECONDS = 60
# The kernel lets root map itself into a nested sandbox only with a capability that srt drops.
# So srt sees root under this id, and the sandbox inside it maps that back.
ROOT_ALIAS = "1000"

_LAUNCHER = Path(__file__).with_name("srt_launcher.mjs")
# These may lead into the workspace, so only the confined command gets them.
_CONFINED_VARIABLES = ("PATH", "TMPDIR", "NODE_OPTIONS", "NODE_PATH", "BASH_ENV", "ENV")
# srt leaves private networks out of its proxy too, so that no entry could open them.
_UNPROXIED = "localhost,127.0.0.1,::1"
_RUN_WORDS = """
words=()
for ((i = 0; i < _words; i++)); do name=_word$i; words+=("${!name}"); unset "$name"; done
unset _words
exec "${words[@]}"
"""
# On Linux the sandbox has a loopback of its own, where a listed port leads to the machine's.
_FORWARD = """
forward() {
  local proxy=${HTTP_PROXY#http://}
  socat "TCP4-LISTEN:$2,bind=127.0.0.1,fork,reuseaddr,backlog=128" \\
    "PROXY:127.0.0.1:127.0.0.1:$2,proxyport=${proxy##*:},proxyauth=${proxy%@*}" \\
    </dev/null >/dev/null 2>&1 &
  until [[ $(</proc/net/tcp) == *":$1 00000000:0000 0A"* ]]; do
    kill -0 $! 2>/dev/null || { echo "srt: port $2 cannot be forwarded" >&2; exit 126; }
    sleep 0.01
  done
}
"""


@dataclass(frozen=True)
class FileRules:
    """What a command may do with files, where srt is the whole sandbox."""

    writable: Sequence[Path]
    read_only: Sequence[Path]  # Also where it lies in a writable or a hidden folder.
    readable: Sequence[Path]
    hidden: Sequence[Path]  # Except for what the other lists name within.


@dataclass(frozen=True)
class Srt:
    """An installed copy of srt."""

    node: str
    library: str
    search_path: str  # The user's PATH, on which srt finds its own tools.

    def wrap(
        self,
        command: Command,
        refusals_file: Path,
        hosts: Sequence[str] | None,
        files: FileRules | None = None,
    ) -> Command:
        """Return `command` changed to reach only `hosts`, or any host if that is None.

        Without `files`, the command must start a bubblewrap sandbox of its own for them.
        """
        ports = loopback_ports(hosts or ())
        allowed = None if hosts is None else [*hosts, *(f"127.0.0.1:{port}" for port in ports)]
        request = {
            "library": self.library,
            "config": _config(allowed, files),
            "script": _script(command.cwd, ports if sys.platform == "linux" else ()),
            "refusals": str(refusals_file),
            "maxRefusals": refusals.MAX_HOSTS,
            "refusalNotice": describe_refusal(["{}"]),
        }
        confined = {name: command.env[name] for name in _CONFINED_VARIABLES if name in command.env}
        env = {name: to for name, to in command.env.items() if name not in confined}
        env["PATH"] = self.search_path
        if hosts is not None:
            confined |= {"NO_PROXY": _UNPROXIED, "no_proxy": _UNPROXIED, "NODE_USE_ENV_PROXY": "1"}
        settings = [f"{name}={to}" for name, to in confined.items()]
        argv = [self.node, str(_LAUNCHER), json.dumps(request), "env", *settings, *command.argv]
        if os.geteuid() == 0 and sys.platform == "linux":
            alias = ("--unshare-user", "--uid", ROOT_ALIAS, "--gid", ROOT_ALIAS)
            argv = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", *alias, "--", *argv]
        return replace(command, argv=argv, env=env)


@functools.cache
def find_srt(search_path: str) -> Srt:
    """Return the srt on this PATH, after a trial run. Raises FactoryError if it cannot run."""
    folders = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    program = shutil.which("srt", path=folders)
    if not program:
        raise FactoryError("srt is not installed")
    # A version manager's shim would pick the project's Node.js, so the real program is noted.
    env = {**os.environ, "PATH": os.pathsep.join([str(Path(program).parent), folders])}
    node = _try(Command(["node", "-p", "process.execPath"], _LAUNCHER.parent, env))
    srt = Srt(node, str(Path(program).resolve().with_name("index.js")), folders)
    _try(srt.wrap(Command(["true"], _LAUNCHER.parent, env), Path(os.devnull), hosts=()))
    return srt


def _try(command: Command) -> str:
    """Run a command that srt depends on and return its output, or raise FactoryError."""
    try:
        done = subprocess.run(
            command.argv,
            cwd=command.cwd,
            env=command.env,
            input=b"",
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
    except OSError as error:
        raise FactoryError(f"srt cannot start: {error}") from None
    except subprocess.TimeoutExpired:
        raise FactoryError(f"srt did not start in {PROBE_SECONDS} seconds") from None
    if done.returncode:
        reason = one_line(done.stderr.decode(errors="replace"), 300).removeprefix("srt: ")
        raise FactoryError(f"srt cannot start: {reason.rstrip('.')}")
    return os.fsdecode(done.stdout).strip()


def _script(folder: Path, ports: Sequence[int]) -> str:
    """Return the shell script that runs the command in `folder`, with these ports forwarded."""
    forwards = "".join(f"forward {port:04X} {port}\n" for port in ports)
    return f"{_FORWARD}{forwards}cd {shlex.quote(str(folder))} || exit 126{_RUN_WORDS}"


def _config(hosts: Sequence[str] | None, files: FileRules | None) -> dict[str, object]:
    """Return srt's settings."""
    network: dict[str, object] = {
        "deniedDomains": [],
        # Checks and agents start servers of their own, and talk to them.
        "allowLocalBinding": True,
        "allowAllUnixSockets": files is None,
        "allowUnixSockets": [str(path) for path in files.writable] if files else [],
    }
    if hosts is not None:
        network["allowedDomains"] = hosts
    return {
        "network": network,
        "filesystem": _file_config(files),
        "allowNestedUserNamespaces": files is None,
        "allowPty": True,
        # On macOS, programs that leave certificates to the system cannot check any without it.
        "enableWeakerNetworkIsolation": True,
    }


def _file_config(files: FileRules | None) -> Mapping[str, object]:
    """Return srt's settings for files, which are turned off if there are no rules."""
    rules = files or FileRules((), (), (), ())
    lists = {
        "denyRead": rules.hidden,
        "allowRead": [*rules.writable, *rules.read_only, *rules.readable],
        "allowWrite": rules.writable,
        "denyWrite": rules.read_only,
    }
    literal = {
        key: [{"path": str(path), "literal": True} for path in paths]
        for key, paths in lists.items()
    }
    return {"disabled": files is None, **literal}
