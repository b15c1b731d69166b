"""Keeps the results of checks, and says when one can stand for a new run."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import Side
from bandit_py.core.luck import RunCounts
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.run.cache import CheckCache, CheckResult
from bandit_py.gate.run.cache_keys import cache_key, digest_within_paths
from bandit_py.gate.run.check import Check
from bandit_py.system.git import commits
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.refs import Target, visible_refs


@dataclass
class KnownResults:
    """The results that one gate has measured or finds in the cache, and the base they are for."""

    pool: WorkspacePool
    settings: Settings
    sandbox: Sandbox
    cancel_token: CancelToken
    keep_output: Callable[[str], str]  # Stores a check's output, and returns its blob's id.
    cache: CheckCache | None = None
    hidden_files: Mapping[str, bytes] = field(default_factory=dict)
    target: Target | None = None
    _base: str | None = None
    _refs_digest: str = ""
    _measured: dict[tuple[Check, str], CheckResult] = field(default_factory=dict)
    _trees: dict[str, str] = field(default_factory=dict)

    def set_base(self, base: str, branch: str | None, tip: str | None = None) -> None:
        """Set the commit that changes are counted from. `branch` is there, or else at `tip`."""
        self._base = base
        self.target = Target(branch, tip or base) if branch else None
        refs = visible_refs(self.pool.git, self.target) if self.target else {}
        self._refs_digest = hashlib.sha256(ascii(sorted(refs.items())).encode()).hexdigest()

    def learn_trees(self, *commit_ids: str) -> None:
        """Look up the tree ids of these commits in one call to git, for use in cache keys."""
        self._trees.update(zip(commit_ids, commits.trees(self.pool.git, *commit_ids), strict=True))

    def recall(self, check: Check, commit: str) -> CheckResult | None:
        """Return the last result on this tree, unless the check plainly needs another target."""
        known = self._measured.get((check, commit))
        if known is None and self.cache and check.owner != "hidden":
            known = self.cache.get(self._cache_key(check, commit))
        if known and not self.has_same_target(known) and self._depends_on_target(check, commit):
            return None
        return known

    def has_same_target(self, result: CheckResult) -> bool:
        """Tell whether the result's run saw the same branches and tags as a new run would."""
        return result.target == self._refs_digest

    def remember(self, check: Check, commit: str, result: CheckResult) -> CheckResult:
        """Store the result for later reuse, and return it with the counts of earlier runs added."""
        if result.rewrote_change:
            return result  # That red is about one change, and the tree may be the next one's base.
        result = replace(result, counts=self._earlier_counts(check, commit) + result.counts)
        self._measured[check, commit] = result
        if self.cache and not result.broken:
            stored = result.with_only_counts() if check.owner == "hidden" else result
            stored = replace(stored, run=stored.run.without_command())  # It may hold a key.
            self.cache.put(self._cache_key(check, commit), stored)
            if key := self._key_within_paths(check, commit):
                self.cache.put(key, stored)
        return result

    def hidden_files_for(self, check: Check) -> Mapping[str, bytes]:
        """Return the files to add to the check's workspace. Only a hidden check has any."""
        return self.hidden_files if check.owner == "hidden" else {}

    def _earlier_counts(self, check: Check, commit: str) -> RunCounts:
        """Return the counts of the check's recent runs on this tree, in this gate and others."""
        known = self._measured.get((check, commit))
        if known is None and self.cache:
            known = self.cache.get(self._cache_key(check, commit))
        return known.recent_counts if known and self.has_same_target(known) else RunCounts()

    def _can_reuse(self, known: CheckResult, commit: str, side: Side) -> bool:
        """Tell whether a known result can stand for a run.

        One card's candidate is the next one's base, with the target moved. Its green serves
        there, since a green base proves nothing. Everything else needs the same target.
        """
        if side.startswith("base"):
            return known.green or self.has_same_target(known)
        rewrote_change = self._changed_among(known.rewritten, commit)
        return known.green and self.has_same_target(known) and not rewrote_change

    def _green_within_paths(self, check: Check, commit: str) -> CheckResult | None:
        """Return the green of the same change on a base that differs only outside `paths`."""
        key = self._key_within_paths(check, commit)
        known = self.cache.get(key) if self.cache and key else None
        if not (known and known.green and known.is_fresh) or known.rewritten:
            return None
        return None if self._depends_on_target(check, commit) else known

    def _changed_among(self, paths: Collection[str], commit: str) -> list[str]:
        """Return those of the paths that `commit` changes from the base."""
        if not (paths and self._base):
            return []
        changes = commits.changes(self.pool.git, self._base, commit)
        return [change.path for change in changes if commits.printable_path(change.path) in paths]

    def _depends_on_target(self, check: Check, commit: str) -> bool:
        """Tell whether the check or its scripts mention `git` or the target's name."""
        names = ["git", re.escape(self.target.branch)] if self.target else ["git"]
        pattern = re.compile(rf"(?<![\w.-])({'|'.join(names)})(?![\w-]|\.\w)")
        tree = CommitFiles(self.pool.git, commit, self.hidden_files_for(check))
        return NamedFiles(tree, check.command).mentions(pattern)

    def _cache_key(self, check: Check, commit: str) -> str:
        """Return a key made of the commit's tree, the check, and the settings that affect it."""
        if commit not in self._trees:
            self.learn_trees(commit)
        return self._key_for(self._trees[commit], check)

    def _key_within_paths(self, check: Check, commit: str) -> str | None:
        """Return a key that the files outside the check's `paths` have no part in, or None."""
        if self._base in (None, commit):
            return None
        digest = digest_within_paths(self.pool.git, self.settings, check, str(self._base), commit)
        return digest and self._key_for(digest, check)

    def _key_for(self, files: str, check: Check) -> str:
        """Return the cache's key for the check on files with this digest."""
        hidden = self.hidden_files_for(check)
        return cache_key(files, check, hidden, self.settings, self.sandbox.active)
