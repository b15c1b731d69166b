"""The form that adds a card, or edits one."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Label, TextArea

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import edit_card
from bandit_py.core.cards.card import Card
from bandit_py.core.text import printable
from bandit_py.tui.dialogs.dialog import Dialog
from bandit_py.tui.widgets.inputs import LineInput, TextInput

# By the name of the card's field: its label and its hint.
TITLE_FIELDS = {"title": ("Title", "What to do, in one line")}
MULTILINE_FIELDS = {
    "checks": ("Checks", "Commands that must exit 0, one a line"),
    "accept": ("Accept", "Criteria in prose, one a line"),
    "body": ("About", "Anything else that the actor should know"),
}
OPTION_FIELDS = {
    "priority": ("Priority", "Higher goes first"),
    "review": ("Review", "yes holds green work for your approval"),
}
ALL_FIELDS = TITLE_FIELDS | MULTILINE_FIELDS | OPTION_FIELDS
LIST_FIELDS = ("checks", "accept")


class CardForm(Dialog):
    """The dialog that edits the given card, or adds one if it is given none."""

    BINDINGS = [
        Binding("ctrl+s", "save", "save", priority=True),
        Binding("tab", "app.focus_next", "next field"),
    ]

    def __init__(self, card: Card | None) -> None:
        super().__init__(f"Edit card {card.id}" if card else "New card")
        self._card = card
        self._before = {name: _field_text(card, name) for name in ALL_FIELDS}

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
        changes = self._changes()
        self.attempt(lambda factory: self._save(factory, changes))

    def _changes(self) -> dict[str, object]:
        """Return only the fields that were changed, since the form cannot show all exactly."""
        typed = {each.id or "": each.value for each in self.query(Input)}
        typed |= {each.id or "": each.text for each in self.query(TextArea)}
        changes: dict[str, object] = {}
        for name, text in typed.items():
            is_required = name == "title" and not self._card
            if text == self._before[name] and not is_required:
                continue
            if name in LIST_FIELDS:
                changes[name] = [line for line in text.splitlines() if line.strip()]
            elif name in OPTION_FIELDS and not text.strip():
                changes[name] = "0"
            else:
                changes[name] = text.strip()
        return changes

    def _save(self, factory: Factory, changes: dict[str, object]) -> str:
        """Edit the form's card or add a new one, and return the message to show."""
        if card := self._card:
            is_changed = edit_card(factory, card.id, changes)
            return f"Card {card.id} is {'edited' if is_changed else 'as it was'}."
        added = add_card(factory, changes)
        for warning in added.warnings:
            self.dashboard.warn(warning)
        adopted = "".join(f" Adopted as a check: {check}" for check in added.adopted)
        return f"Added card {added.card.id}.{adopted}"


def _field_text(card: Card | None, name: str) -> str:
    """Return a card's field as the text that the form starts with; empty for a new card."""
    value = getattr(card.spec, name) if card else None
    if isinstance(value, tuple):
        return printable("\n".join(value))
    return "yes" if value is True else printable(str(value or ""))
