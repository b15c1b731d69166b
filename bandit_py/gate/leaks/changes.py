"""Finds the secrets and the large files that a change adds to its base."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.secrets import Secrets
from bandit_py.gate.commit_files import SUBMODULE_MODE, CommitFiles, sizes
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.leaks.scanner import Secret, find_secrets, hide
from bandit_py.system.git import commits
from bandit_py.system.git.blob_pieces import read_in_pieces
from bandit_py.system.git.commits import Change
from bandit_py.system.git.repository import Git

MAX_FILE_BYTES = 10_000_000
MAX_SEARCHED_VALUES = 1000  # Git reads the base once for each. Any more count as new.


@dataclass
class Leaks:
    """What a change adds that must not land, by path."""

    secrets: dict[str, list[Secret]] = field(default_factory=dict)
    large: dict[str, int] = field(default_factory=dict)  # The size in bytes.
    unscanned: list[str] = field(default_factory=list)  # Too large to scan, as on the base.

    def hide_in(self, secrets: Secrets) -> None:
        """Have `secrets` redact the values that were found, from now on."""
        hide((secret for in_file in self.secrets.values() for secret in in_file), secrets)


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
    large = [c for c in written if size_of.get(c.after.object, 0) > MAX_FILE_BYTES]
    if large:
        _sort_large_files(leaks, large, changes, size_of, CommitFiles(git, base))
    small = [c for c in written if size_of.get(c.after.object, 0) <= MAX_FILE_BYTES]
    in_blob = _scan_blobs(git, [change.after.object for change in small], known)
    if suspects := [change for change in small if change.after.object in in_blob]:
        # The file's old version answers most of it, and also for text that git cannot search.
        earlier = [
            c.before.object for c in changes if c.after.object in in_blob or not c.after.exists
        ]
        readable = [blob for blob in earlier if 0 < size_of.get(blob, 0) <= MAX_FILE_BYTES]
        old = {each.value for found in _scan_blobs(git, readable, known).values() for each in found}
        added = {
            change.path: [each for each in in_blob[change.after.object] if each.value not in old]
            for change in suspects
        }
        leaks.secrets = _not_on_base(git, base, added)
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


def _scan_blobs(git: Git, blobs: list[str], known: Mapping[str, str]) -> dict[str, list[Secret]]:
    """Return the secrets of each blob that has any, in the order of their lines."""
    found: dict[str, set[Secret]] = {}
    for piece in read_in_pieces(git, blobs):
        for secret in (*_find_known(piece.content, known), *find_secrets(piece.content)):
            if piece.may_cut(secret.value.encode(errors="replace")):
                continue  # The piece beside it shows what this is.
            line = piece.lines_before + secret.line
            found.setdefault(piece.blob, set()).add(replace(secret, line=line))
    return {blob: sorted(secrets) for blob, secrets in found.items()}


def _find_known(content: bytes, known: Mapping[str, str]) -> Iterator[Secret]:
    """Yield the first place of each known value in the content."""
    for value, source in known.items():
        before, found, _ = content.partition(value.encode(errors="replace"))
        if found:
            yield Secret(before.count(b"\n") + 1, f"a value from {source}", value)


def _not_on_base(git: Git, base: str, found: Mapping[str, list[Secret]]) -> dict[str, list[Secret]]:
    """Return, by path, those of the secrets that no text file of the base holds."""
    parts = {part for secrets in found.values() for secret in secrets for part in secret.parts}
    if not parts:
        return {}
    # On stdin, since a command's arguments are logged and other users can see them.
    patterns = "".join(f"{part}\n" for part in sorted(parts)[:MAX_SEARCHED_VALUES] if part)
    options = ("--fixed-strings", "--only-matching", "-I", "-h", "--no-color", "-f", "-")
    done = git.attempt("grep", *options, base, "--", stdin=patterns.encode(errors="replace"))
    on_base = done.stdout.decode(errors="replace")
    added = {
        path: [each for each in secrets if not all(part in on_base for part in each.parts)]
        for path, secrets in found.items()
    }
    return {path: secrets for path, secrets in added.items() if secrets}
