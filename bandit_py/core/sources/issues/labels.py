"""Decides what a label means for the board: a new card, a card's return, its end, or nothing."""

from collections.abc import Callable, Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.spec import Issue
from bandit_py.core.config.sources import IssuesSource
from bandit_py.core.describe.waiting_reasons import closing_of
from bandit_py.core.sources.issues.records import Actor, Change, Comment, LabelledIssue
from bandit_py.core.sources.issues.state import is_from
from bandit_py.core.state import State
from bandit_py.core.text import clip, one_line

MAX_COMMENTS_CHARACTERS = 60_000

MayWrite = Callable[[Actor | None], bool]


def is_new_request(state: State, source: IssuesSource, issue: LabelledIssue, now: float) -> bool:
    """Tell whether the issue's labelling is still to be judged, and could start work now."""
    if state.issues.is_skipped(source, issue.number, issue.labelling_id(source.label)):
        return False
    number = state.issues.card_for(issue)
    if number is None:
        return not state.sources[source.name].full_until(source, now)
    if number not in state.cancelled_ids:
        return False
    card = state.cards[number]
    return is_from(card.spec, source) and closing_of(card) is not None


def refusal(issue: LabelledIssue, label: str, may_write: MayWrite) -> str | None:
    """Return why the issue's labelling starts no work, or None if it does."""
    labelling = issue.labelling(label)
    if labelling is None or labelling.actor is None:
        return "GitHub does not say who labelled it."
    if issue.is_changed_since(labelling.created_at):
        return "Its text or title has changed since it was labelled."
    if not may_write(labelling.actor):
        return f"{one_line(labelling.actor.login)}, who labelled it, has no write permission."
    return None


def skip(source: IssuesSource, issue: LabelledIssue, reason: str) -> e.IssueSkipped:
    """Return the event after which only a new labelling of the issue counts."""
    labelling = issue.labelling_id(source.label)
    return e.IssueSkipped(
        source=source.name,
        number=issue.number,
        url=str(issue.url),
        labelling=labelling,
        reason=reason,
    )


def card_fields(issue: LabelledIssue, labelling: Change, may_write: MayWrite) -> dict[str, object]:
    """Return the title, body and issue of a card. Only maintainers' own words are in the body."""
    trusted = []
    untrusted = []
    for comment in issue.comments.nodes:
        if comment.is_minimized or not comment.author:
            continue
        heading = f"{comment.author.login} commented on the issue:"
        if may_write(comment.author):
            if words := own_words(comment):
                trusted.append(f"{heading}\n\n{words}")
        elif (comment.last_edited_at or comment.created_at) < labelling.created_at:
            untrusted.append(f"{heading}\n\n{comment.body}")
    title = one_line(issue.title or "") or f"Issue {issue.number}"
    text = "\n\n".join(filter(None, [issue.body, _joined(untrusted)]))
    quoted = Issue(number=issue.number, url=str(issue.url), title=title, text=text, id=issue.id)
    return {"title": title, "body": _joined(trusted), "issue": quoted}


def own_words(comment: Comment) -> str:
    """Return a comment without the lines that it quotes, which may be a stranger's."""
    lines = (comment.body or "").split("\n")
    return "\n".join(line for line in lines if not line.lstrip().startswith(">")).strip()


def revival(card: Card, fields: dict[str, object]) -> Iterator[e.CardEvent]:
    """Yield the events that bring a cancelled card back, with the issue as it is labelled now."""
    spec = card.spec.changed(f"Card {card.id}", **fields)
    if spec != card.spec:
        yield e.CardEdited(card=card.id, spec=spec)
    yield e.CardRetried(card=card.id)


def may_cancel(card: Card) -> bool:
    """Tell whether the card is open, has never landed, and is not landing or merged."""
    is_too_late = card.is_landing or card.delivery.merge or card.history(e.CardLanded)
    return card.column in OPEN_COLUMNS and not is_too_late


def withdrawal(issue: LabelledIssue, label: str) -> str | None:
    """Return how the issue has stopped asking for work, or None if it still does."""
    if issue.state == "CLOSED":
        return "Its issue was closed."
    if not any(each.is_named(label) for each in issue.labels.nodes):
        return "Its issue lost the label."
    return None


def _joined(comments: list[str]) -> str:
    """Return the comments as one text, within the limit."""
    return clip("\n\n".join(comments), MAX_COMMENTS_CHARACTERS)
