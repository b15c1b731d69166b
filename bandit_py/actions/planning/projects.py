"""`factory spec` and `factory principles`, and what a new project needs before its first card."""

from dataclasses import replace
from pathlib import Path

from bandit_py.actions.factory import Factory, Warn, find_project, open_factory, require_leave_in
from bandit_py.actions.planning.desk import Desk
from bandit_py.actions.planning.features import make_cards, read_words
from bandit_py.actions.planning.flow import document_in_turn, settle, take_word
from bandit_py.actions.planning.person import Options, Progress
from bandit_py.actions.planning.surroundings import empty_commit
from bandit_py.actions.setup import initialise
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.system.git import Git, GitError

NOT_CODE = {".spec", ".git", ".bandit", ".DS_Store"}
NO_CHECKS = "The project has no checks of its own. Once it has tests, `factory init` finds them."


def open_or_found(folder: Path, warn: Warn) -> Factory:
    """In a folder that has no code yet, it first makes the repository and the factory."""
    try:
        return open_factory(folder, warn)
    except GitError:
        raise
    except FactoryError:
        if not _is_empty(folder):
            raise
    try:
        if find_project(folder).root.resolve() != folder.resolve():
            return open_factory(folder, warn)
    except FactoryError:
        if any((above / ".git").exists() for above in folder.parents):
            raise
        require_leave_in(folder, warn)
        Git(folder).run("init", "--quiet")
    warn(f"Set up a repository with a factory in {folder}")
    return initialise(folder, warn)[0]


def make_first_commit(factory: Factory) -> None:
    """A card needs a commit to start from. Files of the user's are theirs to commit."""
    git = factory.git
    if not git.resolve("HEAD") and _is_empty(git.root):
        factory.require_leave()
        git.run("update-ref", "HEAD", empty_commit(git), "")


def spec(
    factory: Factory,
    idea: str,
    options: Options,
    step: str | None = None,
    folder: Path | None = None,
) -> Progress:
    """One step: the one named, or the next."""
    return _one_step(_desk(factory, "init", options), idea, step, folder, "factory spec")


def spec_status(factory: Factory) -> Progress:
    desk = _desk(factory, "init", Options())
    return Progress(desk.folder, desk.standings())


def spec_cards(factory: Factory, yes: bool) -> Progress:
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
) -> Progress:
    return _one_step(
        _desk(factory, "principles", options), notes, None, folder, "factory principles"
    )


def _one_step(
    desk: Desk, words: str, step: str | None, folder: Path | None, command: str
) -> Progress:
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
    return Progress(desk.folder, desk.standings(), waiting, answer)


def _desk(factory: Factory, name: str, options: Options) -> Desk:
    return Desk(factory, pipeline := load_pipeline(name), pipeline.folder, options)


def _is_empty(folder: Path) -> bool:
    return all(path.name in NOT_CODE for path in folder.iterdir())
