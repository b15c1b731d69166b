"""Takes a document from absent to approved. Each move is on the disk, so any run can resume."""

from bandit_py.actions.planning import document_turns
from bandit_py.actions.planning.approvals import version_of
from bandit_py.actions.planning.document_files import read_document_file, write_document_files
from bandit_py.actions.planning.interaction import Approver, Decision, DocumentStatus, Waiting
from bandit_py.actions.planning.pipeline_folder import ANSWERS, SIZE_FILE, PipelineFolder
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import storable
from bandit_py.crew.pipelines.pipeline import PipelineDocument
from bandit_py.crew.pipelines.questions import ASSUMED, Question
from bandit_py.crew.pipelines.validators import validate

CHANGE = "What should change?"


def advance_document(folder: PipelineFolder, document: PipelineDocument) -> Waiting | None:
    """Ask the document's questions, write it and seek approval, as far as is possible now.

    Return what it waits for from a person, or None once it is approved.
    """
    if folder.options.size:  # For the later runs too.
        folder.write(SIZE_FILE, folder.size())
    while True:
        if waiting := _collect_answers(folder, document):
            return waiting
        status = folder.status(document)
        files = folder.files(document)
        if document.interview and _is_round_due(folder, document, status):
            document_turns.ask_round(folder, document, document.interview)
        elif status.state != "present":
            document_turns.write(folder, document)
        elif status.approved:
            return None
        elif folder.options.yes:
            _approve(folder, document, "yes")
        elif not _ask_for_decision(folder, document, files):
            return Waiting("approval", status.path)


def _ask_for_decision(
    folder: PipelineFolder, document: PipelineDocument, files: dict[str, str]
) -> bool:
    """Show the person the document's files, and apply their decision. False if they give none."""
    person = folder.options.person
    _require_valid(folder, document)
    decision = person.decide({folder.path(path): text for path, text in files.items()})
    if decision is None:
        return False
    if decision.kind == "approve" and folder.files(document) != files:
        person.show_progress(f"{folder.path(document.path)} has changed since it was shown.")
    elif answer := apply_decision(folder, document, decision):
        person.show_progress(answer)
    return True


def apply_decision(
    folder: PipelineFolder, document: PipelineDocument, decision: Decision
) -> str | None:
    """Approve the document, request a change to it, or ask about it and return the answer."""
    if not folder.read(document.path):
        raise RefusedError(
            f"{folder.path(document.path)} is not written yet. "
            f"Run this without --{decision.kind} first."
        )
    if decision.kind == "approve":
        _approve(folder, document, "person")
        return None
    if not (text := storable(decision.text)):
        raise FactoryError(f"--{decision.kind} is empty. Say it in a sentence.")
    if decision.kind == "ask":
        return document_turns.explain(folder, document, text)
    # As an answer it outdates the document, outlives a cut-off and binds later versions.
    asked, stamp = folder.questions(document)
    folder.write_questions(document, [*asked, Question(question=CHANGE, answer=text)], stamp)
    return None


def current_document(folder: PipelineFolder) -> PipelineDocument:
    """Return the document to work on: the one that the person's decision names, if any.

    Otherwise it is the first that is not approved, or else the first stale one, or else the last.
    """
    statuses = folder.statuses()
    decision = folder.options.decision
    if decision and decision.document:
        return folder.pipeline.document(decision.document)
    unapproved = [status for status in statuses if not status.approved]
    stale = [status for status in statuses if status.changed]
    candidates = [*unapproved, *stale, statuses[-1]]
    return folder.pipeline.document(candidates[0].name)


def _is_round_due(
    folder: PipelineFolder, document: PipelineDocument, status: DocumentStatus
) -> bool:
    """Tell whether an agent should look for new questions to ask about the document."""
    if folder.questions(document)[1] == folder.stamp(document):
        return False
    if document.interview and document.interview.on_draft:
        return status.state == "present" and not status.approved
    return status.state == "absent" or bool(set(status.changed) - {ANSWERS, SIZE_FILE})


def _collect_answers(folder: PipelineFolder, document: PipelineDocument) -> Waiting | None:
    """Get an answer to each open question. Return those that remain if the person stops.

    The file is read anew for each answer, since the person may have it open too.
    """
    while unanswered := [q for q in folder.questions(document)[0] if not q.answer]:
        first = unanswered[0]
        person = folder.options.person
        if folder.options.yes:
            person.show_progress(f"Assumed: {first.question} {first.assumption}")
            answer = ASSUMED
        else:
            answer = person.answer(first.question, first.why, first.assumption) or ""
        if not answer:
            texts = tuple(question.question for question in unanswered)
            return Waiting("answers", folder.questions_path(document), texts)
        asked, stamp = folder.questions(document)
        done = Question(
            question=first.question, why=first.why, assumption=first.assumption, answer=answer
        )
        folder.write_questions(document, [done if q == first else q for q in asked], stamp)
    return None


def _approve(folder: PipelineFolder, document: PipelineDocument, by: Approver) -> None:
    """Record that the document is approved, and copy it to its published path if it has one."""
    files = _require_valid(folder, document)
    path = folder.path(document.path)
    if document.publish:
        old = read_document_file(folder.factory, document.publish)[0]
        if old and by == "yes" and (path, version_of([old])) not in folder.approvals:
            raise RefusedError(
                f"{document.publish} has hand-written text, which --yes does not replace. "
                f"See that {path} keeps it, then add --approve."
            )
        write_document_files(folder.factory, {document.publish: files[document.path] + "\n"})
    event = e.DocumentApproved(path=path, version=version_of(files.values()), by=by)
    with folder.factory.transaction() as transaction:
        transaction.append(event)
    folder.approvals[path, event.version] = by


def _require_valid(folder: PipelineFolder, document: PipelineDocument) -> dict[str, str]:
    """Return the document's files, or raise if a person's edit has made them invalid."""
    try:
        files = folder.files(document)
        validate(document_turns.draft_of(folder, document, files))
    except FactoryError as error:
        raise FactoryError(
            f"{folder.path(document.path)} is not valid as it stands:\n{error}\n"
            'Edit it, or have it mended with --change "WHAT".'
        ) from None
    return files
