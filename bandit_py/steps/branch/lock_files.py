"""Resolves a conflict that is only in lock files by running their own tools, in the sandbox."""

import logging
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bandit_py.gate.lock_versions import Pin, go_pins, npm_pins, pnpm_pins, toml_pins
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits
from bandit_py.system.git.commits import OURS, Stages
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.workspace import environment
from bandit_py.system.workspace.workspace import Workspace

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Tool:
    """The command that brings a lock file in line with its manifest, and runs no package's code."""

    command: str
    read_pins: Callable[[str], set[Pin]]
    reads_markers: bool = False  # It merges both sides. The others start from the target's file.
    env: Mapping[str, str] = field(default_factory=dict)


# To read a dependency from git, npm may run its `prepare` script, so it gets no git.
_NPM = _Tool(
    "npm install --package-lock-only --ignore-scripts --git=false --no-audit --no-fund",
    npm_pins,
    reads_markers=True,
)
# Poetry and PDM are missing, since they cannot be kept from building a package to read its needs.
_TOOLS = {
    "uv.lock": _Tool("uv lock --no-build --no-python-downloads", toml_pins),
    "package-lock.json": _NPM,
    "npm-shrinkwrap.json": _NPM,
    "pnpm-lock.yaml": _Tool(
        "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --ignore-pnpmfile",
        pnpm_pins,
        reads_markers=True,
    ),
    "Cargo.lock": _Tool(
        "cargo update --workspace",
        toml_pins,
        env={"RUSTC": "rustc", "RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""},
    ),
    "go.sum": _Tool("go mod tidy", go_pins, env={"GOTOOLCHAIN": "local"}),
}


@dataclass(frozen=True)
class Resolution:
    """A merged tree whose lock files their tools wrote."""

    tree: str
    paths: tuple[str, ...]
    has_new_version: bool  # It pins something that neither side did, which nobody has judged.


def replay(context: StepContext, base: str, head: str, onto: str) -> tuple[str, tuple[str, ...]]:
    """Do as `commits.replay`, but resolve lock files where that needs no new grade or approval."""
    tree, conflicts = commits.replay(context.services.git, base, head, onto)
    resolution = resolve(context, base, head, onto) if are_lock_files(conflicts) else None
    if resolution and not resolution.has_new_version:
        return resolution.tree, ()
    return tree, conflicts


def are_lock_files(paths: tuple[str, ...]) -> bool:
    """Tell whether there are paths, and each is a lock file whose tool is known."""
    return bool(paths) and all(PurePosixPath(path).name in _TOOLS for path in paths)


def resolve(context: StepContext, base: str, head: str, onto: str) -> Resolution | None:
    """Merge the change from `base` to `head` into `onto`, or return None if it needs the actor."""
    git = context.services.git
    tree, stages, _ = commits.merge_trees(git, base, head, onto)
    if not (are_lock_files(tuple(stages)) and context.sandbox.active):
        return None
    if not all(map(commits.is_edited_by_both, stages.values())):
        return None
    starts = {path: sides[OURS] for path, sides in stages.items() if not _tool(path).reads_markers}
    start = commits.commit_tree(git, commits.overlay_tree(git, tree, starts), [onto], "Lock")
    with context.services.pool.lend("read") as workspace:
        workspace.check_out(start)
        if not all(_run_tool(context, workspace, path) for path in stages):
            return None
        written = commits.changes(git, start, workspace.read_tree())
    if any(change.before.exists and change.path not in stages for change in written):
        return None  # The lock file fits a manifest that the tool changed.
    entries = {change.path: change.after for change in written if change.path in stages}
    resolved = commits.overlay_tree(git, start, entries)
    try:
        new = [_new_pins(git, resolved, path, sides) for path, sides in stages.items()]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        logger.debug("The lock files go to the actor: %s", error)
        return None
    return Resolution(resolved, tuple(map(commits.printable_path, stages)), any(new))


def _tool(path: str) -> _Tool:
    """Return the tool that writes the lock file at `path`."""
    return _TOOLS[PurePosixPath(path).name]


def _run_tool(context: StepContext, workspace: Workspace, path: str) -> bool:
    """Run a lock file's tool in its folder, and tell whether it is installed and succeeded."""
    tool = _tool(path)
    name, *arguments = tool.command.split()
    # The workspace's own PATH could lead to a program that the card brought.
    program = shutil.which(name, path=context.services.git.env.get("PATH"))
    if program is None:
        return False
    env = environment.without_keys(environment.workspace_env(workspace)) | dict(tool.env)
    command = runner.Command([program, *arguments], (workspace.path / path).parent, env)
    output = BoundedOutput()
    status = runner.run(
        context.sandbox.wrap(command, workspace),
        context.cancel_token,
        output.write,
        None,
        lambda seconds: seconds > context.settings.check_seconds,
    )
    logger.debug("`%s` ended with status %s.", tool.command, status)
    return status == 0


def _new_pins(git: Git, tree: str, path: str, sides: Stages) -> set[Pin]:
    """Return what the lock file in `tree` pins and neither side did.

    Raise ValueError if the tool dropped a version that one side chose in favour of the other's.
    """
    contents = (*commits.read_versions(git, sides), commits.read_blob(git, f"{tree}:{path}"))
    before, ours, theirs, merged = (
        _tool(path).read_pins(content.decode("utf-8-sig")) if content else set()
        for content in contents
    )
    for side in (ours, theirs):
        lost = {pin.name for pin in side - before - merged}
        if undone := lost & {pin.name for pin in merged & (ours | theirs)}:
            raise ValueError(f"{path} has lost one side's version of {min(undone)}.")
    return merged - ours - theirs
