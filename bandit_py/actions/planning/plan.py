"""`factory plan`: from a request to a spec, a plan and cards."""

import itertools
import os
from dataclasses import replace
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning import ask_review
from bandit_py.actions.planning.document_files import MAX_PAPER_BYTES
from bandit_py.actions.planning.document_flow import document_in_turn, settle, take_word
from bandit_py.actions.planning.import_phases import import_phases
from bandit_py.actions.planning.interaction import Options, PipelineProgress
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import slug
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.crew.pipelines.source_hashes import unstamped
from bandit_py.store.files import decode, read_file

REQUEST = "REQUEST.md"
NO_NOTES = "There were no architecture notes to go on, only the code. Write some: factory context"
UNREAD = (
    "Nobody has read the checks in {path}, so they count as a model's: they can give `shown`, "
    "never `proven`. To make them yours for the cards that have not started: {command} --approve"
)


def plan(
    factory: Factory, request: str, options: Options, folder: Path | None = None
) -> PipelineProgress | ask_review.Review | str:
    """`request` is a sentence, a feature's name, or a file in `folder`. A string is an answer."""
    _desk(factory, "", options).size()  # A bad size must not cost a turn.
    desks, typed = _desks(factory, options), ask_review.checked(request)
    named = (desk for desk in desks if typed.rstrip("/") in (Path(desk.folder).name, desk.folder))
    if desk := next(named, None):
        return _advance(desk)
    text, origin = _read_request(factory, typed, folder)
    if desk := next((each for each in desks if _is_same(each.read(REQUEST), text, origin)), None):
        desk.put(REQUEST, origin + text)
        return _advance(desk)
    if options.word:
        raise FactoryError(f"No feature is planned as '{typed[:80]}'. List them: factory plan")
    route = ask_review.route(factory, text, options)
    if route.route == "question":
        return ask_review.ask(factory, text, options)
    if route.route == "review":
        return ask_review.review(factory, route.range, options, text)
    stem, taken = slug(route.name or text), {Path(desk.folder).name for desk in desks}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    desk = _desk(factory, next(name for name in names if name not in taken), options)
    desk.put(REQUEST, origin + text)
    return _advance(desk)


def list_features(factory: Factory) -> list[PipelineProgress]:
    return [PipelineProgress(desk.folder, desk.standings()) for desk in _desks(factory, Options())]


def make_cards(desk: PipelineFolder, command: str) -> PipelineProgress:
    """From the last document. Whose its checks are, the import reads in the log."""
    standings = desk.standings()
    path = standings[-1].path
    imported = import_phases(desk.factory, desk.factory.project.root / path)
    notes = [
        f"Card {entry.card.id} has started, so it lacks the change to Phase {entry.phase.number}."
        for entry in imported.phases
        if entry.outcome == "started"
    ]
    notes += [f"Card {c.id} has no phase any more: factory cancel {c.id}" for c in imported.orphans]
    if any(card.spec.model_checks and card.column != "done" for card in imported.cards):
        notes.append(UNREAD.format(path=path, command=command))
    cards = tuple(card.id for card in imported.cards)
    return PipelineProgress(desk.folder, standings, cards=cards, notes=tuple(notes))


def _advance(desk: PipelineFolder) -> PipelineProgress:
    if word := desk.options.word:
        answer = take_word(desk, document_in_turn(desk), word)
        if word.kind == "ask":
            return PipelineProgress(desk.folder, desk.standings(), answer=answer)
    notes = () if desk.surroundings.has_notes else (NO_NOTES,)
    for document in desk.pipeline.documents:
        if waiting := settle(desk, document):
            return PipelineProgress(desk.folder, desk.standings(), waiting, notes=notes)
    made = make_cards(desk, f"factory plan {Path(desk.folder).name}")
    return replace(made, notes=(*notes, *made.notes))


def _desk(factory: Factory, name: str, options: Options) -> PipelineFolder:
    pipeline = load_pipeline("feature")
    return PipelineFolder(factory, pipeline, f"{pipeline.folder}/{name}", options)


def _desks(factory: Factory, options: Options) -> list[PipelineFolder]:
    folders = (factory.project.root / load_pipeline("feature").folder).glob("*/")
    return [_desk(factory, path.name, options) for path in sorted(folders) if path.is_dir()]


def read_words(typed: str, folder: Path | None) -> tuple[str, Path | None]:
    """The text of the file that `typed` names, or else `typed` itself."""
    if folder and os.path.isfile(path := folder / typed):  # noqa: PTH113 (it takes a long name)
        text = decode(read_file(path, MAX_PAPER_BYTES) or b"", typed)
        return ask_review.checked(unstamped(text)[0]), path.resolve()
    if folder and " " not in typed and typed.lower().endswith((".md", ".txt")):
        raise FactoryError(f"There is no file {typed}. Name one that exists, or write a sentence.")
    return ask_review.checked(unstamped(typed)[0]), None


def _read_request(factory: Factory, typed: str, folder: Path | None) -> tuple[str, str]:
    """With a first line that names its file, by which an edited request finds its feature."""
    text, path = read_words(typed, folder)
    name = path and os.path.relpath(path, factory.project.root.resolve())
    return text, f"<!-- from {name} -->\n" if name else ""


def _is_same(saved: str, text: str, origin: str) -> bool:
    return saved.startswith(origin) if origin else saved == text
