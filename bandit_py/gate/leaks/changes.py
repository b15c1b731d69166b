"""Finds the secrets and the large files that a change adds to its base."""

import io
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from bandit_py.core.secrets import Secrets
from bandit_py.gate.commit_files import SUBMODULE_MODE, CommitFiles, sizes
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.leaks.scanner import Secret, find_secrets
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change
from bandit_py.system.git.repository import Git, GitError

MAX_FILE_BYTES = 10_000_000


@dataclass
class Leaks:
    """What a change adds that must not land, by path."""

    secrets: dict[str, list[Secret]] = field(default_factory=dict)
    large: dict[str, int] = field(default_factory=dict)  # The size in bytes.
    unscanned: list[str] = field(default_factory=list)  # Too large to scan, as on the base.

    def hide_in(self, secrets: Secrets) -> None:
        """Have `secrets` redact the values that were found, from now on."""
        found = (secret for in_file in self.secrets.values() for secret in in_file)
        secrets.hide(part for secret in found for part in secret.parts)


def find_leaks(
    git: Git, base: str, commit: str, known: Mapping[str, str], allow: Iterable[str] = ()
) -> Leaks:
    """Scan the files that differ from `base`, except those that match a glob in `allow`.

    `known` gives values that are secret whatever they look like, each with its source's name.
    """
    changes = commits.changes(git, base, commit)
    allowed = compile_globs(*allow)
    written = [c for c in changes if _has_new_content(c) and not allowed.match_file(c.path)]
    leaks = Leaks()
    if not written:
        return leaks
    size_of = sizes(git, {entry.object for c in changes for entry in (c.before, c.after)})
    if lost := [change.path for change in written if change.after.object not in size_of]:
        raise GitError(f"git no longer has the content of {commits.printable_path(lost[0])}.")
    large = [c for c in written if size_of[c.after.object] > MAX_FILE_BYTES]
    if large:
        _sort_large_files(leaks, large, changes, size_of, CommitFiles(git, base))
    small = [c for c in written if size_of[c.after.object] <= MAX_FILE_BYTES]
    found = {}
    for change, content in _read_files(git, small, size_of):
        if secrets := [*_find_known(content, known), *find_secrets(content)]:
            found[change] = secrets
    if found:
        leaks.secrets = _not_on_base(git, base, found)
    return leaks


def _has_new_content(change: Change) -> bool:
    """Tell whether the change writes a file, and does more than set its mode."""
    after = change.after
    return after.exists and after.mode != SUBMODULE_MODE and after.object != change.before.object


def _sort_large_files(
    leaks: Leaks,
    large: list[Change],
    changes: list[Change],
    size_of: Mapping[str, int],
    base: CommitFiles,
) -> None:
    """Record each large file as new, or as an edit of one that was large before, moved or not."""
    on_base = {entry.object for entry in base.files.values()}
    were_large = [c for c in changes if size_of.get(c.before.object, 0) > MAX_FILE_BYTES]
    moved_names = {posixpath.basename(c.path) for c in were_large if not c.after.exists}
    for change in large:
        if change.after.object in on_base:
            continue
        if change in were_large or posixpath.basename(change.path) in moved_names:
            leaks.unscanned.append(change.path)
        else:
            leaks.large[change.path] = size_of[change.after.object]


def _read_files(
    git: Git, changes: list[Change], size_of: Mapping[str, int]
) -> Iterator[tuple[Change, bytes]]:
    """Yield each change with its new content. One git command reads about `MAX_FILE_BYTES`."""
    batches: dict[int, list[Change]] = {}
    total = 0
    for change in changes:
        total += size_of[change.after.object]
        batches.setdefault(total // MAX_FILE_BYTES, []).append(change)
    for batch in batches.values():
        names = "".join(f"{change.after.object}\n" for change in batch).encode()
        done = git.attempt("cat-file", "--batch", stdin=names)
        if done.returncode:
            raise GitError(f"git cat-file failed: {done.stderr.decode(errors='replace').strip()}")
        output = io.BytesIO(done.stdout)
        for change in batch:
            output.readline()  # The blob's id and size.
            yield change, output.read(size_of[change.after.object])
            output.readline()


def _find_known(content: bytes, known: Mapping[str, str]) -> Iterator[Secret]:
    """Yield the first place of each known value in the content."""
    for value, source in known.items():
        before, found, _ = content.partition(value.encode(errors="replace"))
        if found:
            yield Secret(before.count(b"\n") + 1, f"a value from {source}", value)


def _not_on_base(
    git: Git, base: str, found: Mapping[Change, list[Secret]]
) -> dict[str, list[Secret]]:
    """Return, by path, the secrets that no file of the base holds."""
    parts = {part for secrets in found.values() for secret in secrets for part in secret.parts}
    # On stdin, since a command's arguments are logged and other users can see them.
    patterns = "".join(f"{part}\n" for part in parts if part.strip()).encode(errors="replace")
    options = ("--fixed-strings", "--only-matching", "--text", "-h", "--no-color")
    plain = ("--no-line-number", "--no-column")
    matches = git.attempt("grep", *options, *plain, "-f", "-", base, "--", stdin=patterns).stdout
    on_base = set(matches.decode(errors="replace").splitlines())
    new: dict[str, list[Secret]] = {}
    for change, secrets in found.items():
        if added := [secret for secret in secrets if not on_base.issuperset(secret.parts)]:
            new[change.path] = added
    return new
