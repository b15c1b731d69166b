"""Prunes what finished cards left behind. Unlanded work and what a projection needs stay."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.actions.opening import opened_folder
from bandit_py.actions.rewinding import ended_errands
from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.state import State
from bandit_py.daemon.landings import ROUNDS_REFS
from bandit_py.store.locks import daemon_runs
from bandit_py.store.refined import all_edits
from bandit_py.system import caches, commits
from bandit_py.system.disk import remove
from bandit_py.system.git import Git, GitError
from bandit_py.system.pool import LEASE_FILE, workspaces_folder
from bandit_py.system.workspace import Workspace

DAY_SECONDS = 24 * 3600


@dataclass
class Litter:
    transcripts: list[Path] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)


def clean(factory: Factory, days: float, dry_run: bool) -> Litter:
    project, cutoff = factory.project, time.time() - days * DAY_SECONDS
    with factory.session() as state:
        old, blobs = _old_blobs(state, ended_errands(factory.store.log), cutoff)
        for change in (c for edit in all_edits(project).values() for c in edit.changes):
            blobs -= {change.before.blob, change.after.blob}
        paths = map(factory.store.blobs.path, blobs)
        litter = Litter([path for path in paths if path.exists()], _old_refs(factory.git, old))
        litter.folders += _untouched_copies(factory, old.keys() | state.cancelled_ids)
        if not daemon_runs(project):
            idle = workspaces_folder(project.root).glob("*")
            litter.folders += [folder for folder in idle if not (folder / LEASE_FILE).exists()]
            litter.folders += project.vault.glob("*checks")
            litter.folders += filter(Path.exists, [caches.project_folder(project.root)])
        if not dry_run:
            factory.store.require_leave()
            for path in litter.transcripts:
                remove(path)
                remove(project.vault / path.relative_to(project.home))
            deletions = "".join(f"delete {ref}\n" for ref in litter.refs)
            factory.git.run("update-ref", "--stdin", stdin=deletions.encode())
            for folder in litter.folders:
                remove(folder)
    return litter


def _old_blobs(
    state: State, errands: Iterable[e.ErrandEnded], cutoff: float
) -> tuple[dict[int, Card], set[str]]:
    """Equal text is one blob, so it goes only if nothing else needs it."""
    old, bulky, needed = {}, set[str | None](), set[str | None](state.files.values())
    for card in state.all_cards():
        is_old = card.column == "done" and card.last.time <= cutoff
        (bulky if is_old else needed).update(_bulk(card))
        files = (*card.spec.given, *card.spec.holdout_files)
        needed.update(card.spec.holdouts, (file.blob for file in files))
        needed.update(blob for test in card.exam or () for blob in (test.blob, test.command))
        needed.update(blob for turn in card.turns for blob in (turn.artifacts or {}).values())
        needed.update(turn.reply for turn in card.turns)
        needed.update(b for came in card.history(e.CardMigrated) for b in came.files.values())
        needed.update(event.reply for event in card.history(e.MessageAnswered))
        needed.update(event.dropped for event in card.history(e.CardCreated))
        needed.update(event.settings for event in card.history(e.GateFinished))
        if is_old:
            old[card.id] = card
    for errand in errands:
        if turn := errand.turn:
            (bulky if errand.time <= cutoff else needed).update((turn.prompt, turn.transcript))
            needed.update((errand.asked, turn.reply, *(turn.artifacts or {}).values()))
    return old, set(filter(None, bulky - needed))


def _bulk(card: Card) -> Iterator[str | None]:
    for turn in card.turns:
        yield from (turn.prompt, turn.transcript)
    for event in card.history(e.GateFinished):
        yield from (run.output for run in event.result.runs)


def _old_refs(git: Git, old: dict[int, Card]) -> list[str]:
    rounds = git.run("for-each-ref", "--format=%(refname)", ROUNDS_REFS).split()
    refs = [ref for ref in rounds if int(ref.rpartition("/")[2].partition("-")[0]) in old]
    unused = git.run("for-each-ref", "--format=%(if)%(worktreepath)%(then)%(else)%(refname)%(end)")
    present = set(unused.split())
    for card in old.values():
        ref = f"refs/heads/{card.branch}"
        if ref in present and git.is_ancestor(ref, f"refs/heads/{card.spec.onto}"):
            refs.append(ref)
    return refs


def _untouched_copies(factory: Factory, cards: set[int]) -> Iterator[Path]:
    """People work in these folders, so what cannot be read as a plain copy stays."""
    for folder in opened_folder(factory.project.root).glob("*-*"):
        number, _, commit = folder.name.partition("-")
        if number.isdecimal() and int(number) in cards and factory.git.resolve(commit):
            with suppress(GitError):
                tree = Workspace(factory.git, folder).read_tree()
                if [tree] == commits.trees(factory.git, commit):
                    yield folder
