"""A person talks to a role. What they say steers the card, or stands as guidance."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import overview
from bandit_py.actions.inspect.live_turn import current_diff
from bandit_py.actions.steer.edit import unless_landing
from bandit_py.core import events as e
from bandit_py.core.cards.card import is_reader
from bandit_py.core.cards.unread_messages import Standing, message_status
from bandit_py.core.config.settings import Seat
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.errors import FactoryError, RefusedError, require_known, suggest
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line, storable
from bandit_py.daemon.errands import Errand, run_errand
from bandit_py.harness.protocol import Said, Typed, Update
from bandit_py.store.locks import daemon_runs
from bandit_py.system.process.runner import CancelToken, new_cancel_token

MAX_MESSAGE_CHARACTERS = 20_000
MAX_GUIDANCE = 50  # For one role.
MAX_DIFF_CHARACTERS = 40_000
MAX_BOARD_CARDS = 60
DELIVERY_SECONDS = 1.5
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class DeliveryNotice:
    standing: Standing | None  # None: it is guidance, or the card is finished.
    words: str
    is_with_turn: bool = False  # A turn has it, so no other need answer.


def subject(factory: Factory, role: str, number: int | None) -> int | None:
    """The card in question: that one, or the only one in flight."""
    with factory.session(*filter(None, [number])) as state:
        require_known(role, state.crew, "role")
        if number is not None:
            return state.card(number).id
        flying = [card.id for card in state.open_cards() if card.column == "in-progress"]
        return flying[0] if len(flying) == 1 else None


def send(
    factory: Factory, role: str, text: str, number: int | None, now: bool = False
) -> DeliveryNotice:
    text = checked(text)
    with factory.session(*filter(None, [number])) as state:
        if number is None:
            return _guide(factory, state, role, text, now)
        card = unless_landing(state.card(number))
        turn = card.step if card.step and card.step.role and daemon_runs(factory.project) else None
        factory.store.append(e.MessageSent(card=number, role=role, text=text, now=now))
        message = card.history(e.MessageSent)[-1]
    is_for_turn = turn is not None and is_reader(turn, message)
    if card.column in ("done", "cancelled"):
        fate = "has landed" if card.column == "done" else "was cancelled"
        return DeliveryNotice(
            None, f"Recorded. Card {number} {fate}; to reopen it: factory retry {number}"
        )
    if turn and now:
        words = f"Queued for the {role}. The {turn.role}'s turn starts again; its edits are kept."
        return DeliveryNotice("queued", words, is_for_turn)
    standing = _await_delivery(factory, message) if is_for_turn else "queued"
    if standing != "queued":
        return DeliveryNotice(
            standing, f"Delivered to the {role}'s running turn on card {number}.", True
        )
    hint = " To interrupt its running turn, use --now." if is_for_turn else ""
    hint += f" The card waits for you first: {card.hold.command}" if card.hold else ""
    return DeliveryNotice(
        "queued", f"Queued: the {role} reads it before card {number} can land.{hint}"
    )


def checked(text: str) -> str:
    if not (text := storable(text)):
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
    """`show` gets the answer piece by piece, as it comes."""
    board = _board(factory)
    with factory.session() as state:
        card, history = number and state.card(number), state.chats.get(role, [])
    diff = clip(current_diff(factory, card), MAX_DIFF_CHARACTERS) if card else ""
    errand = Errand(
        step="chat",
        role=role,
        facts={"message": checked(text), "board": board, "history": history, "diff": diff},
        card=card or None,
        seat=seat,
        commit=factory.git.tip(card.spec.onto) if card else None,
        asked=text,
        cancel_token=cancel_token or new_cancel_token(),
    )
    reply = run_errand(factory.store, factory.git, errand, _Typist(show).take)
    with factory.session() as state:
        sent = state.card(number).history(e.MessageSent) if number else []
        if reply.strip() and any(message.text == checked(text) for message in sent):
            blob = factory.store.blobs.put_text(reply)
            factory.store.append(e.MessageAnswered(card=sent[0].card, role=role, reply=blob))


def history(factory: Factory, role: str) -> list[tuple[str, str]]:
    with factory.session() as state:
        text = factory.store.blobs.text
        return [(text(asked), text(reply)) for asked, reply in state.chats.get(role, [])]


def guidance(factory: Factory, role: str) -> list[e.GuidanceGiven]:
    with factory.session() as state:
        return [given for given in state.guidance.values() if given.role == role]


def withdraw(factory: Factory, role: str, which: str) -> int:
    """`which` is a number, or `all`."""
    with factory.session() as state:
        own = [str(seq) for seq, given in state.guidance.items() if given.role == role]
        if which.lower() not in (*own, "all"):
            advice = suggest("", [*own, "all"]) if own else "It has none."
            raise FactoryError(f"The {role} has no guidance '{which}'. {advice}")
        chosen = [seq for seq in own if which.lower() in (seq, "all")]
        factory.store.append(*(e.GuidanceWithdrawn(guidance=int(seq)) for seq in chosen))
        return len(chosen)


class _Typist:
    """Some harnesses send pieces and then the whole, others only the whole."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._has_typed = show, False

    def take(self, update: Update) -> None:
        if isinstance(update, Typed):
            self._has_typed = True
            self._show(update.text)
        elif isinstance(update, Said):
            self._show("\n" if self._has_typed else f"{update.text}\n")
            self._has_typed = False


def _guide(factory: Factory, state: State, role: str, text: str, now: bool) -> DeliveryNotice:
    if now:
        raise FactoryError("--now interrupts one card's turn. Name the card with --card ID.")
    if sum(given.role == role for given in state.guidance.values()) >= MAX_GUIDANCE:
        raise RefusedError(
            f"The {role} has {MAX_GUIDANCE} pieces of guidance, which is the most. "
            f"Make room: factory chat {role} --withdraw all"
        )
    factory.store.append(e.GuidanceGiven(role=role, text=text))
    undo = f"factory chat {role} --withdraw {state.seq}"
    hint = "\nTo ask a question and steer nothing, use --ask." if text.endswith("?") else ""
    return DeliveryNotice(
        None, f"Queued as guidance for the {role}, on every card, until: {undo}{hint}"
    )


def _await_delivery(factory: Factory, message: e.MessageSent) -> Standing:
    deadline = time.monotonic() + DELIVERY_SECONDS
    while True:
        with factory.store.locked() as state:
            standing = message_status(state.card(message.card), message)
        if standing != "queued" or time.monotonic() > deadline:
            return standing
        time.sleep(POLL_SECONDS)


def _board(factory: Factory) -> str:
    seen = overview(factory, latest_done=10)
    lines = [
        one_line(
            f"{card.id}. [{name}] {card.spec.marked_title}. {full_reason(seen.state, card) or ''}"
        )
        for name in ("in-progress", "review", "done", "backlog")
        for card in seen.columns[name]
    ]
    return "\n".join(lines[:MAX_BOARD_CARDS]) or "It is empty."
