"""The boxes that take typing. Their cursors do not blink, since that wakes an idle dashboard."""

from textual import events
from textual.widgets import Input, TextArea


class LineInput(Input):
    """Takes one line. A paste of several lines is joined into one."""

    def __init__(self, hint: str, value: str = "", id: str | None = None) -> None:
        super().__init__(value, hint, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        """Join the lines before `Input` gets them, which would keep only the first."""
        event.text = " ".join(event.text.splitlines())


class TextInput(TextArea):
    """Takes a text of any number of lines."""

    def __init__(self, hint: str, text: str = "", id: str | None = None) -> None:
        super().__init__(text, id=id, placeholder=hint, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
