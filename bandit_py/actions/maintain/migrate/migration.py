"""Reads the folders of wisbech/serf and wisbech/bandit into the log."""

import json
from dataclasses import dataclass
from pathlib import Path

import psutil

from bandit_py.actions.agent_detection import READ_ONLY_REFUSAL, has_agent_role
from bandit_py.actions.everyday.init import configure, exclude, initialise, written_config
from bandit_py.actions.factory import Factory, Warn, factory_at, repository_of
from bandit_py.actions.maintain.migrate.cards import OldCard, read_cards, read_history
from bandit_py.actions.maintain.migrate.gates import read_gates
from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.actions.maintain.migrate.serfs import read_serfs
from bandit_py.actions.maintain.migrate.settings import read_config, read_profiles
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.state import State
from bandit_py.daemon.file_edits import checked_out_branch
from bandit_py.steps.branch.names import free_branch
from bandit_py.store import legacy_folders
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import read_file, write_file
from bandit_py.store.log import FIRST_FILE
from bandit_py.store.paths import ProjectPaths
from bandit_py.system.git.repository import Git

LOCK_FILES = ("run.lock", "tmp/main.pid")
MAX_TIMELINE = 200  # Lines in a card's event. Its folder has them all.


@dataclass(frozen=True)
class Migration:
    """The result of a migration: the folders that were read, and what they held."""

    sources: list[Path]
    found: ImportedData
    cards: list[OldCard]  # Those that are new.


def migrate(folder: Path, warn: Warn, dry_run: bool) -> Migration:
    """Import the earlier tools' cards, serfs and settings into the project in `folder`.

    It is safe to repeat, after a crash too: the cards go into the log last, and all at once.
    """
    project = repository_of(folder)
    root = project.root
    git = Git(root)
    sources = legacy_folders.sources(root)
    if not sources:
        raise FactoryError(f"{root} has no .serf/ and no earlier .bandit/, so nothing to migrate.")
    onto = checked_out_branch(git)
    found, cards = _read(sources, onto)
    if dry_run:
        if not (project.events / FIRST_FILE).exists():
            return Migration(sources, found, cards)
        factory = factory_at(project, warn)
    else:
        if has_agent_role():
            raise RefusedError(READ_ONLY_REFUSAL)
        if sources[0] == project.home:
            sources[0] = _move_old_folder_aside(project, git)
        _start_log(project)
        factory, _ = initialise(root, warn)
    factory.store.secrets.learn(found.secrets)
    with factory.session() as state:
        known = _imported_numbers(state)
        is_first = not state.has_migrated
    cards = [card for card in cards if card.origin not in known]
    if not is_first:
        found.files = {}
        found.config = {}
    if not dry_run:
        _write_files(factory, found)
        _append_cards(factory, found, cards)
    return Migration(sources, found, cards)


def _move_old_folder_aside(project: ProjectPaths, git: Git) -> Path:
    """Rename the earlier tool's .bandit/ to make room for ours, and return its new path."""
    kept = project.root / legacy_folders.KEPT_FOLDER
    if kept.exists():
        raise RefusedError(f"{project.home} is to move to {kept}, which exists. Move that away.")
    exclude(git, f"/{legacy_folders.KEPT_FOLDER}/")
    return project.home.rename(kept)


def _start_log(project: ProjectPaths) -> None:
    """Create an empty log unless there is a log or its backup. That marks the folder as ours."""
    project.events.mkdir(parents=True, exist_ok=True)
    if not any((*project.events.glob("*.jsonl"), *project.private_dir.glob("events/*.jsonl"))):
        (project.events / FIRST_FILE).touch()


def _require_stopped(source: Path) -> None:
    """Raise RefusedError if a lock file in `source` names a process that still runs."""
    for name in LOCK_FILES:
        pid = (read_file(source / name) or b"").strip()
        if pid.isdigit() and 1 < int(pid) < 2**22 and psutil.pid_exists(int(pid)):
            raise RefusedError(
                f"{source / name} says that the earlier tool still runs (pid {int(pid)}). "
                "Stop it, or delete that file if it does not."
            )


def _read(sources: list[Path], onto: str) -> tuple[ImportedData, list[OldCard]]:
    """Read the earlier tools' folders. Return their other data, and their cards, oldest first."""
    found = ImportedData(sources[0])
    read_gates(sources[0], found)  # First, since its gates win over those in config.json.
    cards: dict[str, OldCard] = {}
    for source in sources:
        found.source = source
        _require_stopped(source)
        for read in (read_profiles, read_config, read_serfs, read_history):
            read(source, found)
        for card in read_cards(source, onto, found):
            later = cards.setdefault(card.origin, card)
            later.files = card.files | later.files
            if not later.blockers:
                later.blockers = card.blockers
    return found, sorted(cards.values(), key=lambda card: (card.created, card.origin))


def _imported_numbers(state: State) -> dict[str, int]:
    """Return the number of each card that was imported already, by its old id."""
    if not state.has_migrated:
        return {}
    numbers = {}
    for number in range(1, state.card_count + 1):
        for event in state.cards[number].history(e.CardMigrated):
            numbers[event.origin] = number
    return numbers


def _write_files(factory: Factory, found: ImportedData) -> None:
    """Write the imported files and settings, except where the project already has its own."""
    factory.store.require_human()
    for name, text in found.files.items():
        content = factory.store.secrets.redact(text).encode()
        path = factory.project.home / name
        if read_file(path) in (None, b""):
            write_file(path, content)
        elif read_file(path) != content:
            found.leave(name, "this factory has its own")
    written = written_config(factory)
    for key in [key for key in found.config if key in written]:
        if (value := found.config.pop(key)) != written[key]:
            shown = factory.store.secrets.redact(json.dumps(value))
            found.leave(f"{key} {shown}", "config.json has its own")
    configure(factory, **found.config)


def _append_cards(factory: Factory, found: ImportedData, cards: list[OldCard]) -> None:
    """Append the events that import the cards, skipping those that are in the log already."""
    blobs = factory.store.blobs
    branches = factory.git.branches()
    with factory.transaction() as transaction:
        state = transaction.state
        numbers = _imported_numbers(state)
        cards = [card for card in cards if card.origin not in numbers]
        first = state.card_count + 1
        if cards and _is_half_made(state, cards[0]):
            first = state.card_count
        numbers |= {card.origin: number for number, card in enumerate(cards, first)}
        events: list[e.Event] = []
        for card, after in zip(cards, _prerequisites(cards, numbers, found), strict=True):
            number = numbers[card.origin]
            spec = card.spec.changed(card.origin, after=after)
            if number > state.card_count:
                branch = free_branch(number, branches)
                events.append(e.CardCreated(card=number, spec=spec, branch=branch))
            events.append(_migrated_event(number, card, found.history.get(card.origin, []), blobs))
        if events or not state.has_migrated:
            other_history = []
            for origin, history in found.history.items():
                if origin not in numbers:
                    other_history += history
            history_blob = blobs.put(blobs.without_keys(_json_lines(other_history)))
            transaction.append(e.ProjectMigrated(history=history_blob), *events)


def _migrated_event(
    number: int, card: OldCard, history: list[dict[str, object]], blobs: Blobs
) -> e.CardMigrated:
    """Store an old card's files and history as blobs, and return the event that imports it."""
    files = dict(card.files)
    if history:
        files["history.jsonl"] = _json_lines(history)
    return e.CardMigrated(
        card=number,
        origin=card.origin,
        column=card.column,
        files={name: blobs.put(blobs.without_keys(content)) for name, content in files.items()},
        timeline=tuple(f"{old['ts']} {old['type']}"[:200] for old in history[-MAX_TIMELINE:]),
    )


def _is_half_made(state: State, card: OldCard) -> bool:
    """Tell whether the log ends with this card created but not yet marked as imported.

    A power cut can end the log between a card's two events.
    """
    if not (state.has_migrated and state.card_count):
        return False
    last = state.cards[state.card_count]
    return len(last.events) == 1 and last.spec.title == card.spec.title


def _prerequisites(
    cards: list[OldCard], numbers: dict[str, int], found: ImportedData
) -> list[list[int]]:
    """Return, for each card, the numbers of the cards that it must wait for.

    A blocker that is unknown, or would close a cycle, is reported in `found` and left out.
    """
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


def _json_lines(events: list[dict[str, object]]) -> bytes:
    """Return the events as JSON Lines."""
    return "".join(json.dumps(event) + "\n" for event in events).encode()
