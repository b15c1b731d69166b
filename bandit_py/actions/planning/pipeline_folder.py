"""One pipeline's folder: its documents, their inputs and answers, and where each one stands."""

import difflib
import re
from dataclasses import dataclass
from functools import cached_property

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.approvals import document_events, version_of
from bandit_py.actions.planning.document_files import (
    place_of,
    read_document_file,
    write_document_files,
)
from bandit_py.actions.planning.interaction import By, DocumentStatus, Options
from bandit_py.actions.planning.project_view import (
    MAX_SHOWN_BYTES,
    ProjectView,
    find_files,
    view_project,
)
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.text import clip
from bandit_py.crew.pipelines.pipeline import Document, Pipeline
from bandit_py.crew.pipelines.questions import Question, read_questions, render_questions
from bandit_py.crew.pipelines.source_hashes import Stamp, changed_since, short_hash, stamped
from bandit_py.store.files import read_file, write_file
from bandit_py.system.git.commits import printable_path

ANSWERS = "answers"  # In a stamp, beside the files.
SIZE_FILE = "size.txt"
MAX_DIFF_CHARACTERS = 20_000


@dataclass(frozen=True)
class PipelineFolder:
    factory: Factory
    pipeline: Pipeline
    folder: str
    options: Options

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def read(self, name: str) -> str:
        return read_document_file(self.factory, self.path(name))[0]

    def put(self, name: str, text: str) -> None:
        write_document_files(self.factory, {self.path(name): text.strip() + "\n"})

    def files(self, document: Document) -> dict[str, str]:
        return {path: text for path in document.paths if (text := self.read(path))}

    def inputs(self, document: Document) -> dict[str, str]:
        names = (name for name in document.inputs if not name.endswith("/"))
        return {name: text for name in names if (text := self.read(name))}

    def attachments(self, *documents: Document) -> list[str]:
        """The files in input folders. They may be pictures, so they go in the role's checkout."""
        names = {name for each in documents for name in each.inputs if name.endswith("/")}
        return find_files(self.factory, [self.path(name) for name in names])

    def stamp(self, document: Document) -> dict[str, str]:
        """The hashes of its inputs as they are now, without the answers."""
        hashes = {name: short_hash(text) for name, text in self.inputs(document).items()}
        for path in self.attachments(document):
            content = read_file(self.factory.project.root / path, MAX_SHOWN_BYTES) or b""
            hashes[printable_path(path).removeprefix(self.path(""))] = short_hash(content)
        return hashes

    def answers_stamp(self, document: Document) -> dict[str, str]:
        given = [f"{q.question}\n{q.settled}" for q in self.questions(document)[0] if q.answer]
        return {ANSWERS: short_hash("\0".join(given))} if given else {}

    def standing(self, document: Document) -> DocumentStatus:
        text, stamp = read_document_file(self.factory, path := self.path(document.path))
        if not text:
            return DocumentStatus(document.name, path, "absent")
        now = self.stamp(document)
        # A document without a stamp is a person's, and only their own answers can outdate it.
        stamp = now if stamp is None else stamp
        answers = self.answers_stamp(document) or {k: v for k, v in stamp.items() if k == ANSWERS}
        changed = tuple(changed_since(stamp, now | answers))
        approved = self.approvals.get((path, version_of(self.files(document).values())))
        return DocumentStatus(
            document.name, path, "stale" if changed else "present", changed, approved
        )

    def standings(self) -> tuple[DocumentStatus, ...]:
        return tuple(map(self.standing, self.pipeline.documents))

    def changes(self, document: Document) -> dict[str, str]:
        """How each input differs from the version that the document was written from."""
        stamp = read_document_file(self.factory, self.path(document.path))[1] or {}
        inputs, found = self.inputs(document), {}
        for name in sorted(set(self.standing(document).changed) - {ANSWERS}):
            old, new = self._earlier(stamp.get(name)).split("\n"), inputs.get(name, "").split("\n")
            diff = "\n".join(difflib.unified_diff(old, new, "before", "now", lineterm=""))
            found[name] = clip(diff, MAX_DIFF_CHARACTERS) or "It is new, changed or gone."
        return found

    def questions_path(self, document: Document) -> str:
        return self.path(f"questions/{document.name}.md")

    def questions(self, document: Document) -> tuple[list[Question], Stamp | None]:
        """With the stamp of the inputs that the latest round asked about."""
        text, stamp = read_document_file(self.factory, path := self.questions_path(document))
        return read_questions(text, path), stamp

    def put_questions(self, document: Document, asked: list[Question], stamp: Stamp | None) -> None:
        path, text = self.questions_path(document), render_questions(document.path, asked)
        text = text + "\n" if stamp is None else stamped(text, stamp, path)
        self.factory.store.require_human()
        write_file(place_of(self.factory, path), text.encode(errors="replace"), durable=True)

    def size(self) -> str:
        size = (self.options.size or self.read(SIZE_FILE)).lower()
        if size and size not in self.pipeline.sizes:
            raise FactoryError(f"'{size}' is not a card size. {suggest(size, self.pipeline.sizes)}")
        with self.factory.session() as state:
            return size or state.settings.card_size

    @cached_property
    def approvals(self) -> dict[tuple[str, str], By]:
        events = (x for x in document_events(self.factory) if isinstance(x, e.DocumentApproved))
        return {(event.path, event.version): event.by for event in events}

    @cached_property
    def surroundings(self) -> ProjectView:
        return view_project(self.factory, self.attachments(*self.pipeline.documents))

    def _earlier(self, short: object) -> str:
        if not (isinstance(short, str) and re.fullmatch(r"[0-9a-f]{12}", short)):
            return ""
        place = self.factory.store.blobs.path(short)
        kept = next(place.parent.glob(f"{place.name}*"), None)
        return kept.read_text(encoding="utf-8", errors="replace") if kept else ""
