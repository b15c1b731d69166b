"""The dialog that shows an actor's whole question, and takes the answer."""

from textual.app import ComposeResult
from textual.binding import Binding

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.answer import answer
from bandit_py.tui.dialogs.dialog import QuestionDialog
from bandit_py.tui.widgets.pager import Pager, prose


class AnswerDialog(QuestionDialog):
    """Asks for the answer to a card's question. A long question scrolls."""

    BINDINGS = [
        Binding("down", "scroll(1)", "scroll", key_display="↓↑", priority=True),
        Binding("up", "scroll(-1)", show=False, priority=True),
    ]

    def __init__(self, number: int, question: str) -> None:
        def answer_card(factory: Factory, text: str) -> str:
            """Record the answer, and return the message to show."""
            answer(factory, number, text, shown=question)
            return f"Card {number} goes on with your answer."

        super().__init__(f"Card {number} asks", "An option's number is enough", answer_card)
        self._question = question

    def body(self) -> ComposeResult:
        """Yield the question above the input."""
        yield Pager("question")
        yield from super().body()

    def on_mount(self) -> None:
        """Fill in the question."""
        self.query_one("#question", Pager).show(lambda _: prose(self._question))

    def action_scroll(self, by: int) -> None:
        """Scroll the question by this many lines."""
        self.query_one("#question", Pager).scroll_relative(y=by, animate=False)
