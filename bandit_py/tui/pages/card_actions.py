"""The keys that act on a card. Each runs the same action as its command."""

from textual.binding import Binding

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import approve, edit, retry_cancel_strike
from bandit_py.core.cards.card import OPEN, Card
from bandit_py.core.cards.skills import is_asking
from bandit_py.tui.dialogs.dialog import Confirmation, QuestionDialog
from bandit_py.tui.pages.page import Page


class CardActionsPage(Page):
    BINDINGS = [
        Binding("a", "approve", "approve", tooltip="Approve the card's plan or work"),
        Binding("r", "retry", "retry", tooltip="Retry the card, with a note"),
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
    number: int | None = None  # The card in question.

    @property
    def card(self) -> Card | None:
        return self.dashboard.snapshot.state.cards.get(self.number or 0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        card = self.card
        applies = {
            "add": True,
            "chat": True,
            "approve": card and can_approve(card),
            "retry": card and not card.is_active,
            "edit": card and card.column in OPEN,
            "cancel": card and card.column in OPEN,
            "prioritise": card and card.is_active,
        }
        if action in applies:
            return bool(applies[action]) and self.dashboard.watcher.moment is None
        return super().check_action(action, parameters)

    def shown_commit(self, card: Card) -> str | None:
        """Return the commit that this page stands for, which is all that `a` may approve."""
        return approve.work_to_approve(card)

    def action_approve(self) -> None:
        if card := self.card:
            shown = approve.Shown(self.shown_commit(card), card.hold.seq if card.hold else None)
            self.dashboard.act(
                lambda factory: approve.approve(factory, card.id, shown),
                failed=self.show_refusal,
            )

    def show_refusal(self, reason: str) -> None:
        self.dashboard.toast(reason, severity="error")

    def action_retry(self) -> None:
        number = self.number or 0

        def retry(factory: Factory, note: str) -> str:
            retry_cancel_strike.retry(factory, number, note, {})
            return f"Card {number} is back in the backlog."

        hint = "A note for the actor, if you have one"
        self.app.push_screen(QuestionDialog(f"Retry card {number}", hint, retry, self._about()))

    def action_cancel(self) -> None:
        number = self.number or 0

        def cancel(factory: Factory) -> str:
            retry_cancel_strike.cancel(factory, number)
            return f"Cancelled card {number}. To bring it back: factory retry {number}"

        about = f"{self._about()}\nIt leaves the board. Its work stays on its branch."
        self.app.push_screen(Confirmation(f"Cancel card {number}?", about, cancel))

    def action_prioritise(self, by: int) -> None:
        number = self.number or 0
        self.dashboard.act(lambda factory: edit.reprioritise(factory, number, by))

    def action_add(self) -> None:
        self.action_edit(is_new=True)

    def action_edit(self, is_new: bool = False) -> None:
        from bandit_py.tui.dialogs.card_form import CardForm

        self.app.push_screen(CardForm(None if is_new else self.card))

    def action_chat(self, role: str = "critic") -> None:
        from bandit_py.tui.dialogs.chat import ChatDialog

        self.app.push_screen(ChatDialog(self.number, role))

    def _about(self) -> str:
        return self.card.spec.title if self.card else ""


def can_approve(card: Card) -> bool:
    is_red = card.attempt.gate and card.attempt.gate.cause and not card.attempt.gate.waivable
    has_offer = is_asking(card) or (bool(card.attempt.work or card.dialogue.turns) and not is_red)
    return card.column == "review" and has_offer
