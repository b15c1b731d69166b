"""Adds a card."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bandit_py.actions.everyday.hidden_checks import store_hidden_checks
from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.checks_in_criteria import adopt_checks
from bandit_py.core.cards.follow_ups import follow_up_fields, follow_up_without_card
from bandit_py.core.cards.spec import GivenFile, Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.events import FollowUpDecided
from bandit_py.core.shell import shell_commands
from bandit_py.daemon.file_edits import checked_out_branch, create_card
from bandit_py.store.files import read_file
from bandit_py.store.locks import daemon_runs

MAX_GIVEN_BYTES = 10_000_000
MAX_GIVEN_FILES = 200


class CardAttachments(NamedTuple):
    """The files and hidden checks that come with a new card, and are stored apart from it."""

    files: Sequence[Path] = ()
    holdouts: Sequence[str] = ()
    holdout_files: Sequence[str] = ()


class AddedCard(NamedTuple):
    """A new card, with what its author should be told about it."""

    card: Card
    adopted: tuple[str, ...]  # The checks that were read out of criteria.
    guarded: tuple[str, ...]  # The files that its checks run.
    warnings: tuple[str, ...]
    daemon_runs: bool
    land: str = "merge"  # The config's `land`.


def add_card(
    factory: Factory,
    fields: Mapping[str, object],
    extras: CardAttachments | None = None,
    follow_up: tuple[int, int] | None = None,
) -> AddedCard:
    """Validate `fields`, store the card's files and hidden checks, and create the card.

    `follow_up` is a card and the number of its follow-up, from which the new card is made.
    """
    extras = extras or CardAttachments()
    if follow_up:
        proposer, number = follow_up
        with factory.session(proposer) as state:
            fields = follow_up_fields(state.card(proposer), number, fields)
    if fields.get("to"):
        from bandit_py.actions.agents.family import target_in_child

        has_files = bool(extras.files or extras.holdout_files)
        fields = {**fields, "onto": target_in_child(factory, fields, has_files)}
    onto = fields.get("onto") or checked_out_branch(factory.git)
    typed = Spec.read({**fields, "onto": onto}, "The card")
    require_commands(typed.checks)
    require_commands(map(str.strip, extras.holdouts), "hidden check")
    spec = adopt_checks(typed, typed.accept)
    contents = _read_files(factory.project.root, extras.files)
    with factory.transaction() as transaction:
        state = transaction.state
        decisions = []
        if follow_up:  # Another tab or command may have taken it meanwhile.
            follow_up_without_card(state.card(proposer), number)
            new_card = state.card_count + 1
            decisions.append(FollowUpDecided(card=proposer, number=number, new_card=new_card))
        hidden = store_hidden_checks(
            factory, state.settings, spec, extras.holdouts, extras.holdout_files
        )
        files = [
            GivenFile(path=name, blob=factory.store.blobs.put(content), executable=executable)
            for name, (content, executable) in contents.items()
        ]
        whole = spec.changed("The card", given=files, **hidden)
        card = create_card(transaction, factory.git, whole, along=decisions)
        runs = daemon_runs(factory.project)
    adopted = tuple(check for check in spec.checks if check not in typed.checks)
    if card.spec.to:
        return AddedCard(card, adopted, (), (), runs)
    warnings = tuple(_uncommitted_file_warnings(factory, card.spec))
    if state.settings.land == "pr":
        from bandit_py.actions.everyday.pull_requests import unpushed_warnings

        warnings += tuple(unpushed_warnings(factory, spec.onto))
    guarded = _files_run_by_checks(factory, card.spec)
    return AddedCard(card, adopted, guarded, warnings, runs, state.settings.land)


def _files_run_by_checks(factory: Factory, spec: Spec) -> tuple[str, ...]:
    """Return the project's files that the card's checks run, which the gate will guard."""
    if not spec.checks:
        return ()
    from bandit_py.gate.commit_files import CommitFiles
    from bandit_py.gate.guard.scripts import CheckScripts

    tree = CommitFiles(factory.git, f"refs/heads/{spec.onto}")
    given = {file.path for file in spec.given}
    paths = CheckScripts(tree, spec.checks).paths
    return tuple(sorted(path for path in paths if path in given or tree.has(path)))


def _read_files(root: Path, paths: Sequence[Path]) -> dict[str, tuple[bytes, bool]]:
    """Return each file's content and whether it is executable, by its path from `root`.

    A folder stands for the files in it. Raise for a path outside the project.
    """
    contents = {}
    for path in paths:
        place = path.absolute().parent.resolve() / path.name
        if not place.exists():
            raise FactoryError(f"{path} does not exist. Give the path of a file in the project.")
        if not (place.is_file() or place.is_dir()):
            raise FactoryError(f"{path} is a pipe or a device. Give the path of a regular file.")
        inside = place.relative_to(root).parts if place.is_relative_to(root) else ("..",)
        if {"..", ".git", ".bandit"}.intersection(inside):
            raise FactoryError(f"{path} is not among the files of {root}. Move it there first.")
        files = sorted(place.rglob("*")) if place.is_dir() else [place]
        for file in files:
            if file.is_file() and {"__pycache__", ".DS_Store"}.isdisjoint(file.parts):
                content = read_file(file, MAX_GIVEN_BYTES) or b""
                contents[str(file.relative_to(root))] = content, os.access(file, os.X_OK)
            if len(contents) > MAX_GIVEN_FILES:
                raise FactoryError(f"{path} brings over {MAX_GIVEN_FILES} files. Commit them.")
    return contents


def _uncommitted_file_warnings(factory: Factory, spec: Spec) -> Iterator[str]:
    """Yield a warning for each file that a check names but that is not committed as it is.

    The gate sees commits only, so the check would miss it.
    """
    named = [
        word
        for word in _paths_named_in(spec.checks)
        if os.path.lexists(factory.project.root / word)
    ]
    if not named:
        return
    git = factory.git
    target = f"refs/heads/{spec.onto}"
    literal = ("--literal-pathspecs",)
    paths = git.fields(*literal, "ls-files", "-z", "--others", "--exclude-standard", "--", *named)
    paths += git.fields(
        *literal, "diff", "-z", "--name-only", "--diff-filter=d", target, "--", *named
    )
    given = {file.path for file in spec.given}
    for path in sorted(p for p in set(paths) - given if "__pycache__" not in p)[:10]:
        yield (
            f"A check names {path}, which is not committed on {spec.onto} as you have it, so the "
            f"gate will not see it. Commit it, or add the card with --with {shlex.quote(path)}"
        )


def _paths_named_in(commands: Sequence[str]) -> set[str]:
    """Return each word of the shell commands, read as a path from the project's root."""
    named = (
        (call, word)
        for command in commands
        for call in shell_commands(command)
        for word in call.words
    )
    paths = (call.path(word.partition("::")[0].rpartition("=")[2]) for call, word in named)
    return set(filter(None, paths))
