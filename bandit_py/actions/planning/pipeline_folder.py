"""One pipeline's folder: its documents, their inputs and answers, and each one's status."""

import difflib
import re
from dataclasses import dataclass
from functools import cached_property

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.approvals import document_events, version_of
from bandit_py.actions.planning.document_files import (
    path_in_project,
    read_document_file,
    write_document_files,
)
from bandit_py.actions.planning.interaction import Approver, DocumentStatus, PlanningOptions
from bandit_py.actions.planning.project_view import (
    MAX_SHOWN_BYTES,
    ProjectView,
    find_files,
    view_project,
)
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.text import clip
from bandit_py.crew.pipelines.pipeline import Pipeline, PipelineDocument
from bandit_py.crew.pipelines.questions import Question, read_questions, render_questions
from bandit_py.crew.pipelines.source_hashes import Stamp, changed_since, short_hash, with_stamp
from bandit_py.store.files import read_file, write_file
from bandit_py.system.git.commits import printable_path

ANSWERS = "answers"  # In a stamp, beside the files.
SIZE_FILE = "size.txt"
MAX_DIFF_CHARACTERS = 20_000


@dataclass(frozen=True)
class PipelineFolder:
    """Reads and writes the folder in which one pipeline's documents are kept."""

    factory: Factory
    pipeline: Pipeline
    folder: str
    options: PlanningOptions

    def path(self, name: str) -> str:
        """Return the path, from the project's root, of the file `name` in this folder."""
        return f"{self.folder}/{name}"

    def read(self, name: str) -> str:
        """Return the text of a file in this folder, without its stamp. It is empty if missing."""
        return read_document_file(self.factory, self.path(name))[0]

    def write(self, name: str, text: str) -> None:
        """Write a file in this folder, and record that in the log."""
        write_document_files(self.factory, {self.path(name): text.strip() + "\n"})

    def files(self, document: PipelineDocument) -> dict[str, str]:
        """Return the text of each of the document's files that exists, by name."""
        return {path: text for path in document.paths if (text := self.read(path))}

    def inputs(self, document: PipelineDocument) -> dict[str, str]:
        """Return the text of each existing file that the document is written from, by name."""
        names = (name for name in document.inputs if not name.endswith("/"))
        return {name: text for name in names if (text := self.read(name))}

    def attachments(self, *documents: PipelineDocument) -> list[str]:
        """Return the paths of the files in the documents' input folders.

        They may be pictures, so they go into the role's checkout and not its prompt.
        """
        names = {name for each in documents for name in each.inputs if name.endswith("/")}
        return find_files(self.factory, [self.path(name) for name in names])

    def stamp(self, document: PipelineDocument) -> dict[str, str]:
        """Return the hashes of the document's inputs as they are now, without the answers."""
        hashes = {name: short_hash(text) for name, text in self.inputs(document).items()}
        for path in self.attachments(document):
            content = read_file(self.factory.project.root / path, MAX_SHOWN_BYTES) or b""
            hashes[printable_path(path).removeprefix(self.path(""))] = short_hash(content)
        return hashes

    def answers_stamp(self, document: PipelineDocument) -> dict[str, str]:
        """Return one hash of the document's answered questions, or {} if there are none."""
        given = [f"{q.question}\n{q.settled}" for q in self.questions(document)[0] if q.answer]
        return {ANSWERS: short_hash("\0".join(given))} if given else {}

    def status(self, document: PipelineDocument) -> DocumentStatus:
        """Return whether the document is absent, up to date or stale, and who approved it."""
        path = self.path(document.path)
        text, stamp = read_document_file(self.factory, path)
        if not text:
            return DocumentStatus(document.name, path, "absent")
        now = self.stamp(document)
        # A document without a stamp is a person's, and only their own answers can outdate it.
        if stamp is None:
            stamp = now
        answers = self.answers_stamp(document)
        if not answers and ANSWERS in stamp:
            answers = {ANSWERS: stamp[ANSWERS]}
        changed = tuple(changed_since(stamp, now | answers))
        approved = self.approvals.get((path, version_of(self.files(document).values())))
        return DocumentStatus(
            document.name, path, "stale" if changed else "present", changed, approved
        )

    def statuses(self) -> tuple[DocumentStatus, ...]:
        """Return the status of every document of the pipeline, in order."""
        return tuple(map(self.status, self.pipeline.documents))

    def changes(self, document: PipelineDocument) -> dict[str, str]:
        """Return a diff for each input that has changed since the document was written."""
        stamp = read_document_file(self.factory, self.path(document.path))[1] or {}
        inputs = self.inputs(document)
        found = {}
        for name in sorted(set(self.status(document).changed) - {ANSWERS}):
            old = self._stored_text(stamp.get(name)).split("\n")
            new = inputs.get(name, "").split("\n")
            diff = "\n".join(difflib.unified_diff(old, new, "before", "now", lineterm=""))
            found[name] = clip(diff, MAX_DIFF_CHARACTERS) or "It is new, changed or gone."
        return found

    def questions_path(self, document: PipelineDocument) -> str:
        """Return the path of the file that holds the document's questions and answers."""
        return self.path(f"questions/{document.name}.md")

    def questions(self, document: PipelineDocument) -> tuple[list[Question], Stamp | None]:
        """Return the document's questions, and the hashes of the inputs last asked about."""
        path = self.questions_path(document)
        text, stamp = read_document_file(self.factory, path)
        return read_questions(text, path), stamp

    def write_questions(
        self, document: PipelineDocument, asked: list[Question], stamp: Stamp | None
    ) -> None:
        """Replace the document's questions file, stamped with the inputs asked about."""
        path = self.questions_path(document)
        text = render_questions(document.path, asked)
        text = text + "\n" if stamp is None else with_stamp(text, stamp, path)
        self.factory.store.require_human()
        write_file(path_in_project(self.factory, path), text.encode(errors="replace"), durable=True)

    def size(self) -> str:
        """Return the card size from the options, this folder or the config. Raise if unknown."""
        size = (self.options.size or self.read(SIZE_FILE)).lower()
        if size and size not in self.pipeline.sizes:
            raise FactoryError(f"'{size}' is not a card size. {suggest(size, self.pipeline.sizes)}")
        with self.factory.session() as state:
            return size or state.settings.card_size

    @cached_property
    def approvals(self) -> dict[tuple[str, str], Approver]:
        """Return who approved each version of each document, by path and version hash."""
        events = (x for x in document_events(self.factory) if isinstance(x, e.DocumentApproved))
        return {(event.path, event.version): event.by for event in events}

    @cached_property
    def project_view(self) -> ProjectView:
        """Return the commit and facts that this pipeline's roles get to see of the project."""
        return view_project(self.factory, self.attachments(*self.pipeline.documents))

    def _stored_text(self, prefix: object) -> str:
        """Return the text of the blob whose hash starts with `prefix`, or "" if none does."""
        if not (isinstance(prefix, str) and re.fullmatch(r"[0-9a-f]{12}", prefix)):
            return ""
        place = self.factory.store.blobs.path(prefix)
        kept = next(place.parent.glob(f"{place.name}*"), None)
        return kept.read_text(encoding="utf-8", errors="replace") if kept else ""
