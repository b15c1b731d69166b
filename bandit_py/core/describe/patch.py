"""Reads a patch that git made as files, each with its numbered lines and what else changed."""

import hashlib
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from bandit_py.core.describe.diffs import changed_path, header_value, split_by_file

PLAIN_MODE = "100644"
MODES = {
    PLAIN_MODE: "a plain file",
    "100755": "executable",
    "120000": "a symbolic link",
    "160000": "a submodule",
}


@dataclass(frozen=True)
class FileDiff:
    """One file's part of a patch."""

    path: str
    old_path: str | None  # If it was renamed.
    status: str  # `new`, `deleted`, `renamed`, or "" if it was only edited.
    notes: tuple[str, ...]  # A sentence on each thing that its lines do not show.
    hunks: tuple[Hunk, ...]
    digest: str  # Differs as soon as its diff does.

    @property
    def key(self) -> str:
        """Return a name for addresses. A file that becomes a link is in a patch twice."""
        return digest_of(f"{self.status} {self.path}")

    @property
    def added(self) -> int:
        """Return how many lines it gains."""
        return sum(hunk.added for hunk in self.hunks)

    @property
    def removed(self) -> int:
        """Return how many lines it loses."""
        return sum(hunk.removed for hunk in self.hunks)


def read_patch(patch: str) -> list[FileDiff]:
    """Return the files of a patch, in its order."""
    return [_read_file(text) for text in split_by_file(patch)]


def digest_of(text: str) -> str:
    """Return a short name that stands for the text."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def _read_file(text: str) -> FileDiff:
    """Return one file's diff."""
    header, marker, body = text.partition("\n@@")
    old_path = header_value(header, "rename from")
    status = "renamed" if old_path else ""
    if header_value(header, "new file mode"):
        status = "new"
    elif header_value(header, "deleted file mode"):
        status = "deleted"
    notes = _describe_mode(header)
    hunks: tuple[Hunk, ...] = ()
    if marker:
        try:
            # The header is left out, since unidiff misreads some names.
            hunks = tuple(PatchSet(f"--- a\n+++ b{marker}{body}")[0])
        except UnidiffParseError:  # A redacted value had line breaks.
            notes.append("Its lines cannot be numbered. Read them in the raw patch.")
    elif header_value(header, "Binary files"):
        notes.append("Git takes it for a binary file, so its content is not shown.")
    elif status in ("new", "deleted"):
        notes.append("The file is empty.")
    else:
        notes.append("Its content is unchanged.")
    return FileDiff(changed_path(header), old_path, status, tuple(notes), hunks, digest_of(text))


def _describe_mode(header: str) -> list[str]:
    """Return a sentence on the file's mode, unless it is a plain file throughout."""
    before = header_value(header, "old mode")
    after = header_value(header, "new mode")
    if before and after:
        return [f"It was {MODES.get(before, before)}, and is now {MODES.get(after, after)}."]
    unchanged = (header_value(header, "index") or "").partition(" ")[2]
    mode = header_value(header, "(?:new|deleted) file mode") or unchanged or PLAIN_MODE
    return [] if mode == PLAIN_MODE else [f"It is {MODES.get(mode, mode)}."]
