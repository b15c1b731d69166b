"""The person at the terminal, and how a pipeline's progress is told."""

import shlex
from typing import Annotated

import typer

from bandit_py.actions.planning.interaction import (
    Decision,
    DocumentStatus,
    Options,
    Person,
    PipelineProgress,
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
    """Follows the run, and is never asked."""

    def hear(self, news: str) -> None:
        say(news, err=True)


class TerminalPerson(UnattendedPerson):
    def __init__(self) -> None:
        self._shown: dict[str, str] = {}

    def answer(self, question: str, why: str, assumption: str) -> str | None:
        say(f"\n{question}", bold=True)
        say(f"{why}\nAssumption: {assumption}")
        typed = _prompt("Answer, ok for the assumption, or pause", "ok")
        return None if typed.lower() == "pause" else typed

    def decide(self, files: dict[str, str]) -> Decision | None:
        for path, text in files.items() if files != self._shown else ():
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
    word: Decision | None = None,
    as_json: bool = False,
) -> Options:
    person = TerminalPerson() if is_interactive() and not as_json else UnattendedPerson()
    return Options(person, yes, word, size, Seat.read(given(agent=agent, model=model), "The flag"))


def read_word(
    approve: bool, ask: str | None, change: str | None, document: str | None = None
) -> Decision | None:
    words = [Decision("approve", "", document)] if approve else []
    words += [] if ask is None else [Decision("ask", ask, document)]
    words += [] if change is None else [Decision("change", change, document)]
    if len(words) > 1 or (document and not words):
        raise FactoryError("Give exactly one of --approve, --ask and --change.")
    return next(iter(words), None)


def say_progress(progress: PipelineProgress, *command: str) -> None:
    """`command` is what goes on from here."""
    if progress.answer is not None:
        say(progress.answer)
        return
    for standing in progress.documents:
        say(f"{standing.path}: {_tell(standing)}")
    for note in progress.notes:
        warn(note)
    again = shlex.join(["factory", *command])
    if (waiting := progress.waiting) and waiting.needs == "answers":
        say("\n".join(["Open questions:", *(f"  {text}" for text in waiting.questions)]))
        say(f'Write after each "Answer:" in {waiting.path}, then: {again}', bold=True)
        say(f"Or take the stated assumptions: {again} --yes")
    elif waiting:
        say(f"Read {waiting.path}, which you may edit. Then: {again} --approve", bold=True)
        say(f'Or: {again} --ask "QUESTION", or --change "WHAT"')


def _tell(standing: DocumentStatus) -> str:
    if standing.state == "absent":
        return "absent"
    state = f"stale ({list_some(standing.changed)} changed)" if standing.changed else "present"
    words = {"person": "approved", "yes": "taken unread", None: "not approved"}
    return f"{state}, {words[standing.approved]}"


def _prompt(label: str, default: str | None = None) -> str:
    while not (typed := str(typer.prompt(label, default=default)).strip()):
        pass
    return typed
