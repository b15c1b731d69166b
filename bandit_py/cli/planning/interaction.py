"""The planning commands' shared flags, their questions at the terminal, and their progress."""

import shlex
from typing import Annotated

import typer

from bandit_py.actions.planning.interaction import (
    Decision,
    DocumentStatus,
    Person,
    PipelineProgress,
    PlanningOptions,
)
from bandit_py.cli.options import given
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import list_some

Yes = Annotated[
    bool,
    typer.Option("--yes", "-y", help="Take the assumptions, and the documents unread."),
]
Approve = Annotated[bool, typer.Option("--approve", help="Approve the document that waits.")]
Ask = Annotated[str | None, typer.Option(metavar="TEXT", help="Ask about that document.")]
Change = Annotated[str | None, typer.Option(metavar="TEXT", help="Have that document changed.")]
Size = Annotated[
    str | None, typer.Option(metavar="small|medium|large", help="How much goes in one card.")
]


class UnattendedPerson(Person):
    """A user who is not at a terminal: progress is printed, and nothing is asked."""

    def show_progress(self, news: str) -> None:
        """Print a line of progress to stderr."""
        say(news, err=True)


class TerminalPerson(UnattendedPerson):
    """A user at a terminal, who answers questions and approves documents at a prompt."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}

    def answer(self, question: str, why: str, assumption: str) -> str | None:
        """Ask the user a question and return the answer, or None if the user pauses."""
        say(f"\n{question}", bold=True)
        say(f"{why}\nAssumption: {assumption}")
        typed = _prompt("Answer, ok for the assumption, or pause", "ok")
        return None if typed.lower() == "pause" else typed

    def decide(self, files: dict[str, str]) -> Decision | None:
        """Print the documents if they have changed, and return the user's decision; None pauses."""
        if files != self._shown:
            for path, text in files.items():
                say(f"\n── {path}", bold=True)
                say(text)
        self._shown = files
        while True:
            match _prompt("\n[a]pprove, ask a [q]uestion, ask for [c]hanges, or [p]ause").lower():
                case "a" | "approve":
                    return Decision("approve")
                case "q" | "question" | "ask":
                    return Decision("ask", _prompt("Your question"))
                case "c" | "change" | "changes":
                    return Decision("change", _prompt("What should change"))
                case "p" | "pause":
                    return None


def read_options(
    agent: str | None,
    model: str | None,
    yes: bool = False,
    size: str | None = None,
    decision: Decision | None = None,
    as_json: bool = False,
) -> PlanningOptions:
    """Return a planning run's options from its flags. Only a user at a terminal is prompted."""
    person = TerminalPerson() if is_interactive() and not as_json else UnattendedPerson()
    return PlanningOptions(
        person, yes, decision, size, Seat.read(given(agent=agent, model=model), "The flag")
    )


def read_decision(
    approve: bool, ask: str | None, change: str | None, document: str | None = None
) -> Decision | None:
    """Return the decision that --approve, --ask or --change gives, and raise if several do."""
    decisions = []
    if approve:
        decisions.append(Decision("approve", "", document))
    if ask is not None:
        decisions.append(Decision("ask", ask, document))
    if change is not None:
        decisions.append(Decision("change", change, document))
    if len(decisions) > 1 or (document and not decisions):
        raise FactoryError("Give exactly one of --approve, --ask and --change.")
    return decisions[0] if decisions else None


def say_progress(progress: PipelineProgress, *command: str) -> None:
    """Print each document's status and what the user must do next.

    `command` is the arguments of the `factory` command that continues the run.
    """
    if progress.answer is not None:
        say(progress.answer)
        return
    for status in progress.documents:
        say(f"{status.path}: {_describe_status(status)}")
    for note in progress.notes:
        warn(note)
    again = shlex.join(["factory", *command])
    waiting = progress.waiting
    if waiting and waiting.needs == "answers":
        say("\n".join(["Open questions:", *(f"  {text}" for text in waiting.questions)]))
        say(f'Write after each "Answer:" in {waiting.path}, then: {again}', bold=True)
        say(f"Or take the stated assumptions: {again} --yes")
    elif waiting:
        say(f"Read {waiting.path}, which you may edit. Then: {again} --approve", bold=True)
        say(f'Or: {again} --ask "QUESTION", or --change "WHAT"')


def _describe_status(status: DocumentStatus) -> str:
    """Return whether a document is absent, present or stale, and whether it was approved."""
    if status.state == "absent":
        return "absent"
    state = f"stale ({list_some(status.changed)} changed)" if status.changed else "present"
    words = {"person": "approved", "yes": "taken unread", None: "not approved"}
    return f"{state}, {words[status.approved]}"


def _prompt(label: str, default: str | None = None) -> str:
    """Ask until the user types something that is not blank, and return it."""
    while True:
        typed = str(typer.prompt(label, default=default)).strip()
        if typed:
            return typed
