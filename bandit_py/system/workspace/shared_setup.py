"""Runs `setup` once for the same inputs, and gives each workspace a copy of what it made.

The shared run has a new workspace and package caches of its own, and runs only a commit that is
on the target branch. So nothing that an actor or a candidate wrote reaches the store.
"""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.events.faults import FaultError
from bandit_py.system import disk
from bandit_py.system.git.remote import FETCHED_REFS
from bandit_py.system.process.runner import CancelToken, new_token
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace import environment, pruning, setup_portability
from bandit_py.system.workspace.checkout import GITLINK
from bandit_py.system.workspace.checkout_paths import version
from bandit_py.system.workspace.copied_files import copy_into
from bandit_py.system.workspace.pool import cache_folder, project_key, workspaces_folder
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.setup_inputs import (
    ReadWatcher,
    command_words,
    digest_inputs,
    digest_of,
)
from bandit_py.system.workspace.setup_run import SetupError, SetupRun
from bandit_py.system.workspace.setup_store import (
    ATTEMPT,
    SetupResult,
    SetupStore,
    fingerprint,
    move_files,
)
from bandit_py.system.workspace.workspace import Additions, Workspace

POLL_SECONDS = 0.05
# A remote worker has no target branch, and keeps its tip here.
WORKER_TARGET = "refs/factory/base"

logger = logging.getLogger(__name__)


class SharedSetup:
    """Gets the shared result of `setup` for a workspace that is freshly reset to `commit`."""

    def __init__(
        self,
        workspace: Workspace,
        commit: str,
        settings: Settings,
        sandbox: Sandbox,
        cancel_token: CancelToken,
    ) -> None:
        self._workspace = workspace
        self._commit = commit
        self._settings = settings
        self._sandbox = sandbox
        self._cancel_token = cancel_token
        self._setup = (settings.setup or "").strip()
        self._root = workspace.project.root
        self._store = SetupStore(self._root)
        self._command_key = digest_of(self._setup, sandbox.active, sandbox.writable)

    def install(self, additions: Additions, target: Target | None) -> Additions | None:
        """Copy in the result, making it first if need be, and return `additions` with its files.

        Return None if the workspace must run `setup` itself. Raises SetupError if the shared run
        failed on this very commit.
        """
        if self._store.is_refused(self._command_key):
            return None
        key = self._key(self._workspace, additions.copied)
        result = self._find(key)
        if result is None and target and self._may_run_on(target):
            with self._lock():
                result = self._find(key) or self._make(key, target)
        if result is None or not all(map(self._is_vacant, result.made)):
            return None
        if not self._store.copy_out(key, result, self._workspace):
            return None
        return replace(additions, made=result.made, altered=result.altered)

    def _key(self, workspace: Workspace, copied: Sequence[str]) -> str:
        """Return a hash of the inputs that are known before `setup` runs."""
        copies = [(name, _hash_file(workspace.path / name)) for name in copied]
        variables = sorted(environment.without_keys(os.environ).items())
        found = (shutil.which(word) for word in command_words(self._setup) if "/" not in word)
        programs = [version(Path(program)) for program in found if program]
        inputs = digest_inputs(workspace, self._setup)
        keep = self._settings.keep
        return digest_of(self._command_key, inputs, copies, variables, programs, keep)

    def _find(self, key: str) -> SetupResult | None:
        """Return the stored result, if all that its run read is the same in this workspace."""
        result = self._store.find(key)
        if result and result.reads.digest(self._workspace, self._commit) == result.reads_digest:
            return result
        return None

    def _is_vacant(self, name: str) -> bool:
        """Tell whether nothing lies at the path `name`, and no file or link on the way to it."""
        top = self._workspace.path
        parents = [top / parent for parent in Path(name).parents]
        is_blocked = not disk.is_direct(top, name) or any(map(disk.is_file, parents))
        return not (is_blocked or os.path.lexists(top / name))

    def _may_run_on(self, target: Target) -> bool:
        """Tell whether a shared run is worth it here, and the base is a commit that has landed."""
        if self._workspace.folder.parent != workspaces_folder(self._root):
            return False  # A single command, such as `init`, would only wait for one more run.
        if any(entry.mode == GITLINK for entry in self._workspace.files.entries().values()):
            return False  # What `setup` makes inside a submodule is not seen.
        git = self._workspace.project
        tips = (f"refs/heads/{target.branch}", f"{FETCHED_REFS}/{target.branch}", WORKER_TARGET)
        return any(git.is_ancestor(target.commit, tip) for tip in tips)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Wait until no other thread or process makes a result for this project."""
        import filelock

        folder = cache_folder() / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"setup-{project_key(self._root)}").open("ab") as file:
            while not filelock.lock_descriptor(file.fileno(), blocking=False):
                if self._cancel_token.stop.wait(POLL_SECONDS):
                    raise FaultError("stopped", "the step was stopped")
            yield

    def _make(self, key: str, target: Target) -> SetupResult | None:
        """Run `setup` on the base if that can serve this workspace, and return what does."""
        attempt = ATTEMPT + digest_of(key, target.commit)
        if self._store.is_refused(self._command_key) or self._store.is_refused(attempt):
            return None
        packages = self._store.folder.parent
        pruning.discard(cache_folder(), packages.glob("setup-*"))  # A crash leaves one behind.
        base = Workspace(self._workspace.project, packages / f"setup-{new_token()}")
        try:
            base.check_out(target.commit, target=target)
            copied = copy_into(base, self._settings.copy_files)
            if self._key(base, copied) == key and self._reads_the_same(key, base, target):
                self._run_and_store(key, base, target)
        except SetupError:
            # The others then run it side by side, and do not fail here one after another.
            self._store.refuse_attempt(attempt, f"it failed on {target.commit}")
            if self._commit == target.commit:
                raise
        except OSError as error:
            self._store.refuse_attempt(attempt, f"it could not be stored ({error})")
        finally:
            pruning.discard(cache_folder(), [base.folder])
        return self._find(key)

    def _reads_the_same(self, key: str, base: Workspace, target: Target) -> bool:
        """Tell whether the base and this commit agree on what the last run read, if any ran."""
        last = self._store.find(key)
        if last is None:
            return True
        on_base = last.reads.digest(base, target.commit)
        return on_base == last.reads.digest(self._workspace, self._commit)

    def _run_and_store(self, key: str, base: Workspace, target: Target) -> None:
        """Run `setup` in the base's workspace. Store its result, or why it cannot be shared."""
        setup_portability.prune_caches(base)
        run = SetupRun(base, self._settings, self._sandbox)
        watcher = ReadWatcher(base)
        run.run(self._cancel_token)
        reads = watcher.reads()
        added = run.added_to(Additions())
        made, altered = list(added.made), list(added.altered)
        files = base.folder / "files"
        files.mkdir()
        move_files(base.path, files, made)
        for name in altered:
            disk.place(base.altered / name, files, name)
        reason = setup_portability.effect_outside(base, run, reads, self._sandbox)
        if not made:
            reason = "it makes no files in its workspace"
        elif pruning.is_too_large(files):
            reason = "it is too large"
        if reason := reason or setup_portability.tie_to_workspace(base, run, files):
            self._store.refuse(self._command_key, reason)
            setup_portability.prune_caches(base)
            return
        reads_digest = reads.digest(base, target.commit)
        result = SetupResult(made, altered, reads, reads_digest, fingerprint(files))
        self._store.add(key, result, files)
        logger.debug("Stored the result of setup on %s", target.commit)


def _hash_file(path: Path) -> str | None:
    """Return a hash of a file's content, or None if there is no such file."""
    if not disk.is_file(path):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
