"""Takes a document from absent to approved. Each move is on the disk, so any run can resume."""

from bandit_py.actions.planning import document_turns
from bandit_py.actions.planning.approvals import version_of
from bandit_py.actions.planning.document_files import read_document_file, write_document_files
from bandit_py.actions.planning.interaction import By, Decision, DocumentStatus, Waiting
from bandit_py.actions.planning.pipeline_folder import ANSWERS, SIZE_FILE, PipelineFolder
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import storable
from bandit_py.crew.pipelines.pipeline import Document
from bandit_py.crew.pipelines.questions import ASSUMED, Question
from bandit_py.crew.pipelines.validators import validate

CHANGE = "What should change?"


def settle(desk: PipelineFolder, document: Document) -> Waiting | None:
    """None once it is approved."""
    person = desk.options.person
    if desk.options.size:  # For the later runs too.
        desk.put(SIZE_FILE, desk.size())
    while not (waiting := _collect_answers(desk, document)):
        standing, files = desk.standing(document), desk.files(document)
        if document.interview and _is_round_due(desk, document, standing):
            document_turns.ask_round(desk, document, document.interview)
        elif standing.state != "present":
            document_turns.write(desk, document)
        elif standing.approved:
            return None
        elif desk.options.yes:
            _approve(desk, document, "yes")
        else:
            _require_valid(desk, document)
            if not (word := person.decide({desk.path(path): x for path, x in files.items()})):
                return Waiting("approval", standing.path)
            if word.kind == "approve" and desk.files(document) != files:
                person.hear(f"{standing.path} has changed since it was shown.")
            elif answer := take_word(desk, document, word):
                person.hear(answer)
    return waiting


def take_word(desk: PipelineFolder, document: Document, word: Decision) -> str | None:
    """The answer, if the word is a question."""
    if not desk.read(document.path):
        raise RefusedError(
            f"{desk.path(document.path)} is not written yet. Run this without --{word.kind} first."
        )
    if word.kind == "approve":
        _approve(desk, document, "person")
        return None
    if not (text := storable(word.text)):
        raise FactoryError(f"--{word.kind} is empty. Say it in a sentence.")
    if word.kind == "ask":
        return document_turns.explain(desk, document, text)
    # As an answer it outdates the document, outlives a cut-off and binds later versions.
    asked, stamp = desk.questions(document)
    desk.put_questions(document, [*asked, Question(question=CHANGE, answer=text)], stamp)
    return None


def document_in_turn(desk: PipelineFolder) -> Document:
    """The first that is not approved, or else the first stale one, or else the last."""
    standings = desk.standings()
    due = [s for s in standings if not s.approved] or [s for s in standings if s.changed]
    name = (desk.options.word and desk.options.word.document) or (due or standings[-1:])[0].name
    return desk.pipeline.document(name)


def _is_round_due(desk: PipelineFolder, document: Document, standing: DocumentStatus) -> bool:
    if desk.questions(document)[1] == desk.stamp(document):
        return False
    if document.interview and document.interview.on_draft:
        return standing.state == "present" and not standing.approved
    return standing.state == "absent" or bool(set(standing.changed) - {ANSWERS, SIZE_FILE})


def _collect_answers(desk: PipelineFolder, document: Document) -> Waiting | None:
    """The file is read anew for each answer, since the person may have it open too."""
    while unanswered := [q for q in desk.questions(document)[0] if not q.answer]:
        first, person = unanswered[0], desk.options.person
        if desk.options.yes:
            person.hear(f"Assumed: {first.question} {first.assumption}")
            answer = ASSUMED
        elif not (answer := person.answer(first.question, first.why, first.assumption) or ""):
            texts = tuple(question.question for question in unanswered)
            return Waiting("answers", desk.questions_path(document), texts)
        asked, stamp = desk.questions(document)
        done = first.model_copy(update={"answer": answer})
        desk.put_questions(document, [done if q == first else q for q in asked], stamp)
    return None


def _approve(desk: PipelineFolder, document: Document, by: By) -> None:
    files, path = _require_valid(desk, document), desk.path(document.path)
    if document.publish:
        old = read_document_file(desk.factory, document.publish)[0]
        if old and by == "yes" and (path, version_of([old])) not in desk.approvals:
            raise RefusedError(
                f"{document.publish} has hand-written text, which --yes does not replace. "
                f"See that {path} keeps it, then add --approve."
            )
        write_document_files(desk.factory, {document.publish: files[document.path] + "\n"})
    event = e.DocumentApproved(path=path, version=version_of(files.values()), by=by)
    with desk.factory.session():
        desk.factory.store.append(event)
    desk.approvals[path, event.version] = by


def _require_valid(desk: PipelineFolder, document: Document) -> dict[str, str]:
    """A person may have edited it."""
    try:
        validate(document_turns.draft_of(desk, document, files := desk.files(document)))
    except FactoryError as error:
        raise FactoryError(
            f"{desk.path(document.path)} is not valid as it stands:\n{error}\n"
            'Edit it, or have it mended with --change "WHAT".'
        ) from None
    return files
