"""The turns of a pipeline: a role writes a document, asks about it, or explains it."""

from bandit_py.actions.planning.document_files import write_document_files
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.core.errors import FactoryError
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import Interview, PipelineDocument
from bandit_py.crew.pipelines.questions import MAX_QUESTIONS, QuestionRound
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.source_hashes import with_stamp
from bandit_py.crew.pipelines.specs import GEARS_FORM, VAGUE_WORDS
from bandit_py.crew.pipelines.validators import validate
from bandit_py.crew.structured_replies import read_form
from bandit_py.daemon.errands import Errand, ask_until_valid, run_errand
from bandit_py.system.git.commits import printable_path


def write(folder: PipelineFolder, document: PipelineDocument) -> None:
    """Have the document's role write or update it, and save it with its inputs' hashes."""
    factory = folder.factory
    inputs = folder.inputs(document)
    before = folder.files(document)
    stamp = folder.stamp(document) | folder.answers_stamp(document)

    def read(reply: str) -> dict[str, str]:
        """Return the document's files from the reply, or raise if they are not valid."""
        files = read_files(reply, document.paths)
        validate(draft_of(folder, document, files))
        return files

    folder.options.person.show_progress(
        f"The {document.role} is writing {folder.path(document.path)}"
    )
    errand = _errand(folder, document, document.template, document.role)
    files = ask_until_valid(factory.store, factory.git, errand, read)
    if folder.files(document) != before:
        path = folder.path(document.path)
        raise FactoryError(f"{path} was edited meanwhile, and is left alone. Run this again.")
    save(folder, document, files, inputs, stamp)


def save(
    folder: PipelineFolder,
    document: PipelineDocument,
    files: dict[str, str],
    inputs: dict[str, str],
    stamp: dict[str, str],
) -> None:
    """Save the files that a role wrote, stamped with the inputs that they were written from."""
    factory = folder.factory
    for text in inputs.values():  # A later run shows the role what has changed since.
        factory.store.blobs.put_text(text)
    texts = {path: files[path] + "\n" if path in files else None for path in document.paths[1:]}
    texts[document.path] = with_stamp(files[document.path], stamp, document.path)
    write_document_files(factory, {folder.path(path): text for path, text in texts.items()})


def ask_round(folder: PipelineFolder, document: PipelineDocument, interview: Interview) -> None:
    """Have an agent find questions for the person, and add the new ones to the questions file."""
    stamp = folder.stamp(document)
    folder.options.person.show_progress(
        f"The {interview.role} is looking for questions on {document.path}"
    )
    errand = _errand(folder, document, interview.template, interview.role)
    asked = ask_until_valid(
        folder.factory.store, folder.factory.git, errand, lambda r: read_form(QuestionRound, r)
    )
    earlier = folder.questions(document)[0]
    folder.write_questions(document, [*earlier, *asked.new_since(earlier)], stamp)


def explain(folder: PipelineFolder, document: PipelineDocument, question: str) -> str:
    """Return the answer of the document's role to a person's question about it."""
    errand = _errand(folder, document, "explain", document.role, question=question)
    return run_errand(folder.factory.store, folder.factory.git, errand)


def draft_of(
    folder: PipelineFolder, document: PipelineDocument, files: dict[str, str]
) -> DraftDocument:
    """Bundle a document's `files` with its inputs and size limit, for validation."""
    return DraftDocument(
        document, files, folder.inputs(document), folder.pipeline.sizes.get(folder.size())
    )


def _errand(
    folder: PipelineFolder, document: PipelineDocument, template: str, role: str, **more: str
) -> Errand:
    """Build the agent call for `template`, with all that its prompt may say of the document."""
    facts = {
        **folder.project_view.facts,
        "document": document,
        "inputs": folder.inputs(document),
        "attachments": [printable_path(path) for path in folder.attachments(document)],
        "answers": [question for question in folder.questions(document)[0] if question.answer],
        "current": folder.files(document),
        "changes": folder.changes(document),
        "size": folder.size(),
        "max_criteria": folder.pipeline.sizes.get(folder.size()),
        "max_questions": MAX_QUESTIONS,
        "gears": GEARS_FORM,
        "vague_words": VAGUE_WORDS,
        **more,
    }
    return Errand(
        template, role, facts, seat=folder.options.seat, commit=folder.project_view.commit
    )
