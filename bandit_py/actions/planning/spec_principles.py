"""`factory spec` and `factory principles`, which take one step each run."""

from dataclasses import replace
from pathlib import Path

from bandit_py.actions.everyday.init import initialise
from bandit_py.actions.everyday.init_repository import is_empty, make_first_commit, make_repository
from bandit_py.actions.factory import Factory, Warn, find_project, open_factory
from bandit_py.actions.planning.document_flow import document_in_turn, settle, take_word
from bandit_py.actions.planning.interaction import Options, PipelineProgress
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.actions.planning.plan import make_cards, read_words
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.system.git.repository import Git

NO_CHECKS = "The project has no checks of its own. Once it has tests, `factory init` finds them."


def open_or_found(folder: Path, warn: Warn) -> Factory:
    """In a folder that has no code yet, it first makes the repository and the factory."""
    if not make_repository(folder):
        project = find_project(folder)
        if project.exists or project.root != folder.resolve() or not is_empty(Git(folder)):
            return open_factory(folder, warn)
    warn(f"Set up a repository with a factory in {folder}")
    return initialise(folder, warn)[0]


def spec(
    factory: Factory,
    idea: str,
    options: Options,
    step: str | None = None,
    folder: Path | None = None,
) -> PipelineProgress:
    """One step: the one named, or the next."""
    return _one_step(_desk(factory, "init", options), idea, step, folder, "factory spec")


def spec_status(factory: Factory) -> PipelineProgress:
    desk = _desk(factory, "init", Options())
    return PipelineProgress(desk.folder, desk.standings())


def spec_cards(factory: Factory, yes: bool) -> PipelineProgress:
    """A stale document is worth a word, and stops nothing."""
    desk = _desk(factory, "init", Options())
    if (phases := desk.standings()[-1]).state == "absent":
        raise FactoryError(
            f'There is no {phases.path}. Say what to do, as in factory run "…", or lead a new '
            "project to its phases with: factory spec"
        )
    if not (phases.approved or yes):
        raise RefusedError(
            f"{phases.path} is not approved as it now reads. Read it, then: factory spec phases "
            "--approve. Or take it unread: factory run --yes"
        )
    make_first_commit(factory)
    made = make_cards(desk, "factory spec phases")
    stale = (f"{s.path} is stale. Update it: factory spec" for s in made.documents if s.changed)
    unguarded = () if factory.store.state.settings.checks else (NO_CHECKS,)
    return replace(made, notes=(*stale, *made.notes, *unguarded))


def principles(
    factory: Factory, notes: str, options: Options, folder: Path | None = None
) -> PipelineProgress:
    return _one_step(
        _desk(factory, "principles", options), notes, None, folder, "factory principles"
    )


def _one_step(
    desk: PipelineFolder, words: str, step: str | None, folder: Path | None, command: str
) -> PipelineProgress:
    desk.size()  # A bad size or step must not cost a turn.
    if words.strip().lower() in (document.name for document in desk.pipeline.documents):
        step, words = words.strip(), ""
    named = desk.pipeline.document(step) if step else None
    first = desk.pipeline.documents[0]
    if words.strip():
        (text, file), before = read_words(words.strip(), folder), desk.read(first.inputs[0])
        # A file is the whole of it, while a sentence adds to what was said.
        if file or text not in before:
            desk.put(first.inputs[0], text if file else f"{before}\n\n{text}")
            named = named or (first if desk.read(first.inputs[0]) != before else None)
    if not (desk.read(first.inputs[0]) or desk.read(first.path)):
        raise FactoryError(
            f'There is nothing to start from. Give it in words, or as a file: {command} "…"'
        )
    document, word = named or document_in_turn(desk), desk.options.word
    for earlier in desk.pipeline.documents[: desk.pipeline.documents.index(document)]:
        if not desk.read(earlier.path):
            raise FactoryError(f"{document.path} needs {earlier.path} first. Next: {command}")
    answer = take_word(desk, document, word) if word else None
    waiting = settle(desk, document) if not word or word.kind == "change" else None
    return PipelineProgress(desk.folder, desk.standings(), waiting, answer)


def _desk(factory: Factory, name: str, options: Options) -> PipelineFolder:
    return PipelineFolder(factory, pipeline := load_pipeline(name), pipeline.folder, options)
