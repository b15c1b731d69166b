"""Sorts a request into a question, a review or a change, and carries out the first two."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.interaction import PlanningOptions
from bandit_py.actions.planning.one_card import ProposedCard
from bandit_py.actions.planning.project_view import view_project, working_commit
from bandit_py.core.cards.replies import Verdict, read_reply
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import clip, storable
from bandit_py.crew.structured_replies import StructuredReply, read_form
from bandit_py.daemon.errands import Errand, ask_until_valid
from bandit_py.steps.turn.review_input import with_base_agent_settings
from bandit_py.system.git import commits
from bandit_py.system.git.commits import empty_commit
from bandit_py.system.git.repository import Git

MAX_REQUEST_CHARACTERS = 200_000
MAX_REVIEWED_CHARACTERS = 200_000


def _unless_blank(card: object) -> object:
    """Return None for a card whose fields were all left empty, as they are in the prompt."""
    return card if isinstance(card, dict) and any(card.values()) else None


class Route(StructuredReply):
    """The planner's reply on what kind a request is, with a feature's name or a git range."""

    route: Annotated[
        Literal["question", "review", "change"], BeforeValidator(lambda word: str(word).lower())
    ]
    name: str | None = None
    range: str | None = None
    card: Annotated[ProposedCard | None, BeforeValidator(_unless_blank)] = None


@dataclass(frozen=True)
class Opinion:
    """One reviewer's verdict and whole reply."""

    verdict: Verdict
    text: str


@dataclass(frozen=True)
class Review:
    """The reviewers' opinions of a change, which `subject` names."""

    subject: str
    opinions: tuple[Opinion, ...]

    @property
    def passes(self) -> bool:
        """Tell whether every reviewer's verdict is pass."""
        return all(opinion.verdict == "pass" for opinion in self.opinions)


def route(factory: Factory, request: str, options: PlanningOptions) -> Route:
    """Have the planner decide whether `request` is a question, a review or a change.

    If the options allow one card, the same turn may propose it.
    """
    offers_card = options.keeps_small if options.one_card is None else options.one_card

    def read(reply: str) -> Route:
        """Parse the planner's reply, or raise if it is malformed or names an unknown range."""
        found = read_form(Route, reply)
        if found.route == "review" and found.range:
            _resolve_range(factory.git, found.range)  # Raises, so that the planner tries again.
        if not (offers_card and found.route == "change" and found.card):
            return found.model_copy(update={"card": None})
        found.card.as_phases(request)  # Raises likewise.
        return found

    options.person.show_progress("The planner is reading the request")
    wishes = {"offers_card": offers_card, "needs_card": bool(options.one_card)}
    errand = _request_errand(factory, "request", "planner", request, options, **wishes)
    return ask_until_valid(factory.store, factory.git, errand, read)


def ask(factory: Factory, question: str, options: PlanningOptions) -> str:
    """Have the researcher answer a question about the project, and return the answer."""

    def read(reply: str) -> str:
        """Return the reply without surrounding space, or raise if it is empty."""
        if not reply.strip():
            raise FactoryError("The reply is empty.")
        return reply.strip()

    errand = _request_errand(factory, "ask", "researcher", checked_request(question), options)
    return ask_until_valid(factory.store, factory.git, errand, read)


def review(
    factory: Factory, span: str | None, options: PlanningOptions, request: str = ""
) -> Review:
    """Have two reviewers judge the git range `span`, or by default the latest work.

    Neither sees the other's verdict.
    """
    git = factory.git
    base, head, subject = _resolve_range(git, span) if span else _latest_work(git)
    if not (diff := commits.diff(git, base, head).decode(errors="replace")):
        raise FactoryError(f"There is nothing to review in {subject}. Name a range: main..HEAD")
    with factory.session() as state:
        reviewers = state.settings.reviewers
    seats = reviewers if isinstance(reviewers, tuple) else (options.seat, options.seat)
    facts = {"diff": clip(diff, MAX_REVIEWED_CHARACTERS), "subject": subject, "request": request}
    facts["files"] = "\n".join(
        commits.printable_path(c.path) for c in commits.changes(git, base, head)
    )
    opinions = []
    for number, seat in enumerate(seats, 1):
        options.person.show_progress(f"Reviewer {number} is reading {subject}")
        errand = Errand(
            "review", "reviewer", facts, seat=seat, commit=with_base_agent_settings(git, base, head)
        )
        opinions.append(ask_until_valid(factory.store, git, errand, _read_opinion))
    return Review(subject, tuple(opinions))


def checked_request(request: str) -> str:
    """Return `request` as text that can be stored, or raise if it is empty or too long."""
    if not (text := storable(request)):
        raise FactoryError("The request is empty. Say what you want in a sentence.")
    if len(text) > MAX_REQUEST_CHARACTERS:
        raise FactoryError(
            f"The request has {len(text):,} characters, over {MAX_REQUEST_CHARACTERS:,}. "
            "Shorten it, and name the rest under context_files in .bandit/config.json."
        )
    return text


def _request_errand(
    factory: Factory, step: str, role: str, request: str, options: PlanningOptions, **more: bool
) -> Errand:
    """Build the agent call that gives `role` the request and a view of the project."""
    view = view_project(factory)
    facts = view.facts | {"request": request, **more}
    return Errand(step, role, facts, seat=options.seat, commit=view.commit)


def _read_opinion(reply: str) -> Opinion:
    """Parse a reviewer's reply, or raise if it has no verdict."""
    if not (verdict := read_reply(reply).sound_verdict):
        raise FactoryError("It has no line `VERDICT:` with pass, fail or uncertain.")
    return Opinion(verdict, reply.strip())


def _resolve_range(git: Git, span: str) -> tuple[str, str, str]:
    """Return the merge base, the end commit and the name of a range such as main..HEAD.

    A side that is left out is HEAD.
    """
    start, _, end = span.partition("..." if "..." in span else "..")
    found = []
    for name in (start or "HEAD", end or "HEAD"):
        if not (commit := git.resolve(name)):
            raise FactoryError(f"git knows no commit '{name}'. Write a range as in main..HEAD.")
        found.append(commit)
    return git.ask("merge-base", *found) or found[0], found[1], span


def _latest_work(git: Git) -> tuple[str, str, str]:
    """Return the base, the head and a description of what to review by default.

    That is the unpushed work, or else the uncommitted changes, or else the last commit.
    """
    head = git.resolve("HEAD") or empty_commit(git)
    on_disk = working_commit(git, [".spec"])
    # What the snapshot leaves out must not read as deleted.
    touched = (c for c in commits.changes(git, head, on_disk) if not _is_left_out(git, c))
    now = commits.overlay(git, head, {change.path: change.after for change in touched})
    pushed = git.ask("merge-base", "@{upstream}", head) or head
    if pushed != head:
        return pushed, now, "the work that is not pushed"
    if now != head:
        return head, now, "the uncommitted changes"
    return git.resolve("HEAD^") or empty_commit(git), head, "the last commit"


def _is_left_out(git: Git, change: commits.Change) -> bool:
    """Tell whether a file seems deleted only because the snapshot of the checkout omits it."""
    return not change.after.exists and (git.root / change.path).is_file()
