"""`factory spec` and `factory principles`, which take one step each run."""

from dataclasses import replace
from pathlib import Path

from bandit_py.actions.everyday.init import initialise
from bandit_py.actions.everyday.init_repository import is_empty, make_first_commit, make_repository
from bandit_py.actions.factory import Factory, Warn, find_project, open_factory
from bandit_py.actions.planning.document_flow import (
    advance_document,
    apply_decision,
    current_document,
)
from bandit_py.actions.planning.interaction import PipelineProgress, PlanningOptions
from bandit_py.actions.planning.pipeline_folder import PipelineFolder
from bandit_py.actions.planning.plan import make_cards, read_text_or_file
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.system.git.repository import Git

NO_CHECKS = "The project has no checks of its own. Once it has tests, `factory init` finds them."


def open_or_create(folder: Path, warn: Warn) -> Factory:
    """Open the folder's factory. If it has no code yet, first create a repository and factory."""
    if not make_repository(folder):
        project = find_project(folder)
        if project.exists or project.root != folder.resolve() or not is_empty(Git(folder)):
            return open_factory(folder, warn)
    warn(f"Set up a repository with a factory in {folder}")
    return initialise(folder, warn)[0]


def spec(
    factory: Factory,
    idea: str,
    options: PlanningOptions,
    step: str | None = None,
    folder: Path | None = None,
) -> PipelineProgress:
    """Advance one document of a new project's spec: the one that `step` names, or the next."""
    return _one_step(_pipeline_folder(factory, "init", options), idea, step, folder, "factory spec")


def spec_status(factory: Factory) -> PipelineProgress:
    """Return the status of each document of the project's spec."""
    pipeline_folder = _pipeline_folder(factory, "init", PlanningOptions())
    return PipelineProgress(pipeline_folder.folder, pipeline_folder.statuses())


def spec_cards(factory: Factory, yes: bool) -> PipelineProgress:
    """Make cards from the spec's phases, which must be approved unless `yes` is set.

    A stale document only gets a note.
    """
    pipeline_folder = _pipeline_folder(factory, "init", PlanningOptions())
    phases = pipeline_folder.statuses()[-1]
    if phases.state == "absent":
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
    made = make_cards(pipeline_folder, "factory spec phases")
    stale = (f"{s.path} is stale. Update it: factory spec" for s in made.documents if s.changed)
    unguarded = () if factory.store.state.settings.checks else (NO_CHECKS,)
    return replace(made, notes=(*stale, *made.notes, *unguarded))


def principles(
    factory: Factory, notes: str, options: PlanningOptions, folder: Path | None = None
) -> PipelineProgress:
    """Turn `notes` into the project's principles document, or continue with that document."""
    return _one_step(
        _pipeline_folder(factory, "principles", options), notes, None, folder, "factory principles"
    )


def _one_step(
    pipeline_folder: PipelineFolder, words: str, step: str | None, folder: Path | None, command: str
) -> PipelineProgress:
    """Save the user's `words` as input, then apply their decision to one document or advance it.

    `words` may also name the step. `command` is the command to suggest in errors.
    """
    pipeline_folder.size()  # A bad size or step must not cost a turn.
    if words.strip().lower() in (document.name for document in pipeline_folder.pipeline.documents):
        step = words.strip()
        words = ""
    named = pipeline_folder.pipeline.document(step) if step else None
    first = pipeline_folder.pipeline.documents[0]
    if words.strip():
        has_changed = _save_input(pipeline_folder, first.inputs[0], words.strip(), folder)
        if has_changed and named is None:
            named = first
    if not (pipeline_folder.read(first.inputs[0]) or pipeline_folder.read(first.path)):
        raise FactoryError(
            f'There is nothing to start from. Give it in words, or as a file: {command} "…"'
        )
    document = named or current_document(pipeline_folder)
    decision = pipeline_folder.options.decision
    for earlier in pipeline_folder.pipeline.documents[
        : pipeline_folder.pipeline.documents.index(document)
    ]:
        if not pipeline_folder.read(earlier.path):
            raise FactoryError(f"{document.path} needs {earlier.path} first. Next: {command}")
    answer = apply_decision(pipeline_folder, document, decision) if decision else None
    waiting = None
    if decision is None or decision.kind == "change":
        waiting = advance_document(pipeline_folder, document)
    return PipelineProgress(pipeline_folder.folder, pipeline_folder.statuses(), waiting, answer)


def _pipeline_folder(factory: Factory, name: str, options: PlanningOptions) -> PipelineFolder:
    """Return the folder of the pipeline called `name`."""
    pipeline = load_pipeline(name)
    return PipelineFolder(factory, pipeline, pipeline.folder, options)


def _save_input(
    pipeline_folder: PipelineFolder, name: str, typed: str, folder: Path | None
) -> bool:
    """Save the user's words in the input file `name`, and tell whether that changed it.

    If `typed` names a file, its text replaces the input. A sentence is added to it.
    """
    text, file = read_text_or_file(typed, folder)
    before = pipeline_folder.read(name)
    if file:
        pipeline_folder.write(name, text)
    elif text not in before:
        pipeline_folder.write(name, f"{before}\n\n{text}")
    return pipeline_folder.read(name) != before
