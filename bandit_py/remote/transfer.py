"""What travels between daemon and worker: a bundle through git, an envelope through Temporal."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

from pydantic import ConfigDict, Field

from bandit_py.core import events as e
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.lasting.checks import LastingCheck
from bandit_py.core.ledger.measures import Measure
from bandit_py.core.record import STORED, Record
from bandit_py.store.blobs import Blobs
from bandit_py.system.git.remote import FETCH, GIT, Remote, RemoteError
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.process.runner import new_cancel_token

MAX_ENVELOPE_BYTES = 1_500_000  # Temporal refuses a payload over 2 MB.
_MANIFEST = "parcel.json"
_FETCHED_REFS = "refs/factory/fetched"

EventJson = dict[str, Any]  # An event, as the log has it.


def dump_events(events: Iterable[e.Event]) -> tuple[EventJson, ...]:
    """Return the events as JSON objects."""
    return tuple(event.model_dump(mode="json") for event in events)


def load_events(lines: Iterable[EventJson]) -> list[Any]:
    """Return the events that `dump_events` made these JSON objects from."""
    return [e.EVENT_TYPES[line["type"]].model_validate(line, context=STORED) for line in lines]


class StepInputs(Record):
    """The parts of a step's context that a worker needs, apart from the card."""

    settings: Settings
    files: dict[str, str]
    crew: dict[str, Serf]
    prerequisites: tuple[str, ...]
    guidance: tuple[e.GuidanceGiven, ...]
    measures: tuple[Measure, ...]
    skills: dict[str, str]  # The version of each.
    tip: str  # Of the card's target.
    theirs: str | None  # What others have pushed to the card's pull request.
    branch_tip: str | None
    snapshot_seconds: float
    lasting: tuple[LastingCheck, ...] = ()  # Never a hidden one.
    landed_cards: dict[str, str] = Field(default_factory=dict)


class StepBundle(Record):
    """The manifest of a commit that carries a step's data, which any worker can read.

    In an order `events` are the card's history, and in an answer they are the step's own.
    """

    events: tuple[EventJson, ...] = ()
    blobs: tuple[str, ...] = ()
    brief: StepInputs | None = None


class Envelope(Record):
    """An activity's input or result. It names a bundle, and holds what must stay out of that."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    started: e.StepStarted
    place: str = ""  # The start of the names of this step's refs.
    commit: str | None = None
    worker: str | None = None
    events: tuple[EventJson, ...] = ()
    blobs: tuple[bytes, ...] = ()

    def with_commit(self, commit: str) -> Self:
        """Return a copy that names the bundle in `commit`."""
        return self.model_copy(update={"commit": commit})

    def with_place(self, place: str) -> Self:
        """Return a copy whose step has its refs under the prefix `place`."""
        return self.model_copy(update={"place": place})

    def with_worker(self, worker: str) -> Self:
        """Return a copy that names the worker which answers."""
        return self.model_copy(update={"worker": worker})

    def to_payload(self) -> bytes:
        """Return the envelope as compressed JSON, for Temporal."""
        return zlib.compress(self.model_dump_json().encode())

    @classmethod
    def from_payload(cls, payload: bytes) -> Self:
        """Return the envelope that `to_payload` made these bytes from."""
        return cls.model_validate_json(zlib.decompress(payload), context=STORED)


class Heartbeat(Record):
    """A running step's status. Temporal keeps only the latest, so each one is complete."""

    worker: str
    problem: str | None = None
    progress: e.TurnProgressed | None = None
    permissions: tuple[e.PermissionAnswered, ...] = ()
    tail: str = ""  # The end of the transcript,
    length: int = 0  # and the characters in all of it.


class RefGoneError(RemoteError):
    """The git remote does not have the ref that was asked for."""


@dataclass(frozen=True)
class BundleStore:
    """The git remote through which the daemon and its workers exchange bundles."""

    remote: Remote

    @classmethod
    def at(cls, git: Git, name: str) -> Self:
        """Return the store on the git remote with this name or URL."""
        return cls(Remote(git, name, new_cancel_token()))

    def push(self, *refspecs: str) -> None:
        """Push the refspecs by force, without tags or submodules."""
        options = ("--quiet", "--force", "--no-follow-tags", "--recurse-submodules=no")
        self._call("push", *options, "--", self.remote.name, *refspecs)

    def fetch(self, ref: str) -> None:
        """Fetch the objects of `ref`, without moving any ref of this repository."""
        self._call(*FETCH, "--refmap=", "--", self.remote.name, ref)

    def fetch_tip(self, ref: str) -> str:
        """Fetch `ref` and return its commit, for a ref whose commit no envelope names."""
        git = self.remote.git
        copy = f"{_FETCHED_REFS}/{self.remote.cancel_token.id}"
        self.fetch(f"+{ref}:{copy}")
        commit = git.run("rev-parse", copy)
        git.run("update-ref", "-d", copy)
        return commit

    def refs(self, folder: str) -> list[str]:
        """Return the names of the remote's refs under `folder`."""
        return self._call("ls-remote", "--", self.remote.name, f"{folder}/*").split()[1::2]

    def _call(self, *args: str) -> str:
        """Run a git command against the remote and return its output, or raise a `RemoteError`."""
        done = self.remote.call([*GIT, *args])
        if done.status:
            kind = RefGoneError if "couldn't find remote ref" in done.stderr else RemoteError
            raise kind(f"The git remote {self.remote.name} cannot be used ({done.stderr}).")
        return done.output


def pack(git: Git, blobs: Blobs, bundle: StepBundle, commits: Iterable[str | None]) -> str:
    """Write the bundle as a commit with a file for each blob, and return that commit.

    `commits` become its parents, so that they travel with it.
    """
    files = {name: content for name in bundle.blobs if (content := blobs.get(name)) is not None}
    manifest = StepBundle(events=bundle.events, blobs=tuple(files), brief=bundle.brief)
    files[_MANIFEST] = manifest.model_dump_json().encode()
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
    """Store the blobs of an envelope and of its bundle, and return the bundle.

    The envelope's events, if it has any, take the place of the bundle's.
    """
    bundle = StepBundle()
    contents = list(envelope.blobs)
    if envelope.commit:
        (manifest,) = _read_files(git, envelope.commit, [_MANIFEST])
        bundle = StepBundle.model_validate_json(manifest, context=STORED)
        missing = [name for name in bundle.blobs if blobs.get(name) is None]
        contents += _read_files(git, envelope.commit, missing)
    for content in contents:
        blobs.put(content, durable=False)
    events = envelope.events or bundle.events
    return StepBundle(events=events, blobs=bundle.blobs, brief=bundle.brief)


def _read_files(git: Git, commit: str, names: Sequence[str]) -> list[bytes]:
    """Return the content of each named file in `commit`, or raise if one is missing."""
    if not names:
        return []
    asked = "".join(f"{commit}:{name}\n" for name in names).encode()
    output = BytesIO(git.attempt("cat-file", "--batch=%(objectsize)", stdin=asked).stdout)
    contents = []
    for name in names:
        size = output.readline().strip()
        if not size.isdigit():
            raise GitError(f"The bundle {commit[:8]} came without {name}.")
        contents.append(output.read(int(size) + 1)[:-1])
    return contents
