"""Builds the keys under which the cache keeps a check's results."""

import hashlib
from collections.abc import Mapping

from bandit_py.core.config.settings import Settings
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.run.check import Check
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

CACHE_FORMAT = 2  # Part of each key, so that results which lack a newer field are not used.


def cache_key(
    files: str, check: Check, hidden_files: Mapping[str, bytes], settings: Settings, sandboxed: bool
) -> str:
    """Return a key made of a digest of the files, the check, and the settings that affect it."""
    listed = settings.sandbox_network
    network = settings.check_network and (listed is None or listed)
    how = (settings.setup, settings.copy_files, network, sandboxed)
    is_hidden = check.owner == "hidden"
    what = (check.command, check.repeat, check.reports, check.service, hidden_files, is_hidden)
    return repr((CACHE_FORMAT, files, what, how))


def digest_within_paths(
    git: Git, settings: Settings, check: Check, base: str, commit: str
) -> str | None:
    """Return a digest of the change and of the files under the check's `paths`, if it has any.

    It stays the same when the base moves by commits for which the check would not run.
    """
    same = [each.paths for each in settings.checks if each.command == check.command]
    if not (same and all(same)) or check.owner == "hidden":
        return None
    matchers = [compile_globs(*paths) for paths in same]
    files = sorted(CommitFiles(git, base).files.items())
    seen = [file for file in files if any(each.match_file(file[0]) for each in matchers)]
    text = ascii((seen, commits.changes(git, base, commit)))
    return hashlib.sha256(text.encode()).hexdigest()
