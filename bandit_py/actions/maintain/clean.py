"""Prunes what finished cards left behind. Unlanded work and what a projection needs stay."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.open_card import opened_folder
from bandit_py.actions.inspect.past_state import ended_errands
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.waiting_reasons import closing_of
from bandit_py.core.state import State
from bandit_py.steps.branch.card_branch import ROUNDS_REFS
from bandit_py.steps.branch.names import own_commits
from bandit_py.store.backup_links import backup_path
from bandit_py.store.locks import daemon_runs
from bandit_py.store.projections.refiner import all_edits
from bandit_py.store.pruning import prune
from bandit_py.system.disk import remove
from bandit_py.system.git import commits
from bandit_py.system.git.repository import FACTORY_IDENTITY, Git, GitError
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace.pool import workspaces_folder
from bandit_py.system.workspace.pruning import LEASE_FILE
from bandit_py.system.workspace.workspace import Workspace

DAY_SECONDS = 24 * 3600


@dataclass
class Leftovers:
    """What `factory clean` removed, or would remove in a dry run."""

    has_daemon: bool  # Its workspaces and package caches stay.
    transcripts: list[Path] = field(default_factory=list)
    refs: dict[str, str] = field(default_factory=dict)  # Each with its commit.
    folders: list[Path] = field(default_factory=list)


def clean(factory: Factory, days: float, dry_run: bool) -> Leftovers:
    """Remove the transcripts and refs of cards done over `days` ago, and idle workspaces.

    It adds nothing to the log, so it works on a full disk.
    """
    project = factory.project
    cutoff = time.time() - days * DAY_SECONDS
    if not dry_run:
        factory.require_human()
    with factory.store.locked() as state:
        old, blobs = _find_old_cards_and_blobs(state, ended_errands(factory.store.log), cutoff)
        for edit in all_edits(project).values():
            for change in edit.changes:
                blobs -= {change.before.blob, change.after.blob}
        has_daemon = daemon_runs(project)
        idle = [] if has_daemon else _idle_folders(project.root)
        if not dry_run:
            idle = list(map(_set_aside, idle))
    paths = map(factory.store.blobs.path, blobs)
    leftovers = Leftovers(has_daemon, [path for path in paths if path.exists()])
    leftovers.folders = [*idle, *project.private_dir.glob("*checks")]
    if not dry_run:
        # These go first, since git needs some free space for the rest.
        backups = (backup_path(project, path) for path in leftovers.transcripts)
        for path in (*leftovers.folders, *leftovers.transcripts, *backups):
            with suppress(FileNotFoundError):
                remove(path)
        prune(project, state)
    copies = list(_untouched_copies(factory, old.keys() | state.cancelled_ids))
    leftovers.folders += copies
    leftovers.refs = _old_refs(factory.git, old)
    if not dry_run:
        for folder in copies:
            remove(folder)
        # Naming the old value spares a ref that has moved since.
        deletions = "".join(f"delete {ref} {commit}\n" for ref, commit in leftovers.refs.items())
        factory.git.run("update-ref", "--stdin", stdin=deletions.encode())
    return leftovers


def _idle_folders(root: Path) -> list[Path]:
    """Return the workspaces that hold no edits, and the package caches."""
    workspaces = workspaces_folder(root).glob("*")
    packages = package_caches.project_folder(root)
    idle = [folder for folder in workspaces if not (folder / LEASE_FILE).exists()]
    return [*idle, *packages.parent.glob(f"{packages.name}*")]


def _set_aside(folder: Path) -> Path:
    """Rename the folder, so that a daemon that starts during its slow removal does not use it."""
    try:
        return folder.rename(folder.with_name(f"{folder.name}.removed{os.getpid()}"))
    except OSError:  # A full disk may have no room for the new name.
        return folder


def _find_old_cards_and_blobs(
    state: State, errands: Iterable[e.ErrandEnded], cutoff: float
) -> tuple[dict[int, Card], set[str]]:
    """Return the cards done before `cutoff`, by number, and the blobs that can be deleted.

    Equal texts share one blob, so a blob is deleted only if nothing else needs it.
    """
    old = {}
    bulky: set[str | None] = set()
    needed: set[str | None] = set(state.files.values())
    for card in state.all_cards():
        needed.update(_lasting_blobs(card))
        is_done = card.column == "done" or closing_of(card)
        if is_done and card.dialogue.last_event.time <= cutoff:
            old[card.id] = card
            bulky.update(_bulky_blobs(card))
        else:
            needed.update(_bulky_blobs(card))
    for errand in errands:
        turn = errand.turn
        if not turn:
            continue
        needed.update((errand.asked, turn.reply, *(turn.artifacts or {}).values()))
        if errand.time <= cutoff:
            bulky.update((turn.prompt, turn.transcript))
        else:
            needed.update((turn.prompt, turn.transcript))
    return old, set(filter(None, bulky - needed))


def _lasting_blobs(card: Card) -> Iterator[str | None]:
    """Yield the blobs of a card that are kept however old it is, such as its files and replies."""
    yield from card.spec.holdouts
    yield from (file.blob for file in (*card.spec.given, *card.spec.holdout_files))
    for test in card.attempt.exam or ():
        yield from (test.blob, test.command)
    for turn in card.turns:
        yield turn.reply
        yield from (turn.artifacts or {}).values()
    for migrated in card.history(e.CardMigrated):
        yield from migrated.files.values()
    yield from (event.reply for event in card.history(e.MessageAnswered))
    yield from (event.dropped for event in card.history(e.CardCreated))
    yield from (event.settings for event in card.history(e.GateFinished))


def _bulky_blobs(card: Card) -> Iterator[str | None]:
    """Yield the blobs of a card's prompts, transcripts, check output and compared tests."""
    for turn in card.turns:
        yield from (turn.prompt, turn.transcript)
    for event in card.history(e.GateFinished):
        yield from (run.output for run in event.result.runs)
    for compared in card.history(e.AttemptsCompared):
        yield from compared.test_diffs.values()


def _old_refs(git: Git, old: dict[int, Card]) -> dict[str, str]:
    """Return the old cards' refs that hold no work but what has landed, each with its commit."""
    unless_checked_out = "%(if)%(worktreepath)%(then)%(else)%(objectname) %(refname)%(end)"
    lines = git.run("for-each-ref", f"--format={unless_checked_out}", ROUNDS_REFS, "refs/heads")
    owners = {f"refs/heads/{card.branch}": card for card in old.values()}
    refs = {}
    for line in filter(None, lines.split("\n")):
        commit, _, ref = line.partition(" ")
        if rounds := re.fullmatch(rf"{ROUNDS_REFS}/(\d+)-\w+", ref):
            card = old.get(int(rounds[1]))
            if card and _has_only_landed_rounds(git, card, commit):
                refs[ref] = commit
        elif (card := owners.get(ref)) and _is_merged(git, card, commit):
            refs[ref] = commit
    return refs


def _is_merged(git: Git, card: Card, tip: str) -> bool:
    """Tell whether `tip` is the card's own commit, and is merged into the card's target.

    A person may have reused the name of a done card's branch.
    """
    is_own = card.delivery.stays or tip in own_commits(card)
    return is_own and git.is_ancestor(tip, f"refs/heads/{card.spec.onto}")


def _has_only_landed_rounds(git: Git, card: Card, head: str) -> bool:
    """Tell whether the card's steps made all history of `head`, and its result is on a ref."""
    if card.delivery.commit and not _is_on_a_ref(git, card.delivery.commit):
        return False
    history = git.run(
        "rev-list",
        "--no-merges",
        "--no-commit-header",
        "--format=%H %ae",
        head,
        "--not",
        "--branches",
    )
    authors = dict(line.split(" ", 1) for line in history.split("\n") if line)
    others = authors.keys() - own_commits(card)
    # The factory signs its helper commits itself. With no round of ours, they are another board's.
    are_helpers = all(authors[commit] == FACTORY_IDENTITY["GIT_AUTHOR_EMAIL"] for commit in others)
    return not others or (are_helpers and len(others) < len(authors))


def _is_on_a_ref(git: Git, commit: str) -> bool:
    """Tell whether any branch, tag or other ref contains the commit."""
    return bool(git.ask("for-each-ref", "--count=1", f"--contains={commit}"))


def _untouched_copies(factory: Factory, cards: set[int]) -> Iterator[Path]:
    """Yield the folders of `factory open` that are plain copies of a commit which git keeps."""
    git = factory.git
    for folder in opened_folder(factory.project.root).glob("*-*"):
        number, _, commit = folder.name.partition("-")
        if number.isdecimal() and int(number) in cards and _is_on_a_ref(git, commit):
            workspace = Workspace(git, folder)
            # It borrows the project's objects, so any of its own are a person's commit or stash.
            objects = workspace.path / ".git/objects"
            if any(objects.glob("??/*")) or any(objects.glob("pack/*.pack")):
                continue
            with suppress(GitError, OSError):
                is_unedited = [workspace.read_tree()] == commits.trees(git, commit)
                if is_unedited and not workspace.left_out():
                    yield folder
