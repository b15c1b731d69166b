"""Runs the project's `setup` command in a workspace, and finds what it made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.system import disk
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.sandbox import withheld_paths
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace import environment
from bandit_py.system.workspace.checkout import BYTECODE, NEVER_COMMITTED
from bandit_py.system.workspace.workspace import Additions, Workspace

# Past this, new folders are noted whole, since each path becomes an argument to git.
MAX_MADE_FILES = 2000


class SetupError(FactoryError):
    """The project's `setup` command failed. `output` is what it printed."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output


class SetupRun:
    """One run of `setup` in a workspace, ready to start."""

    def __init__(self, workspace: Workspace, settings: Settings, sandbox: Sandbox) -> None:
        self._workspace = workspace
        self._settings = settings
        self._sandbox = sandbox
        self._setup = (settings.setup or "").strip()
        self._before = _untracked(workspace, settings.keep)
        env = environment.without_keys(environment.workspace_env(workspace))
        command = runner.Command(["sh", "-c", self._setup], workspace.path, env)
        self.command = sandbox.wrap(command, workspace)
        self.output = BoundedOutput()

    def run(self, cancel_token: runner.CancelToken) -> None:
        """Run the command in the sandbox. Raise SetupError if it fails or takes too long."""
        limit = self._settings.check_seconds
        status = runner.run(
            self.command, cancel_token, self.output.write, None, lambda seconds: seconds > limit
        )
        if status != 0:
            ending = f"exited {status}" if status else f"was killed after {limit:g} seconds"
            advice = "Fix the project, or `setup` in .bandit/config.json."
            if refusal := withheld_paths.explain(
                self.output.text(), self._sandbox, self._workspace
            ):
                advice = refusal
                self.output.write(f"\n{refusal}\n".encode())
            message = f"The setup command `{self._setup}` {ending}. {advice}"
            raise SetupError(message, self.output.text())

    def added_to(self, additions: Additions) -> Additions:
        """Return `additions` with the files that the finished run made and altered."""
        made = sorted(_untracked(self._workspace, self._settings.keep) - self._before)
        return replace(additions, made=made, altered=_save_altered(self._workspace))


def _untracked(workspace: Workspace, keep: Sequence[str]) -> set[str]:
    """Return the workspace's untracked paths, with each ignored folder as one entry.

    Other files are listed one by one, since an agent may add work beside those.
    """
    options = ("--others", "--exclude-standard")
    patterns = [*NEVER_COMMITTED, *keep]
    files = workspace.files.list_files(*options, patterns=patterns)
    if len(files) > MAX_MADE_FILES:
        files = workspace.files.list_files(*options, "--directory", patterns=patterns)
    ignored = workspace.files.list_files(*options, "--ignored", "--directory", patterns=patterns)
    parents = {f"{Path(name).parent}/" for name in ignored}
    bytecode = tuple(pattern.lstrip("*") for pattern in BYTECODE)
    return {name for name in files + ignored if not name.endswith(bytecode)} - parents


def _save_altered(workspace: Workspace) -> list[str]:
    """Save copies of the tracked files that `setup` changed, and return their paths."""
    disk.remove(workspace.altered)
    changed = workspace.files.list_files("--modified", "--deduplicate")
    names = [name for name in changed if not (workspace.path / name).is_dir()]
    for name in names:
        disk.place(workspace.path / name, workspace.altered, name)
    return names
