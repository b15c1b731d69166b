"""Reads the folders of wisbech/serf and wisbech/bandit into the log."""

import json
from dataclasses import dataclass
from pathlib import Path

import psutil

from bandit_py.actions.agent_detection import LOOK_ONLY, has_role
from bandit_py.actions.everyday.init import configure, exclude, initialise, written_config
from bandit_py.actions.factory import Factory, Warn, factory_at, repository_of
from bandit_py.actions.maintain.migrate.cards import OldCard, read_cards, read_history
from bandit_py.actions.maintain.migrate.crew import read_config, read_profiles, read_serfs
from bandit_py.actions.maintain.migrate.findings import Findings
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.state import State
from bandit_py.daemon.file_edits import checked_out_branch
from bandit_py.steps.branch.names import free_branch
from bandit_py.store import legacy_folders
from bandit_py.store.files import read_file, write_file
from bandit_py.store.log import FIRST_FILE
from bandit_py.system.git.repository import Git

LOCK_FILES = ("run.lock", "tmp/main.pid")
MAX_TIMELINE = 200  # Lines in a card's event. Its folder has them all.


@dataclass(frozen=True)
class Migration:
    sources: list[Path]
    found: Findings
    cards: list[OldCard]  # Those that are new.


def migrate(folder: Path, warn: Warn, dry_run: bool) -> Migration:
    """Safe to repeat, after a crash too: the cards go into the log last, and at once."""
    project = repository_of(folder)
    root, git = project.root, Git(project.root)
    if not (sources := legacy_folders.sources(root)):
        raise FactoryError(f"{root} has no .serf/ and no earlier .bandit/, so nothing to migrate.")
    onto = checked_out_branch(git)
    found, cards = _read(sources, onto)
    if not dry_run and has_role():
        raise RefusedError(LOOK_ONLY)
    if not dry_run and sources[0] == project.home:
        if (kept := root / legacy_folders.KEPT_FOLDER).exists():
            raise RefusedError(
                f"{project.home} is to move to {kept}, which exists. Move that away."
            )
        exclude(git, f"/{legacy_folders.KEPT_FOLDER}/")
        sources[0] = project.home.rename(kept)
    if not dry_run:
        project.events.mkdir(parents=True, exist_ok=True)
        if not any((*project.events.glob("*.jsonl"), *project.vault.glob("events/*.jsonl"))):
            (project.events / FIRST_FILE).touch()  # From here on the folder is ours.
    elif not (project.events / FIRST_FILE).exists():
        return Migration(sources, found, cards)
    factory = factory_at(project, warn) if dry_run else initialise(root, warn)[0]
    factory.store.secrets.learn(found.secrets)
    with factory.session() as state:
        known, is_first = _origins(state), not state.has_migrated
    cards = [card for card in cards if card.origin not in known]
    if not is_first:
        found.files, found.config = {}, {}
    if not dry_run:
        _write_files(factory, found)
        _record(factory, found, cards)
    return Migration(sources, found, cards)


def _read(sources: list[Path], onto: str) -> tuple[Findings, list[OldCard]]:
    found, cards = Findings(sources[0]), dict[str, OldCard]()
    for source in sources:
        found.source = source
        for name in LOCK_FILES:
            pid = (read_file(source / name) or b"").strip()
            if pid.isdigit() and 1 < int(pid) < 2**22 and psutil.pid_exists(int(pid)):
                raise RefusedError(
                    f"{source / name} says that the earlier tool still runs (pid {int(pid)}). "
                    "Stop it, or delete that file if it does not."
                )
        for read in (read_profiles, read_config, read_serfs, read_history):
            read(source, found)
        for card in read_cards(source, onto, found):
            later = cards.setdefault(card.origin, card)
            later.files = card.files | later.files
            later.blockers = later.blockers or card.blockers
    return found, sorted(cards.values(), key=lambda card: (card.created, card.origin))


def _origins(state: State) -> dict[str, int]:
    numbers = range(1, state.card_count + 1) if state.has_migrated else ()
    return {came.origin: n for n in numbers for came in state.cards[n].history(e.CardMigrated)}


def _write_files(factory: Factory, found: Findings) -> None:
    factory.store.require_human()
    for name, text in found.files.items():
        content, path = factory.store.secrets.redact(text).encode(), factory.project.home / name
        if read_file(path) in (None, b""):
            write_file(path, content)
        elif read_file(path) != content:
            found.leave(name, "this factory has its own")
    written = written_config(factory)
    configure(factory, **{key: to for key, to in found.config.items() if key not in written})


def _record(factory: Factory, found: Findings, cards: list[OldCard]) -> None:
    blobs, branches = factory.store.blobs, factory.git.branches()
    with factory.session() as state:
        numbers = _origins(state)
        cards = [card for card in cards if card.origin not in numbers]
        first = state.card_count + (0 if cards and _is_half_made(state, cards[0]) else 1)
        numbers |= {card.origin: n for n, card in enumerate(cards, first)}
        events: list[e.Event] = []
        for card, after in zip(cards, _prerequisites(cards, numbers, found), strict=True):
            number, history = numbers[card.origin], found.history.get(card.origin, [])
            files = card.files | ({"history.jsonl": _lines(history)} if history else {})
            spec = card.spec.changed(card.origin, after=after)
            if number > state.card_count:
                branch = free_branch(number, branches)
                events.append(e.CardCreated(card=number, spec=spec, branch=branch))
            events.append(
                e.CardMigrated(
                    card=number,
                    origin=card.origin,
                    column=card.column,
                    files={name: blobs.put(blobs.without_keys(c)) for name, c in files.items()},
                    timeline=tuple(f"{x['ts']} {x['type']}"[:200] for x in history[-MAX_TIMELINE:]),
                )
            )
        if events or not state.has_migrated:
            rest = [
                x for origin, own in found.history.items() if origin not in numbers for x in own
            ]
            history_blob = blobs.put(blobs.without_keys(_lines(rest)))
            factory.store.append(e.ProjectMigrated(history=history_blob), *events)


def _is_half_made(state: State, card: OldCard) -> bool:
    """A power cut can end the log between a card's two events."""
    last = state.cards[state.card_count] if state.has_migrated and state.card_count else None
    return bool(last and len(last.events) == 1 and last.spec.title == card.spec.title)


def _prerequisites(
    cards: list[OldCard], numbers: dict[str, int], found: Findings
) -> list[list[int]]:
    after: dict[int, list[int]] = {numbers[card.origin]: [] for card in cards}
    for card in cards:
        for blocker in card.blockers:
            reached = [numbers[blocker]] if blocker in numbers else []
            for number in reached:
                reached += [n for n in after.get(number, ()) if n not in reached]
            if reached and numbers[card.origin] not in reached:
                after[numbers[card.origin]].append(reached[0])
            else:
                why = "it would close a cycle" if reached else "there is no such card"
                found.leave(f"{card.origin}: blocked by {blocker}", why)
    return list(after.values())


def _lines(events: list[dict[str, object]]) -> bytes:
    return "".join(json.dumps(event) + "\n" for event in events).encode()
