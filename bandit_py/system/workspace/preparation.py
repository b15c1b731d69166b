"""Makes a workspace ready for an actor or a check: `copy`, `keep` and `setup`."""

import hashlib
import logging
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace import environment
from bandit_py.system.workspace.checkout import BYTECODE, NEVER_COMMITTED, exact_pattern
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.workspace import Additions, Workspace

MANIFESTS = (
    "*.lock",
    "*.lockb",
    "*.lockfile",
    "*-lock.json",
    "*-lock.yaml",
    ".tool-versions",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "uv.toml",
    ".python-version",
    "*requirements*.txt",
    "**/requirements/*.txt",
    "constraints*.txt",
    "environment.y*ml",
    "package.json",
    "npm-shrinkwrap.json",
    "pnpm-workspace.yaml",
    ".npmrc",
    ".yarnrc*",
    ".nvmrc",
    "go.mod",
    "go.sum",
    "go.work",
    "Cargo.toml",
    "composer.json",
    "Gemfile",
    "*.gemspec",
    "pom.xml",
    "*.gradle",
    "*.gradle.kts",
    "libs.versions.toml",
    "mix.exs",
    "*.csproj",
)
RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile", "*.mk"), "just": ("[Jj]ustfile",)}
# Past this, new folders are noted whole, since each path becomes an argument to git.
MAX_MADE_FILES = 2000

logger = logging.getLogger(__name__)


class SetupError(FactoryError):
    """The project's `setup` command failed. `output` is what it printed."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output


def prepare(
    workspace: Workspace,
    commit: str,
    settings: Settings,
    sandbox: Sandbox,
    cancel_token: runner.CancelToken,
    on_setup: Callable[[str], None] = lambda _: None,
    target: Target | None = None,
) -> None:
    """Check out `commit` in the workspace, copy in the `copy` files, and run `setup` if needed.

    What an earlier `setup` made is reused while its inputs are unchanged. `on_setup` is called
    with the command just before it runs. Raises SetupError if it fails.
    """
    began = time.monotonic()
    setup = (settings.setup or "").strip()
    if not (setup or settings.keep or settings.copy_files):
        workspace.check_out(commit, target=target)
        _log_prepared(workspace, commit, began)
        return
    additions = replace(workspace.additions(), keep=settings.keep)
    workspace.check_out(commit, spare=additions.lasting, target=target)
    inputs = _digest_inputs(workspace, setup)
    additions = _drop_stale_additions(workspace, additions, inputs, commit, target)
    additions = replace(additions, copied=_copy(workspace, settings.copy_files))
    if setup and inputs != additions.inputs:
        before = _untracked(workspace, settings.keep)
        on_setup(setup)
        try:
            _run_setup(workspace, setup, settings.check_seconds, sandbox, cancel_token)
        except Exception:
            # Half an install must not be kept, but an actor needs the files to fix the cause.
            workspace.check_out(commit, target=target)
            copied = _copy(workspace, settings.copy_files)
            workspace.record(Additions(keep=settings.keep, copied=copied))
            raise
        made = sorted(_untracked(workspace, settings.keep) - before)
        additions = replace(additions, made=made, altered=_save_altered(workspace), inputs=inputs)
    else:
        for name in additions.altered:
            disk.place(workspace.altered / name, workspace.path, name)
    workspace.record(replace(additions, overlap=_overlap(workspace, additions)))
    _log_prepared(workspace, commit, began)


def _log_prepared(workspace: Workspace, commit: str, began: float) -> None:
    """Write a debug line for a preparation that started at the monotonic time `began`."""
    elapsed = time.monotonic() - began
    logger.debug("Prepared %s at %s in %.3f s", workspace.path, commit, elapsed)


def _drop_stale_additions(
    workspace: Workspace, additions: Additions, inputs: str, commit: str, target: Target | None
) -> Additions:
    """Delete what an earlier preparation added if it does not suit `commit`. Return what is left.

    `inputs` is the digest of what `setup` depends on in `commit`.
    """
    if _overlap(workspace, additions) != list(additions.overlap):
        # A commit has written among the kept files, so none of them can be trusted.
        workspace.check_out(commit, target=target)
        return Additions(keep=additions.keep)
    if inputs == additions.inputs and _is_whole(workspace, additions):
        return additions
    if additions.made:
        unmade = (f"!{exact_pattern(name)}" for name in additions.made)
        workspace.check_out(commit, spare=[*additions.keep, *unmade], target=target)
    return Additions(keep=additions.keep)


def _run_setup(
    workspace: Workspace,
    setup: str,
    limit: float,
    sandbox: Sandbox,
    cancel_token: runner.CancelToken,
) -> None:
    """Run the `setup` command in the sandbox. Raise SetupError if it fails or exceeds `limit`."""
    env = environment.without_keys(environment.workspace_env(workspace))
    output = BoundedOutput()
    command = sandbox.wrap(runner.Command(["sh", "-c", setup], workspace.path, env), workspace)
    status = runner.run(command, cancel_token, output.write, None, lambda seconds: seconds > limit)
    if status != 0:
        ending = f"exited {status}" if status else f"was killed after {limit:g} seconds"
        advice = "Fix the project, or `setup` in .bandit/config.json."
        raise SetupError(f"The setup command `{setup}` {ending}. {advice}", output.text())


def _digest_inputs(workspace: Workspace, setup: str) -> str:
    """Return a hash of the `setup` command, the manifests and lock files, and files it names."""
    if not setup:
        return ""
    words = re.findall(r"[\w./@+-]+", setup)
    scripts = [os.path.normpath(word) for word in words if disk.is_file(workspace.path / word)]
    recipes = (pattern for word in words for pattern in RECIPES.get(word, ()))
    entries = workspace.files.tracked([*MANIFESTS, *recipes, *map(exact_pattern, scripts)])
    return hashlib.sha256(os.fsencode("\0".join([setup, *entries]))).hexdigest()


def _overlap(workspace: Workspace, additions: Additions) -> list[str]:
    """Return the index lines of tracked files that lie among the kept or generated files."""
    patterns = [*NEVER_COMMITTED, *additions.lasting, *map(exact_pattern, additions.altered)]
    # Without the slash, a pattern also finds a link that stands in for the folder.
    return workspace.files.tracked([pattern.removesuffix("/") for pattern in patterns])


def _is_whole(workspace: Workspace, additions: Additions) -> bool:
    """Tell whether everything that `setup` made is still in the workspace."""
    return all(os.path.lexists(workspace.path / name) for name in additions.made)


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


def _copy(workspace: Workspace, globs: Sequence[str]) -> list[str]:
    """Copy the user's untracked files that match into the workspace, and return their paths.

    A file that the workspace's commit tracks is not overwritten.
    """
    if not globs:
        return []
    project = workspace.project
    tracked = {entry.split("\t", 1)[1] for entry in workspace.files.tracked(_bare(globs))}
    names = [name for name in files_to_copy(project, globs) if name not in tracked]
    for name in names:
        disk.place((project.root / name).resolve(), workspace.path, name)
    return names


def files_to_copy(project: Git, globs: Sequence[str]) -> list[str]:
    """Return the untracked files in the user's checkout that match the `copy` globs."""
    bare = _bare(globs)
    rooted = [glob.lstrip("/") if "/" in glob else f"**/{glob}" for glob in bare]
    wanted = [f":(glob){glob}{below}" for glob in rooted for below in ("", "/**")]
    skipped = [
        f"--exclude={name}" for name in NEVER_COMMITTED if not any(name in glob for glob in globs)
    ]
    found = project.fields("ls-files", "-z", "--others", *skipped, "--", *wanted)
    return [name for name in found if (project.root / name).is_file()]


def _bare(globs: Sequence[str]) -> list[str]:
    """Return the globs without a leading "./" or a trailing slash."""
    return [glob.removeprefix("./").removesuffix("/") for glob in globs]
