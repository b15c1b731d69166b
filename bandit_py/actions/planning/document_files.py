"""Reads and writes documents in the user's checkout. What a write replaces is kept in a blob."""

from collections.abc import Mapping
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.crew.pipelines.source_hashes import Stamp, split_stamp
from bandit_py.store.files import decode, read_file, write_file

MAX_DOCUMENT_FILE_BYTES = 1_000_000


def read_document_file(factory: Factory, path: str) -> tuple[str, Stamp | None]:
    """Return a document's text, and the hashes of its sources if it is stamped with them.

    A missing file reads as an empty one.
    """
    content = read_file(path_in_project(factory, path), MAX_DOCUMENT_FILE_BYTES) or b""
    return split_stamp(decode(factory.store.blobs.marked(content), path))


def write_document_files(factory: Factory, texts: Mapping[str, str | None]) -> None:
    """Write each text to its path, and record the change in the log. None removes a file."""
    blobs = factory.store.blobs
    with factory.transaction() as transaction:
        for path, text in texts.items():
            place = path_in_project(factory, path)
            old = read_file(place)
            new = None
            if text is not None:
                # A key that the person wrote in the document goes back, and no other comes in.
                new = blobs.restored(blobs.without_keys(text.encode(errors="replace")))
            if old == new:
                continue
            blob = blobs.put(blobs.marked(new)) if new else None
            replaced = blobs.put(blobs.marked(old)) if old else None
            transaction.append(e.DocumentWritten(path=path, blob=blob, replaced=replaced))
            if new is None:
                place.unlink()
            else:
                write_file(place, new, durable=True)


def path_in_project(factory: Factory, path: str) -> Path:
    """Return the absolute path of a project's file, or raise if a link leads it outside."""
    root = factory.project.root
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise FactoryError(f"{path} leads out of the project, by a link. Make it a plain path.")
    return root / path
