"""A person talks to a role. What they say steers the card, or stands as guidance."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import overview
from bandit_py.actions.inspect.live_turn import current_diff
from bandit_py.actions.steer.edit import unless_landing
from bandit_py.core import events as e
from bandit_py.core.cards.card import step_reads_message
from bandit_py.core.cards.unread_messages import MessageStatus, message_status
from bandit_py.core.config.settings import Seat
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.errors import FactoryError, RefusedError, require_known, suggest
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line, storable
from bandit_py.daemon.errands import Errand, run_errand
from bandit_py.gate.leaks.scanner import without_secrets
from bandit_py.harness.protocol import Said, Typed, Update
from bandit_py.store.locks import daemon_runs
from bandit_py.system.process.runner import CancelToken, new_cancel_token

MAX_MESSAGE_CHARACTERS = 20_000
MAX_GUIDANCE = 50  # For one role.
MAX_EXCHANGES = 10  # That a role remembers of one chat.
MAX_DIFF_CHARACTERS = 40_000
MAX_BOARD_CARDS = 60
DELIVERY_SECONDS = 1.5
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class DeliveryNotice:
    """What became of a person's message."""

    status: MessageStatus | None  # None if it is guidance, or the card is finished.
    text: str  # For the person to read.
    is_with_turn: bool = False  # A running turn has the message, so no other need answer.


def card_in_question(factory: Factory, role: str, number: int | None) -> int | None:
    """Return the card that a chat is about: `number`, or the only one in progress, or None.

    Raise if the role or the card is unknown.
    """
    with factory.session(*filter(None, [number])) as state:
        require_known(role, state.crew, "role")
        if number is not None:
            return state.card(number).id
        in_progress = [card.id for card in state.open_cards() if card.column == "in-progress"]
        return in_progress[0] if len(in_progress) == 1 else None


def send(
    factory: Factory, role: str, text: str, number: int | None, now: bool = False
) -> DeliveryNotice:
    """Record a message to `role` about card `number`, or with no card as guidance for all.

    With `now`, the card's running turn is interrupted so that the message is read at once.
    """
    text = checked_message(text)
    if number is None:
        return _add_guidance(factory, role, text, now)
    with factory.transaction(number) as transaction:
        card = unless_landing(transaction.state.card(number))
        turn = card.step if card.step and card.step.role and daemon_runs(factory.project) else None
        transaction.append(e.MessageSent(card=number, role=role, text=text, now=now))
        message = card.history(e.MessageSent)[-1]
    is_for_turn = turn is not None and step_reads_message(turn, message)
    if card.column in ("done", "cancelled"):
        fate = "has landed" if card.column == "done" else "was cancelled"
        return DeliveryNotice(
            None, f"Recorded. Card {number} {fate}; to reopen it: factory retry {number}"
        )
    if turn and now:
        notice = f"Queued for the {role}. The {turn.role}'s turn starts again; its edits are kept."
        return DeliveryNotice("queued", notice, is_for_turn)
    status = _await_delivery(factory, message) if is_for_turn else "queued"
    if status != "queued":
        return DeliveryNotice(
            status, f"Delivered to the {role}'s running turn on card {number}.", True
        )
    hint = ""
    if is_for_turn:
        hint += " To interrupt its running turn, use --now."
    if card.hold:
        hint += f" The card waits for you first: {card.hold.command}"
    return DeliveryNotice(
        "queued", f"Queued: the {role} reads it before card {number} can land.{hint}"
    )


def checked_message(text: str) -> str:
    """Return the message as text that can be stored, or raise if it is empty or too long."""
    text = storable(text)
    if not text:
        raise FactoryError("The message is empty. Write what the role should know.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        limit = f"{MAX_MESSAGE_CHARACTERS:,}"
        raise FactoryError(f"The message has {len(text):,} characters. Cut it to {limit}.")
    return text


def answer(
    factory: Factory,
    role: str,
    text: str,
    number: int | None,
    seat: Seat,
    show: Callable[[str], None],
    cancel_token: CancelToken | None = None,
) -> None:
    """Run a turn in which `role` answers `text`. `show` gets the answer piece by piece."""
    board = _describe_board(factory)
    with factory.session() as state:
        card = state.card(number) if number else None
        history = _exchanges(state, role, number)
    diff = without_secrets(current_diff(factory, card), factory.store.secrets) if card else ""
    diff = clip(diff, MAX_DIFF_CHARACTERS)
    errand = Errand(
        step="chat",
        role=role,
        facts={"message": checked_message(text), "board": board, "history": history, "diff": diff},
        card=card,
        seat=seat,
        commit=factory.git.tip(card.spec.onto) if card else None,
        asked=text,
        cancel_token=cancel_token or new_cancel_token(),
    )
    reply = run_errand(factory.store, factory.git, errand, _ReplyPrinter(show).take)
    with factory.transaction() as transaction:
        sent = transaction.state.card(number).history(e.MessageSent) if number else []
        if reply.strip() and any(message.text == checked_message(text) for message in sent):
            blob = factory.store.blobs.put_text(reply)
            transaction.append(e.MessageAnswered(card=sent[0].card, role=role, reply=blob))


def history(factory: Factory, role: str, number: int | None) -> list[tuple[str, str]]:
    """Return the latest chats with `role` about card `number`, or about no card.

    Each is a pair of the person's message and the reply.
    """
    with factory.session() as state:
        text = factory.store.blobs.text
        return [(text(asked), text(reply)) for asked, reply in _exchanges(state, role, number)]


def guidance(factory: Factory, role: str) -> list[e.GuidanceGiven]:
    """Return the guidance that `role` currently gets on every card."""
    with factory.session() as state:
        return [given for given in state.guidance.values() if given.role == role]


def withdraw(factory: Factory, role: str, which: str) -> int:
    """Withdraw the role's guidance numbered `which`, or `all`, and return how many went."""
    with factory.transaction() as transaction:
        own = [str(seq) for seq, given in transaction.state.guidance.items() if given.role == role]
        if which.lower() not in (*own, "all"):
            advice = suggest("", [*own, "all"]) if own else "It has none."
            raise FactoryError(f"The {role} has no guidance '{which}'. {advice}")
        chosen = [seq for seq in own if which.lower() in (seq, "all")]
        transaction.append(*(e.GuidanceWithdrawn(guidance=int(seq)) for seq in chosen))
        return len(chosen)


class _ReplyPrinter:
    """Passes an agent's reply to `show`, each part once.

    Some harnesses send pieces and then the whole, others only the whole.
    """

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._has_typed = False

    def take(self, update: Update) -> None:
        """Show a streamed piece, or a whole message unless its pieces were shown already."""
        if isinstance(update, Typed):
            self._has_typed = True
            self._show(update.text)
        elif isinstance(update, Said):
            self._show("\n" if self._has_typed else f"{update.text}\n")
            self._has_typed = False


def _exchanges(state: State, role: str, number: int | None) -> list[tuple[str, str]]:
    """Return the blobs of the latest messages and replies in one role's chat about one card."""
    kept = state.chats.get(role, [])
    return [(asked, reply) for about, asked, reply in kept if about == number][-MAX_EXCHANGES:]


def _add_guidance(factory: Factory, role: str, text: str, now: bool) -> DeliveryNotice:
    """Record `text` as guidance that the role gets on every card."""
    with factory.transaction() as transaction:
        state = transaction.state
        if now:
            raise FactoryError("--now interrupts one card's turn. Name the card with --card ID.")
        if sum(1 for given in state.guidance.values() if given.role == role) >= MAX_GUIDANCE:
            raise RefusedError(
                f"The {role} has {MAX_GUIDANCE} pieces of guidance, which is the most. "
                f"Make room: factory chat {role} --withdraw all"
            )
        transaction.append(e.GuidanceGiven(role=role, text=text))
        undo = f"factory chat {role} --withdraw {state.seq}"
    hint = "\nTo ask a question and steer nothing, use --ask." if text.endswith("?") else ""
    return DeliveryNotice(
        None, f"Queued as guidance for the {role}, on every card, until: {undo}{hint}"
    )


def _await_delivery(factory: Factory, message: e.MessageSent) -> MessageStatus:
    """Wait briefly for the running turn to take the message, and return the message's status."""
    deadline = time.monotonic() + DELIVERY_SECONDS
    while True:
        with factory.store.locked() as state:
            status = message_status(state.card(message.card), message)
        if status != "queued" or time.monotonic() > deadline:
            return status
        time.sleep(POLL_SECONDS)


def _describe_board(factory: Factory) -> str:
    """Describe the board for a prompt, with one line for each card."""
    board = overview(factory, latest_done=10)
    lines = [
        one_line(
            f"{card.id}. [{name}] {card.spec.marked_title}. {full_reason(board.state, card) or ''}"
        )
        for name in ("in-progress", "review", "done", "backlog")
        for card in board.columns[name]
    ]
    return "\n".join(lines[:MAX_BOARD_CARDS]) or "It is empty."
