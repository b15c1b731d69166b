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
from bandit_py.tui.dialogs.dialog import Dialog, field

# By the name of the card's field: its label and its hint.
LINES = {"title": ("Title", "What to do, in one line")}
AREAS = {
    "checks": ("Checks", "Commands that must exit 0, one a line"),
    "accept": ("Accept", "Criteria in prose, one a line"),
    "body": ("About", "Anything else that the actor should know"),
}
OPTIONS = {
    "priority": ("Priority", "Higher goes first"),
    "review": ("Review", "yes holds green work for your approval"),
}
LISTS = ("checks", "accept")


class CardForm(Dialog):
    BINDINGS = [
        Binding("ctrl+s", "save", "save", priority=True),
        Binding("tab", "app.focus_next", "next field"),
    ]

    def __init__(self, card: Card | None) -> None:
        super().__init__(f"Edit card {card.id}" if card else "New card")
        self._card = card
        self._before = {name: _shown(card, name) for name in LINES | AREAS | OPTIONS}

    def body(self) -> ComposeResult:
        for name, (label, hint) in (LINES | AREAS | OPTIONS).items():
            with Horizontal(classes="field"):
                yield Label(label)
                if name in AREAS:
                    area = TextArea(self._before[name], id=name, placeholder=hint, compact=True)
                    area.cursor_blink = area.highlight_cursor_line = False
                    yield area
                else:
                    yield field(hint, self._before[name], name)

    def on_input_submitted(self) -> None:
        self.action_save()

    def action_save(self) -> None:
        """Only what was changed is sent, since the form cannot show every value exactly."""
        typed = {each.id or "": each.value for each in self.query(Input)}
        typed |= {each.id or "": each.text for each in self.query(TextArea)}
        changes = {
            name: list(filter(str.strip, text.splitlines())) if name in LISTS else text.strip()
            for name, text in typed.items()
            if text != self._before[name] or (name == "title" and not self._card)
        }
        changes |= {name: "0" for name in OPTIONS if changes.get(name) == ""}

        def save(factory: Factory) -> str:
            if card := self._card:
                is_changed = edit_card(factory, card.id, changes)
                return f"Card {card.id} is {'edited' if is_changed else 'as it was'}."
            added = add_card(factory, changes)
            for warning in added.warnings:
                self.dashboard.warn(warning)
            adopted = "".join(f" Adopted as a check: {check}" for check in added.adopted)
            return f"Added card {added.card.id}.{adopted}"

        self.attempt(save)


def _shown(card: Card | None, name: str) -> str:
    value = getattr(card.spec, name) if card else None
    if isinstance(value, tuple):
        return printable("\n".join(value))
    return "yes" if value is True else printable(str(value or ""))
