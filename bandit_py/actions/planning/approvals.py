"""Reads approvals of documents. They are in the log alone, so no file of an agent grants one."""

from collections.abc import Iterable, Iterator

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.crew.pipelines.source_hashes import split_stamp
from bandit_py.store.blobs import digest
from bandit_py.store.log import parse_event


def is_users_own(factory: Factory, path: str, text: str) -> bool:
    """Tell whether no agent wrote this document, or a person approved it as it now reads."""
    body, stamp = split_stamp(text)
    events = list(document_events(factory))
    written = {event.path for event in events if isinstance(event, e.DocumentWritten)}
    approved = {x.version for x in events if isinstance(x, e.DocumentApproved) and x.by == "person"}
    if version_of([body]) in approved:
        return True
    return stamp is None and path not in written and not _was_written_by_card(factory, path)


def _was_written_by_card(factory: Factory, path: str) -> bool:
    """Tell whether the file is a card's output, or was changed by a card that landed.

    Without this test, the actor of one phase could write the "user's" checks for the next.
    """
    if path.startswith(".bandit/"):
        return "/outputs/" in path
    landed = ("log", "-1", "--format=%h", "--grep=^Factory-Card: ", "HEAD")
    return bool(factory.git.ask(*landed, "--", f":(literal){path}"))


def version_of(texts: Iterable[str]) -> str:
    """Return the hash that identifies one version of a document's files."""
    return digest("\0".join(texts).encode(errors="replace"))


def document_events(factory: Factory) -> Iterator[e.Event]:
    """Yield every `document.*` event of the log, oldest first.

    They are read on demand, since the state that every command saves must stay small.
    """
    with factory.session():
        paths = factory.store.log.files()
    for path in paths:
        with path.open("rb") as file:
            lines = [line for line in file if b'"document.' in line and line.endswith(b"\n")]
        yield from map(parse_event, lines)
