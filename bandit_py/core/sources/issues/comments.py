"""Decides what is told on a card's issue, and which replies answer the card's question."""

import hashlib
import re
import textwrap
from collections.abc import Iterable

from bandit_py.core import events as e
from bandit_py.core.attempts.question import read_choice
from bandit_py.core.attempts.ranking import in_dispute
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.sources.issues.labels import MAX_COMMENTS_CHARACTERS, MayWrite, own_words
from bandit_py.core.sources.issues.records import Comment, LabelledIssue
from bandit_py.core.sources.issues.state import wants_comments
from bandit_py.core.state import State
from bandit_py.core.text import clip, printable

MARKER_START = "<!-- factory "
MAX_QUESTION_CHARACTERS = 10_000


def untold(state: State, card: Card) -> e.CardEvent | None:
    """Return the card's landing, open question or pull request, if it is still to be told."""
    if not wants_comments(card.spec, state.settings):
        return None
    if landing := state.issues.untold_landings.get(card.id):
        return next(event for event in card.events if event.seq == landing)
    news: list[e.CardEvent] = []
    if (latest := card.delivery.pull_request) and card.column not in ("done", "cancelled"):
        news.append(next(p for p in card.history(e.PullRequestPushed) if p.url == latest.url))
    if card.hold and open_question(card):
        news.append(card.hold)
    return next((event for event in news if not is_told(card, event)), None)


def is_told(card: Card, event: e.CardEvent) -> bool:
    """Tell whether the log says that this event of the card was told on its issue."""
    return any(told.about == event.seq for told in card.history(e.IssueTold))


def marker(event: e.CardEvent) -> str:
    """Return the unseen first line by which the comment on an event is found after a crash."""
    key = hashlib.sha256(f"{event.card} {event.seq} {event.ts}".encode()).hexdigest()
    return f"{MARKER_START}{key[:20]} -->"


def comment_text(card: Card, event: e.CardEvent) -> str:
    """Return the Markdown that tells of a question, a pull request or a landing."""
    name = f"Card {card.id} of the factory"
    match event:
        case e.CardHeld():
            question = clip(printable(event.subject or ""), MAX_QUESTION_CHARACTERS)
            # In a code block, an agent's words mention nobody and load no picture.
            return (
                f"{name} has a question. A reply by someone with write permission answers it.\n\n"
                + textwrap.indent(question, "    ")
            )
        case e.PullRequestPushed():
            return f"{name} has a pull request: {event.url}"
        case e.CardLanded(commit=str(commit), stays=True):
            return f"{name} is done, as commit {commit} on the branch `{card.branch}`."
        case e.CardLanded(commit=str(commit)):
            return f"{name} has landed on `{card.spec.onto}`, as commit {commit}."
    return f"{name} is done, with nothing to change."


def without_local_paths(text: str, folders: Iterable[str]) -> str:
    """Replace each path in one of the folders. A route such as `/api/users` is in none."""
    starts = "|".join(map(re.escape, sorted({"~", *folders}, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{starts})(?:/[^\s'\"`)]*|(?<!~)(?![\w-]))", "[local path]", text)


def comments_after(issue: LabelledIssue, event: e.CardEvent) -> tuple[Comment, ...] | None:
    """Return the comments after the one that told of the event, or None if there is no such one."""
    for index, comment in enumerate(issue.comments.nodes):
        if (comment.body or "").startswith(marker(event)):
            return issue.comments.nodes[index + 1 :]
    return None


def may_have_reply(card: Card, listed: LabelledIssue) -> bool:
    """Tell whether the card's question is on the issue, and is not its last comment."""
    if not (card.hold and open_question(card) and is_told(card, card.hold)):
        return False
    return comments_after(listed, card.hold) != ()


def answer(card: Card, issue: LabelledIssue, may_write: MayWrite) -> e.CardRetried | None:
    """Return the answer that maintainers' replies give to the card's open question, if any do.

    Our own comments come from a maintainer's login too, and are known by their marker.
    """
    later = comments_after(issue, card.hold) if card.hold else None
    replies = [
        own_words(comment)
        for comment in later or ()
        if not (comment.is_minimized or (comment.body or "").startswith(MARKER_START))
        and _is_answer(card, own_words(comment))
        and may_write(comment.author)
    ]
    if not replies:
        return None
    note = clip("\n\n".join(replies), MAX_COMMENTS_CHARACTERS)
    return e.CardRetried(card=card.id, note=note, question=open_question(card))


def _is_answer(card: Card, words: str) -> bool:
    """Tell whether the words say something, and choose no reading that the card does not offer."""
    chosen, _ = read_choice(words)
    if chosen is not None and card.attempts.stage == "comparing":
        return chosen in in_dispute(card.attempts)
    return bool(words)
