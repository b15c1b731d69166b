"""The form that adds a card, or edits one."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Label

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import edit_from_form
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.form_fields import ALL_FIELDS, MULTILINE_FIELDS, form_changes, form_texts
from bandit_py.tui.dialogs.dialog import Dialog
from bandit_py.tui.widgets.inputs import LineInput, TextInput


class CardForm(Dialog):
    """The dialog that edits the given card, or adds one if it is given none."""

    BINDINGS = [
        Binding("ctrl+s", "save", "save", priority=True),
        Binding("tab", "app.focus_next", "next field"),
    ]

    def __init__(self, card: Card | None) -> None:
        super().__init__(f"Edit card {card.id}" if card else "New card")
        self._card = card
        self._before = form_texts(card.spec if card else None)

    def body(self) -> ComposeResult:
        """Yield a label and an input for each field."""
        for name, (label, hint) in ALL_FIELDS.items():
            with Horizontal(classes="field"):
                yield Label(label)
                if name in MULTILINE_FIELDS:
                    yield TextInput(hint, self._before[name], name)
                else:
                    yield LineInput(hint, self._before[name], name)

    def on_input_submitted(self) -> None:
        """Go to the next field on Enter, since the card may be only half written."""
        self.focus_next()

    def action_save(self) -> None:
        """Add or edit the card with what the form holds."""
        typed = self._typed()
        self.attempt(lambda factory: self._save(factory, typed))

    def _save(self, factory: Factory, typed: dict[str, str]) -> str:
        """Edit the form's card or add a new one, and return the message to show."""
        if card := self._card:
            is_changed = edit_from_form(factory, card.id, self._before, typed)
            return f"Card {card.id} is {'edited' if is_changed else 'as it was'}."
        added = add_card(factory, form_changes(None, self._before, typed))
        for warning in added.warnings:
            self.dashboard.warn(warning)
        adopted = "".join(f" Adopted as a check: {check}" for check in added.adopted)
        return f"Added card {added.card.id}.{adopted}"
