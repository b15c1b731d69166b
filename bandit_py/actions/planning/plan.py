"""`factory plan`: from a request to a spec, a plan and cards."""

import itertools
import os
from dataclasses import replace
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning import ask_review, document_turns
from bandit_py.actions.planning.document_files import MAX_DOCUMENT_FILE_BYTES
from bandit_py.actions.planning.document_flow import (
    advance_document,
    apply_decision,
    current_document,
)
from bandit_py.actions.planning.import_phases import import_phases
from bandit_py.actions.planning.interaction import PipelineProgress, PlanningOptions
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import slug
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.crew.pipelines.source_hashes import split_stamp
from bandit_py.store.files import decode, read_file

REQUEST = "REQUEST.md"
PIPELINE_FILE = "pipeline.txt"  # It says `card` in the folder of a request that is one card.
NO_NOTES = "There were no architecture notes to go on, only the code. Write some: factory context"
UNREAD = (
    "Nobody has read the checks in {path}, so they count as a model's: they can give `shown`, "
    "never `proven`. To make them yours for the cards that have not started: {command} --approve"
)


def plan(
    factory: Factory, request: str, options: PlanningOptions, folder: Path | None = None
) -> PipelineProgress | ask_review.Review | str:
    """Start or continue planning a feature, or answer or review if the request asks for that.

    `request` is a sentence, a feature's name, or a file in `folder`. A string result is the answer
    to a question.
    """
    _feature_folder(factory, "", options).size()  # A bad size must not cost a turn.
    features = _feature_folders(factory, options)
    typed = ask_review.checked_request(request)
    for feature in features:
        if typed.rstrip("/") in (Path(feature.folder).name, feature.folder):
            return _advance(feature)
    text, origin = _read_request(factory, typed, folder)
    for feature in features:
        if _is_same_request(feature.read(REQUEST), text, origin):
            feature.write(REQUEST, origin + text)
            return _advance(feature)
    if options.decision:
        raise FactoryError(f"No feature is planned as '{typed[:80]}'. List them: factory plan")
    route = ask_review.route(factory, text, options)
    if route.route == "question":
        return ask_review.ask(factory, text, options)
    if route.route == "review":
        return ask_review.review(factory, route.range, options, text)
    stem = slug(route.name or text)
    taken = {Path(feature.folder).name for feature in features}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    if route.card:
        options = replace(options, one_card=True)
    feature = _feature_folder(factory, next(name for name in names if name not in taken), options)
    feature.write(REQUEST, origin + text)
    if route.card:
        _save_card(feature, route.card.as_phases(text))
    return _advance(feature)


def list_features(factory: Factory) -> list[PipelineProgress]:
    """Return each planned feature's folder, with the status of its documents."""
    return [
        PipelineProgress(feature.folder, feature.statuses())
        for feature in _feature_folders(factory, PlanningOptions())
    ]


def make_cards(feature: PipelineFolder, command: str) -> PipelineProgress:
    """Import the pipeline's last document as cards, and add notes on what needs attention.

    `command` is what the notes tell the user to run to approve unread checks.
    """
    statuses = feature.statuses()
    path = statuses[-1].path
    imported = import_phases(feature.factory, feature.factory.project.root / path)
    notes = [
        f"Card {entry.card.id} has started, so it lacks the change to Phase {entry.phase.number}."
        for entry in imported.phases
        if entry.outcome == "started"
    ]
    notes += [f"Card {c.id} has no phase any more: factory cancel {c.id}" for c in imported.orphans]
    if any(card.spec.model_checks and card.column != "done" for card in imported.cards):
        notes.append(UNREAD.format(path=path, command=command))
    cards = tuple(card.id for card in imported.cards)
    return PipelineProgress(feature.folder, statuses, cards=cards, notes=tuple(notes))


def _save_card(feature: PipelineFolder, text: str) -> None:
    """Save the planner's card as the only document of a feature."""
    [document] = feature.pipeline.documents
    inputs = feature.inputs(document)
    document_turns.save(feature, document, {document.path: text}, inputs, feature.stamp(document))


def _advance(feature: PipelineFolder) -> PipelineProgress:
    """Take a feature's documents as far as they can go, and make cards once all are approved."""
    if feature.options.one_card is not None:  # For the later runs too.
        feature.write(PIPELINE_FILE, "card" if feature.options.one_card else "feature")
    if decision := feature.options.decision:
        answer = apply_decision(feature, current_document(feature), decision)
        if decision.kind == "ask":
            return PipelineProgress(feature.folder, feature.statuses(), answer=answer)
    notes = () if feature.project_view.has_notes else (NO_NOTES,)
    for document in feature.pipeline.documents:
        if waiting := advance_document(feature, document):
            return PipelineProgress(feature.folder, feature.statuses(), waiting, notes=notes)
    made = make_cards(feature, f"factory plan {Path(feature.folder).name}")
    return replace(made, notes=(*notes, *made.notes))


def _feature_folder(factory: Factory, name: str, options: PlanningOptions) -> PipelineFolder:
    """Return the pipeline folder of the feature `name`, which need not exist yet."""
    pipeline = load_pipeline("feature")
    feature = PipelineFolder(factory, pipeline, f"{pipeline.folder}/{name}", options)
    is_one_card = options.one_card
    if is_one_card is None:
        is_one_card = feature.read(PIPELINE_FILE) == "card"
    return replace(feature, pipeline=load_pipeline("card")) if is_one_card else feature


def _feature_folders(factory: Factory, options: PlanningOptions) -> list[PipelineFolder]:
    """Return the folder of every planned feature, sorted by name."""
    folders = (factory.project.root / load_pipeline("feature").folder).glob("*/")
    return [
        _feature_folder(factory, path.name, options) for path in sorted(folders) if path.is_dir()
    ]


def read_text_or_file(typed: str, folder: Path | None) -> tuple[str, Path | None]:
    """Return the text and path of the file that `typed` names, or else `typed` and None."""
    if folder and os.path.isfile(folder / typed):  # noqa: PTH113 (Path raises on a long name)
        path = folder / typed
        text = decode(read_file(path, MAX_DOCUMENT_FILE_BYTES) or b"", typed)
        return ask_review.checked_request(split_stamp(text)[0]), path.resolve()
    if folder and " " not in typed and typed.lower().endswith((".md", ".txt")):
        raise FactoryError(f"There is no file {typed}. Name one that exists, or write a sentence.")
    return ask_review.checked_request(split_stamp(typed)[0]), None


def _read_request(factory: Factory, typed: str, folder: Path | None) -> tuple[str, str]:
    """Return the request's text, and a comment line that names its file if it has one.

    By that line, a request whose file was edited still finds its feature.
    """
    text, path = read_text_or_file(typed, folder)
    if path is None:
        return text, ""
    name = os.path.relpath(path, factory.project.root.resolve())
    return text, f"<!-- from {name} -->\n"


def _is_same_request(saved: str, text: str, origin: str) -> bool:
    """Tell whether a saved request came from the same file or, with no file, has this text."""
    return saved.startswith(origin) if origin else saved == text
