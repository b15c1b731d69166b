"""What travels between daemon and worker: a parcel through git, an envelope through Temporal."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

from pydantic import ConfigDict

from bandit_py.core import events as e
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.ledger.measures import Measure
from bandit_py.core.record import Record
from bandit_py.store.blobs import Blobs
from bandit_py.system.git.remote import FETCH, GIT, Remote, RemoteError
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.process.runner import new_cancel_token

MAX_ENVELOPE_BYTES = 1_500_000  # Temporal refuses a payload over 2 MB.
_MANIFEST = "parcel.json"
_FETCHED_REFS = "refs/factory/fetched"

Line = dict[str, Any]  # An event, as the log has it.


def as_lines(events: Iterable[e.Event]) -> tuple[Line, ...]:
    return tuple(event.model_dump(mode="json") for event in events)


def as_events(lines: Iterable[Line]) -> list[Any]:
    return [e.EVENT_TYPES[line["type"]].model_validate(line) for line in lines]


class Brief(Record):
    """An assignment, less its card."""

    settings: Settings
    files: dict[str, str]
    crew: dict[str, Serf]
    prerequisites: tuple[str, ...]
    guidance: tuple[e.GuidanceGiven, ...]
    measures: tuple[Measure, ...]
    skills: dict[str, str]  # The version of each.
    tip: str
    theirs: str | None
    branch_tip: str | None
    snapshot_seconds: float


class StepBundle(Record):
    """Any worker can read it. On the way out `events` are the card's; on the way back, news."""

    events: tuple[Line, ...] = ()
    blobs: tuple[str, ...] = ()
    brief: Brief | None = None


class Envelope(Record):
    """An activity's input or result. It names a parcel, and holds what must stay out of that."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    started: e.StepStarted
    place: str = ""  # The start of the names of this step's refs.
    commit: str | None = None
    worker: str | None = None
    events: tuple[Line, ...] = ()
    blobs: tuple[bytes, ...] = ()

    def sealed(self) -> bytes:
        return zlib.compress(self.model_dump_json().encode())

    @classmethod
    def opened(cls, payload: bytes) -> Self:
        return cls.model_validate_json(zlib.decompress(payload))


class Heartbeat(Record):
    """A heartbeat. Only the latest is kept, so each tells all."""

    worker: str
    problem: str | None = None
    progress: e.TurnProgressed | None = None
    permissions: tuple[e.PermissionAnswered, ...] = ()
    tail: str = ""  # The end of the transcript,
    length: int = 0  # and the characters in all of it.


class RefGoneError(RemoteError):
    pass


@dataclass(frozen=True)
class BundleStore:
    """The git remote that both sides reach."""

    remote: Remote

    @classmethod
    def at(cls, git: Git, name: str) -> Self:
        return cls(Remote(git, name, new_cancel_token()))

    def push(self, *refspecs: str) -> None:
        options = ("--quiet", "--force", "--no-follow-tags", "--recurse-submodules=no")
        self._call("push", *options, "--", self.remote.name, *refspecs)

    def fetch(self, ref: str) -> None:
        """Only its objects: no ref of this repository moves."""
        self._call(*FETCH, "--refmap=", "--", self.remote.name, ref)

    def fetch_tip(self, ref: str) -> str:
        """For a ref whose commit no envelope names."""
        git, copy = self.remote.git, f"{_FETCHED_REFS}/{self.remote.cancel_token.token}"
        self.fetch(f"+{ref}:{copy}")
        commit = git.run("rev-parse", copy)
        git.run("update-ref", "-d", copy)
        return commit

    def refs(self, folder: str) -> list[str]:
        return self._call("ls-remote", "--", self.remote.name, f"{folder}/*").split()[1::2]

    def _call(self, *args: str) -> str:
        done = self.remote.call([*GIT, *args])
        if done.status:
            kind = RefGoneError if "couldn't find remote ref" in done.complaint else RemoteError
            raise kind(f"The git remote {self.remote.name} cannot be used ({done.complaint}).")
        return done.output


def pack(git: Git, blobs: Blobs, parcel: StepBundle, commits: Iterable[str | None]) -> str:
    """A commit with a file for each blob. `commits` are its parents, so they travel with it."""
    files = {name: content for name in parcel.blobs if (content := blobs.get(name)) is not None}
    files[_MANIFEST] = parcel.model_copy(update={"blobs": tuple(files)}).model_dump_json().encode()
    wanted = "".join(f"{commit}\n" for commit in dict.fromkeys(commits) if commit)
    found = git.run("cat-file", "--batch-check=%(objectname)", stdin=wanted.encode()).splitlines()
    parents = "".join(f"merge {line}\n" for line in found if not line.endswith("missing"))
    ref = "refs/factory/parcel"  # The `reset` keeps it from ever being written.
    head = f"commit {ref}\nmark :1\ncommitter factory <factory@localhost> now\ndata 0\n{parents}"
    entries = (
        b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(content), content)
        for name, content in files.items()
    )
    stream = b"".join([head.encode(), *entries, f"\nget-mark :1\nreset {ref}\n".encode()])
    return git.run("fast-import", "--quiet", "--date-format=now", stdin=stream)


def unpack(git: Git, blobs: Blobs, envelope: Envelope) -> StepBundle:
    """Store the blobs of both, and return the parcel with the envelope's events, if it has any."""
    parcel, contents = StepBundle(), list(envelope.blobs)
    if envelope.commit:
        parcel = StepBundle.model_validate_json(_read(git, envelope.commit, [_MANIFEST])[0])
        contents += _read(git, envelope.commit, [n for n in parcel.blobs if blobs.get(n) is None])
    for content in contents:
        blobs.put(content, durable=False)
    return parcel.model_copy(update={"events": envelope.events or parcel.events})


def _read(git: Git, commit: str, names: Sequence[str]) -> list[bytes]:
    if not names:
        return []
    asked = "".join(f"{commit}:{name}\n" for name in names).encode()
    output = BytesIO(git.attempt("cat-file", "--batch=%(objectsize)", stdin=asked).stdout)
    contents = []
    for name in names:
        if not (size := output.readline().strip()).isdigit():
            raise GitError(f"The parcel {commit[:8]} came without {name}.")
        contents.append(output.read(int(size) + 1)[:-1])
    return contents
