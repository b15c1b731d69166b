"""The keys that act on a card. Each runs the same action as its command."""

import re

from textual.binding import Binding

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import approve, edit
from bandit_py.actions.steer.cancel import cancel
from bandit_py.actions.steer.choose import choose
from bandit_py.actions.steer.retry import retry
from bandit_py.core.attempts.views import choosable_attempts
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.offered_actions import can_approve
from bandit_py.core.cards.questions import open_question
from bandit_py.core.errors import FactoryError
from bandit_py.tui.dialogs.answer import AnswerDialog
from bandit_py.tui.dialogs.dialog import Confirmation, QuestionDialog
from bandit_py.tui.pages.page import Page


class CardActionsPage(Page):
    """A page that has a selected card, and the keys that act on it."""

    BINDINGS = [
        Binding("a", "approve", "approve", tooltip="Approve the card's plan or work"),
        Binding("a", "answer", "answer", tooltip="Answer the card's question"),
        Binding("r", "retry", "retry", tooltip="Retry the card, with a note"),
        Binding("o", "other_attempt", "other attempt", tooltip="Land another attempt"),
        Binding("c", "chat", "chat", tooltip="Chat with a role, and steer it"),
        Binding("n", "add", "new", tooltip="Add a card"),
        Binding("e", "edit", "edit", tooltip="Edit the card"),
        Binding("x", "cancel", "cancel", tooltip="Cancel the card"),
        Binding(
            "plus,equals_sign",
            "prioritise(1)",
            "priority",
            key_display="+-",
            tooltip="Raise the card's priority",
        ),
        Binding("minus", "prioritise(-1)", show=False, tooltip="Lower the card's priority"),
    ]
    number: int | None = None  # The card that the keys act on.

    @property
    def card(self) -> Card | None:
        """Return the selected card as the latest snapshot has it."""
        return self.dashboard.snapshot.state.cards.get(self.number or 0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell whether a key applies to the selected card. None does while the past is shown."""
        card = self.card
        applies = {
            "add": True,
            "chat": True,
            "approve": card is not None and can_approve(card),
            "answer": card is not None and open_question(card) is not None,
            "retry": card is not None and not card.is_active,
            "other_attempt": card is not None and bool(choosable_attempts(card)),
            "edit": card is not None and card.column in OPEN_COLUMNS,
            "cancel": card is not None and card.column in OPEN_COLUMNS,
            "prioritise": card is not None and card.is_active,
        }
        if action in applies:
            return applies[action] and self.dashboard.watcher.moment is None
        return super().check_action(action, parameters)

    def shown_commit(self, card: Card) -> str | None:
        """Return the commit that this page shows, which is the only one that `a` may approve."""
        return approve.work_to_approve(card)

    def action_approve(self) -> None:
        """Approve the selected card, provided that it is still as the page showed it."""
        if card := self.card:
            shown = approve.ShownForApproval(
                self.shown_commit(card), card.hold.seq if card.hold else None
            )
            self.dashboard.run_in_thread(
                lambda factory: approve.approve(factory, card.id, shown),
                failed=self.show_refusal,
            )

    def show_refusal(self, reason: str) -> None:
        """Show why an approval was refused."""
        self.dashboard.toast(reason, severity="error")

    def action_answer(self) -> None:
        """Show the selected card's question, and ask for the answer."""
        card = self.card
        if card and (question := open_question(card)):
            self.app.push_screen(AnswerDialog(card.id, question))

    def action_retry(self) -> None:
        """Ask for a note, and send the selected card back to the backlog with it."""
        number = self.number or 0

        def retry_card(factory: Factory, note: str) -> str:
            """Send the card back to the backlog with the note, and return the message to show."""
            retry(factory, number, note, {})
            return f"Card {number} is back in the backlog."

        hint = "A note for the actor, if you have one"
        self.app.push_screen(
            QuestionDialog(f"Retry card {number}", hint, retry_card, self._card_title())
        )

    def action_other_attempt(self) -> None:
        """Ask for the number of an attempt, and have the selected card go on with it."""
        if not (card := self.card):
            return
        offered = " or ".join(map(str, choosable_attempts(card)))

        def choose_attempt(factory: Factory, typed: str) -> str:
            """Choose the attempt, and return the message to show."""
            if not re.fullmatch("[0-9]{1,9}", typed.strip()):
                raise FactoryError(f"Type the number of an attempt: {offered}.")
            return choose(factory, card.id, int(typed))

        undo = "\nA new card first reverts what has landed." if card.delivery.commit else ""
        heading = f"Land another attempt at card {card.id}"
        about = card.spec.title + undo
        self.app.push_screen(QuestionDialog(heading, offered, choose_attempt, about))

    def action_cancel(self) -> None:
        """Ask for confirmation, and cancel the selected card."""
        number = self.number or 0

        def cancel_card(factory: Factory) -> str:
            """Cancel the card, and return the message to show."""
            cancel(factory, number)
            return f"Cancelled card {number}. To bring it back: factory retry {number}"

        about = f"{self._card_title()}\nIt leaves the board. Its work stays on its branch."
        self.app.push_screen(Confirmation(f"Cancel card {number}?", about, cancel_card))

    def action_prioritise(self, by: int) -> None:
        """Add `by` to the selected card's priority."""
        number = self.number or 0
        self.dashboard.run_in_thread(lambda factory: edit.reprioritise(factory, number, by))

    def action_add(self) -> None:
        """Open the form for a new card."""
        self.action_edit(is_new=True)

    def action_edit(self, is_new: bool = False) -> None:
        """Open the form for the selected card, or an empty one if `is_new`."""
        from bandit_py.tui.dialogs.card_form import CardForm

        self.app.push_screen(CardForm(None if is_new else self.card))

    def action_chat(self, role: str = "critic") -> None:
        """Open a chat with a role about the selected card."""
        from bandit_py.tui.dialogs.chat import ChatDialog

        self.app.push_screen(ChatDialog(self.number, role))

    def _card_title(self) -> str:
        """Return the selected card's title, or "" if no card is selected."""
        return self.card.spec.title if self.card else ""
