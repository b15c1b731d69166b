"""Approvals are in the log alone, so that no file which an agent can write grants one."""

from collections.abc import Iterable, Iterator

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.crew.pipelines.source_hashes import unstamped
from bandit_py.store.blobs import digest
from bandit_py.store.log import parse_event


def is_users_own(factory: Factory, path: str, text: str) -> bool:
    """No role wrote this document, or a person has approved it as it now reads."""
    (body, stamp), events = unstamped(text), list(document_events(factory))
    written = {event.path for event in events if isinstance(event, e.DocumentWritten)}
    approved = {x.version for x in events if isinstance(x, e.DocumentApproved) and x.by == "person"}
    if version_of([body]) in approved:
        return True
    return stamp is None and path not in written and not _is_a_cards_work(factory, path)


def _is_a_cards_work(factory: Factory, path: str) -> bool:
    """Or the actor of one phase could write itself the user's checks for the next."""
    if path.startswith(".bandit/"):
        return "/outputs/" in path
    landed = ("log", "-1", "--format=%h", "--grep=^Factory-Card: ", "HEAD")
    return bool(factory.git.ask(*landed, "--", f":(literal){path}"))


def version_of(texts: Iterable[str]) -> str:
    return digest("\0".join(texts).encode(errors="replace"))


def document_events(factory: Factory) -> Iterator[e.Event]:
    """Read when wanted, since the state that every command saves must stay small."""
    with factory.session():
        paths = factory.store.log.files()
    for path in paths:
        with path.open("rb") as file:
            lines = [line for line in file if b'"document.' in line and line.endswith(b"\n")]
        yield from map(parse_event, lines)
