"""The turns of a pipeline: a role writes a document, asks about it, or explains it."""

from bandit_py.actions.planning.document_files import write_document_files
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.core.errors import FactoryError
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import Document, Interview
from bandit_py.crew.pipelines.questions import MAX_QUESTIONS, Round
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.source_hashes import stamped
from bandit_py.crew.pipelines.specs import GEARS_FORM, VAGUE_WORDS
from bandit_py.crew.pipelines.validators import validate
from bandit_py.crew.structured_replies import read_form
from bandit_py.daemon.errands import Errand, ask_for, run_errand
from bandit_py.system.git.commits import printable_path


def write(desk: PipelineFolder, document: Document) -> None:
    factory, inputs, before = desk.factory, desk.inputs(document), desk.files(document)
    stamp = desk.stamp(document) | desk.answers_stamp(document)

    def read(reply: str) -> dict[str, str]:
        validate(draft_of(desk, document, files := read_files(reply, document.paths)))
        return files

    desk.options.person.hear(f"The {document.role} is writing {desk.path(document.path)}")
    errand = _errand(desk, document, document.template, document.role)
    files = ask_for(factory.store, factory.git, errand, read)
    if desk.files(document) != before:
        path = desk.path(document.path)
        raise FactoryError(f"{path} was edited meanwhile, and is left alone. Run this again.")
    for text in inputs.values():  # A later run shows the role what has changed since.
        factory.store.blobs.put_text(text)
    texts = {path: files[path] + "\n" if path in files else None for path in document.paths[1:]}
    texts[document.path] = stamped(files[document.path], stamp, document.path)
    write_document_files(factory, {desk.path(path): text for path, text in texts.items()})


def ask_round(desk: PipelineFolder, document: Document, interview: Interview) -> None:
    stamp = desk.stamp(document)
    desk.options.person.hear(f"The {interview.role} is looking for questions on {document.path}")
    errand = _errand(desk, document, interview.template, interview.role)
    asked = ask_for(desk.factory.store, desk.factory.git, errand, lambda r: read_form(Round, r))
    earlier = desk.questions(document)[0]
    desk.put_questions(document, [*earlier, *asked.new_since(earlier)], stamp)


def explain(desk: PipelineFolder, document: Document, question: str) -> str:
    errand = _errand(desk, document, "explain", document.role, question=question)
    return run_errand(desk.factory.store, desk.factory.git, errand)


def draft_of(desk: PipelineFolder, document: Document, files: dict[str, str]) -> DraftDocument:
    return DraftDocument(
        document, files, desk.inputs(document), desk.pipeline.sizes.get(desk.size())
    )


def _errand(
    desk: PipelineFolder, document: Document, template: str, role: str, **more: str
) -> Errand:
    facts = {
        **desk.surroundings.facts,
        "document": document,
        "inputs": desk.inputs(document),
        "attachments": [printable_path(path) for path in desk.attachments(document)],
        "answers": [question for question in desk.questions(document)[0] if question.answer],
        "current": desk.files(document),
        "changes": desk.changes(document),
        "size": desk.size(),
        "max_criteria": desk.pipeline.sizes.get(desk.size()),
        "max_questions": MAX_QUESTIONS,
        "gears": GEARS_FORM,
        "vague_words": VAGUE_WORDS,
        **more,
    }
    return Errand(template, role, facts, seat=desk.options.seat, commit=desk.surroundings.commit)
