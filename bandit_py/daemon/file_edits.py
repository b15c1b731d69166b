"""Turns what people did to the project's files into events."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.checks_in_criteria import adopt_checks
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.serf import Serf, require_worker
from bandit_py.core.errors import FactoryError, require_known
from bandit_py.core.schedule.prerequisites import after_scaffold, require_no_cycle
from bandit_py.daemon.shared_files import record_shared_files
from bandit_py.steps.branch.names import free_branch, leave_shared_branch
from bandit_py.store import backup_links
from bandit_py.store.blobs import digest
from bandit_py.store.board_edits import (
    MAX_CARD_BYTES,
    Dropped,
    Edited,
    Misplaced,
    Moved,
    find_edits,
)
from bandit_py.store.files import decode, read_file, require_settled
from bandit_py.store.other_boards import branches_of_other_boards
from bandit_py.store.projections.board import CARD_FILE, folder_names, read_stamp, write_stamp
from bandit_py.store.store import Store, Transaction
from bandit_py.system.git.repository import Git


def record_file_edits(transaction: Transaction, git: Git, also: Collection[int] = ()) -> None:
    """Append an event for each card file, folder or config that a person has changed.

    `also` names cards to look at even if they are closed. A file that cannot be read is left as it
    is, with a warning, but a broken config raises.
    """
    store = transaction.store
    edits = []
    with _errors_as_warnings(store):
        edits = list(find_edits(store.board, store.state, also))
    for edit in edits:
        with _errors_as_warnings(store):
            match edit:
                case Dropped():
                    _record_new_file(transaction, git, edit.path)
                case Edited():
                    _record_edit(transaction, git, edit.card, edit.folder)
                case Moved():
                    _record_move(transaction, edit.card, edit.column)
                case Misplaced():
                    store.warn(f"{store.project.relative_name(edit.path)} is not read: {edit.why}.")
                case _:
                    store.projections.behind.add(edit.card.id)
    for number in also:
        card = store.state.cards[number]
        # A command is about to read its branch.
        if card.attempt.work and card.id in store.state.open_ids and not card.step:
            transaction.append(*leave_shared_branch(store.project, git, card))
    with suppress(FileNotFoundError):  # `git clean` is at work, and the next look repairs it.
        backup_links.protect_profiles(store.project)
        record_shared_files(transaction, git)


def create_card(
    transaction: Transaction,
    git: Git,
    spec: Spec,
    dropped: str | None = None,
    along: Sequence[e.Event] = (),
) -> Card:
    """Validate the spec, append a new card with a free branch name, and return the card.

    `dropped` is the blob of the file that the card came from, if any. The events `along` are
    appended in the same write.
    """
    store = transaction.store
    branches = git.branches()
    require_target(spec, branches, "The card")
    number = store.state.card_count + 1
    require_no_cycle(store.state, number, spec)
    _require_serf_and_lever(store, spec)
    _require_author(store, git, spec)
    spec = after_scaffold(store.state, spec)
    branch = free_branch(number, {*branches, *branches_of_other_boards(store.project).named})
    created = e.CardCreated(card=number, spec=spec, branch=branch, dropped=dropped)
    transaction.append(created, *along)
    return store.state.cards[number]


def checked_out_branch(git: Git) -> str:
    """Return the current branch, as a card's default target. Raise if HEAD is detached."""
    if branch := git.current_branch():
        return branch
    raise FactoryError(
        "HEAD is detached, so the card has no branch to land on. "
        "Switch to a branch, or name one with --onto."
    )


def require_target(spec: Spec, branches: list[str], source: str) -> None:
    """Raise unless the card's target is one of `branches`. `source` names the card in the error."""
    if spec.to:
        return  # The branch is the child's.
    if not branches:
        raise FactoryError(
            "The repository has no commit yet, and a card needs one to start from. "
            'Make one first: git commit --allow-empty -m "Start"'
        )
    if spec.onto not in branches:
        raise FactoryError(
            f"{source}: there is no branch '{spec.onto}' to land on. See `git branch`."
        )


def _require_serf_and_lever(store: Store, spec: Spec) -> None:
    """Raise if the spec names a serf that cannot work on cards, or an unknown lever."""
    if spec.serf:
        require_worker(spec.serf, store.state.crew)
    if spec.lever:
        require_known(
            spec.lever, store.state.ledger.levers, "lever", "See: factory lever add --help"
        )


def _require_author(store: Store, git: Git, spec: Spec) -> None:
    """Raise if a document card's serf has no mission, or git ignores one of its outputs."""
    if not spec.outputs:
        return
    name = spec.serf or "actor"
    if not store.state.crew.get(name, Serf()).mission:
        raise FactoryError(f"The {name} needs a mission to write a document. See its serf.md.")
    if ignored := git.ask("check-ignore", "--", *(f"./{path}" for path in spec.outputs)):
        raise FactoryError(f"Git ignores {ignored}, so it would not be kept. Name another output.")


def _record_new_file(transaction: Transaction, git: Git, path: Path) -> None:
    """Create a card from a file or folder that a person put on the board.

    The file is then deleted, or the folder becomes the card's.
    """
    from bandit_py.core.cards.card_file import read_card

    store = transaction.store
    file = path / CARD_FILE if path.is_dir() else path
    require_settled(file)
    written = read_file(file, MAX_CARD_BYTES) or b""
    source = store.project.relative_name(file)
    content = store.blobs.without_keys(written)
    # A crash may have come between the event and the removal of the file.
    card = next((c for c in store.state.open_cards() if _came_from(c, content, file)), None)
    if card is None:
        fields = read_card(decode(written, source), source, store.warn)
        spec = Spec.read({**fields, "onto": fields.get("onto") or checked_out_branch(git)}, source)
        require_target(spec, git.branches(), source)
        card = create_card(
            transaction, git, adopt_checks(spec, spec.accept), store.blobs.put(content)
        )
    if path.is_dir() and not store.board.find(card):
        write_stamp(path, card.id, "backlog", digest(written))
        path.rename(path.with_name(folder_names(card)[0]))
    elif read_file(file) == written:  # A later save is not read yet.
        file.unlink()


def _came_from(card: Card, content: bytes, file: Path) -> bool:
    """Tell whether the card was created from this very file."""
    created = card.history(e.CardCreated)[0]
    return created.dropped == digest(content) and file.stat().st_ctime < created.time


def _record_edit(transaction: Transaction, git: Git, card: Card, folder: Path) -> None:
    """Append a person's edit of the card's card.md, if it is valid and changes the spec."""
    from bandit_py.core.cards.card_file import read_edit

    store = transaction.store
    if card.is_landing:
        return  # Too late to stop it, and recovery needs its stack. A later look takes the edit.
    require_settled(folder / CARD_FILE)
    content = read_file(folder / CARD_FILE, MAX_CARD_BYTES) or b""
    source = store.project.relative_name(folder / CARD_FILE)
    changes = read_edit(decode(content, source), source, card.spec, store.warn)
    spec = card.spec.changed(source, **changes)
    spec = adopt_checks(spec, [text for text in spec.accept if text not in card.spec.accept])
    if spec.onto != card.spec.onto:
        require_target(spec, git.branches(), source)
    require_no_cycle(store.state, card.id, spec)
    _require_serf_and_lever(store, spec)
    _require_author(store, git, spec)
    if spec != card.spec:
        transaction.append(e.CardEdited(card=card.id, spec=spec))
    write_stamp(folder, card.id, read_stamp(folder)[1] or card.column, digest(content))
    store.projections.behind.add(card.id)


def _record_move(transaction: Transaction, card: Card, column: str) -> None:
    """Retry, hold or cancel a card whose folder a person moved to `column`, or put it back."""
    from bandit_py.core.cards.moves import hold_for_repair

    store = transaction.store
    if card.is_landing:
        store.warn(f"Card {card.id} is landing at this moment, so its folder was put back.")
    elif column == "backlog" or (column == "in-progress" and not card.is_active):
        transaction.append(e.CardRetried(card=card.id))
    elif column == "review" and card.is_active:
        transaction.append(
            hold_for_repair(card, "A person moved it to review.", code="moved_by_person")
        )
    elif column == "cancelled" and card.column != "done":
        transaction.append(e.CardCancelled(card=card.id))
    else:
        hint = f" To accept its work: factory approve {card.id}" if column == "done" else ""
        store.warn(
            f"Card {card.id} was put back in {card.column}/: "
            f"only the factory moves it from there to {column}/.{hint}"
        )
    if folder := store.board.find(card):
        write_stamp(folder, card.id, column, read_stamp(folder)[2])
    store.projections.behind.add(card.id)


@contextmanager
def _errors_as_warnings(store: Store) -> Iterator[None]:
    """Turn the errors of an unreadable or invalid file into warnings."""
    try:
        yield
    except FactoryError as error:
        store.warn(f"{error} The file is left as it is.")
    except PermissionError as error:
        store.warn(f"{error}. The file is left as it is.")
    except FileNotFoundError:
        pass  # The person is still moving things, and the next look will find them.
