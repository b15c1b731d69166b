"""Makes a workspace ready for an actor or a check: `copy`, `keep` and `setup`."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import replace

from bandit_py.core.config.settings import Settings
from bandit_py.system import disk
from bandit_py.system.activity import doing
from bandit_py.system.process import runner
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.checkout import NEVER_COMMITTED, exact_pattern
from bandit_py.system.workspace.copied_files import copy_into, files_to_copy
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.setup_inputs import digest_inputs
from bandit_py.system.workspace.setup_run import SetupError, SetupRun
from bandit_py.system.workspace.shared_setup import SharedSetup
from bandit_py.system.workspace.workspace import Additions, Workspace

__all__ = ["SetupError", "files_to_copy", "prepare"]

logger = logging.getLogger(__name__)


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
    with the command before it runs or its shared result is copied. Raises SetupError if it fails.
    """
    began = time.monotonic()
    setup = (settings.setup or "").strip()
    if not (setup or settings.keep or settings.copy_files):
        workspace.check_out(commit, target=target)
        _log_prepared(workspace, commit, began)
        return
    additions = replace(workspace.additions(), keep=settings.keep)
    workspace.check_out(commit, spare=additions.lasting, target=target)
    inputs = digest_inputs(workspace, setup)
    additions = _drop_stale_additions(workspace, additions, inputs, commit, target)
    additions = replace(additions, copied=copy_into(workspace, settings.copy_files))
    if setup and inputs != additions.inputs:
        on_setup(setup)
        try:
            with doing("setup", "setup", f"setup: {setup}"):
                shared = SharedSetup(workspace, commit, settings, sandbox, cancel_token)
                installed = shared.install(additions, target)
                if installed is None:
                    own = SetupRun(workspace, settings, sandbox)
                    own.run(cancel_token)
                    installed = own.added_to(additions)
        except Exception:
            # Half an install must not be kept, but an actor needs the files to fix the cause.
            workspace.check_out(commit, target=target)
            copied = copy_into(workspace, settings.copy_files)
            workspace.record(Additions(keep=settings.keep, copied=copied))
            raise
        additions = replace(installed, inputs=inputs)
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


def _overlap(workspace: Workspace, additions: Additions) -> list[str]:
    """Return the index lines of tracked files that lie among the kept or generated files."""
    patterns = [*NEVER_COMMITTED, *additions.lasting, *map(exact_pattern, additions.altered)]
    # Without the slash, a pattern also finds a link that stands in for the folder.
    return workspace.files.tracked([pattern.removesuffix("/") for pattern in patterns])


def _is_whole(workspace: Workspace, additions: Additions) -> bool:
    """Tell whether everything that `setup` made is still in the workspace."""
    return all(os.path.lexists(workspace.path / name) for name in additions.made)
