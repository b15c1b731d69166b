"""The tools that have roles write documents. A model may take one unread, but never approve it."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from bandit_py.actions.planning.interaction import (
    Decision,
    Person,
    PipelineProgress,
    PlanningOptions,
)
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line
from bandit_py.mcp.tools.common import WARNINGS, Result, open_current_factory

Answers = Annotated[
    dict[str, str] | None,
    Field(description="The user's answers, by the question's text. `ok` takes the assumption."),
]
Ask = Annotated[str | None, Field(description="A question about the document that waits.")]
Change = Annotated[str | None, Field(description="What should change in the document that waits.")]
Unread = Annotated[
    bool,
    Field(
        description="Only if the user says so: take the assumptions, and the documents unread. "
        "Their checks then count as a model's, and never prove a card."
    ),
]
Size = Annotated[
    Literal["small", "medium", "large"] | None, Field(description="How much goes in one card.")
]


def plan(
    request: Annotated[
        str, Field(description="A sentence, a file or a planned feature's name. Empty lists them.")
    ] = "",
    answers: Answers = None,
    ask: Ask = None,
    change: Change = None,
    unread: Unread = False,
    size: Size = None,
) -> Result:
    """Turn a request into a spec, a plan and cards, or answer it if it is a question or asks for a
    review. It writes no code, and stops wherever the user must answer or approve."""
    from bandit_py.actions.planning import plan as plan_actions

    options = _options(answers, ask, change, unread, size)
    if not (request or answers or options.decision):
        return {"features": plan_actions.list_features(open_current_factory())}
    result = plan_actions.plan(open_current_factory(), request, options, Path.cwd())
    if isinstance(result, PipelineProgress):
        return _progress_view(result, options, "plan", Path(result.folder).name)
    return {"answer": result} if isinstance(result, str) else asdict(result)


def spec(
    idea: Annotated[str, Field(description="What to build: words or a file. Empty goes on.")] = "",
    answers: Answers = None,
    ask: Ask = None,
    change: Change = None,
    unread: Unread = False,
    size: Size = None,
) -> Result:
    """Lead a new project from an idea to its description, stories, schema and phases, one step
    each call. Then `run` with `phases` builds it."""
    from bandit_py.actions.planning import spec_principles

    options = _options(answers, ask, change, unread, size)
    factory = spec_principles.open_or_create(Path.cwd(), WARNINGS.append)
    return _progress_view(
        spec_principles.spec(factory, idea, options, None, Path.cwd()), options, "spec"
    )


def principles(
    notes: Annotated[str, Field(description="Rough notes: words or a file. Empty goes on.")] = "",
    answers: Answers = None,
    ask: Ask = None,
    change: Change = None,
    unread: Unread = False,
) -> Result:
    """Turn notes into the project's standards, which actor, critic and grader all get."""
    from bandit_py.actions.planning import spec_principles

    options = _options(answers, ask, change, unread)
    return _progress_view(
        spec_principles.principles(open_current_factory(), notes, options, Path.cwd()),
        options,
        "principles",
    )


def context(
    documents: Annotated[
        list[str] | None, Field(description="Just these, such as agents or architecture.")
    ] = None,
    adopt: Annotated[
        bool, Field(description="Only if the user says so: take over hand-written files.")
    ] = False,
) -> Result:
    """Write AGENTS.md, CLAUDE.md and docs/agents/ from the code, or update what has drifted."""
    from bandit_py.actions.planning.context import update_context

    return {
        "documents": list(
            update_context(open_current_factory(), documents or (), adopt, PlanningOptions())
        )
    }


class _PreparedAnswers(Person):
    """Stands in for the user, with the answers that came in the tool call."""

    def __init__(self, answers: dict[str, str]) -> None:
        self.unused = {_normalised(question): answer for question, answer in answers.items()}

    def answer(self, question: str, why: str, assumption: str) -> str | None:
        """Return the prepared answer to `question` and mark it used, or None if there is none."""
        return self.unused.pop(_normalised(question), "").strip() or None


def _normalised(question: str) -> str:
    """Return `question` in lower case with single spaces, for matching."""
    return " ".join(question.lower().split())


def _options(
    answers: dict[str, str] | None,
    ask: str | None,
    change: str | None,
    unread: bool,
    size: str | None = None,
) -> PlanningOptions:
    """Build the planning options from a tool's arguments, and refuse those that conflict."""
    if ask and change:
        raise FactoryError("Give `ask` or `change`, not both.")
    if answers and unread:
        raise FactoryError("`unread` would pass over the answers. Give them first, without it.")
    decision = None
    if ask:
        decision = Decision("ask", ask)
    elif change:
        decision = Decision("change", change)
    return PlanningOptions(_PreparedAnswers(answers or {}), unread, decision, size)


def _progress_view(progress: PipelineProgress, options: PlanningOptions, *command: str) -> Result:
    """Return `progress` as a tool's reply, with what the model should do next if it waits.

    Answers that were not used become warnings.
    """
    assert isinstance(options.person, _PreparedAnswers)
    WARNINGS.extend(f"This answer was not used: {one_line(key)}" for key in options.person.unused)
    view = asdict(progress)
    again = " with request=".join(command)
    waiting = progress.waiting
    if waiting and waiting.needs == "answers":
        view["next"] = (
            f"Put the questions in {waiting.path} to the user, each with its assumption. Then call "
            f"{again}, and give `answers`."
        )
    elif waiting:
        view["next"] = (
            f"Show the user {waiting.path}. Only they approve it, by typing: "
            f"{shlex.join(['factory', *command, '--approve'])}"
        )
    return view
