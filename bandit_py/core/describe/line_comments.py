"""Turns a person's comments on lines of a diff into one note for the actor."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from bandit_py.core.errors import FactoryError
from bandit_py.core.record import Record
from bandit_py.core.text import one_line

MAX_QUOTED_CHARACTERS = 300


class LineComment(Record):
    """What a person says about one line."""

    path: str
    line: int  # In the old file if `is_removed`, and otherwise in the new one.
    is_removed: bool = False
    is_outdated: bool = False  # The diff has changed since, and no longer has that line there.
    code: str
    text: str


def read_comments(posted: str) -> list[LineComment]:
    """Return the comments of a JSON list, without those that say nothing."""
    try:
        comments = TypeAdapter(list[LineComment]).validate_json(posted)
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise FactoryError(f"The comments cannot be read: {cause}. Reload the page.") from None
    return [comment for comment in comments if comment.text.strip()]


def review_note(remark: str, comments: Sequence[LineComment]) -> str:
    """Return the remark on the whole change, then each comment under its place and its code."""
    ordered = sorted(comments, key=lambda comment: (comment.path, comment.line))
    heading = "Comments on lines of your change. Deal with each one." if comments else ""
    parts = (remark.strip(), heading, *map(_describe_comment, ordered))
    return "\n\n".join(filter(None, parts))


def _describe_comment(comment: LineComment) -> str:
    """Return one comment. Its path and code keep to one line each, since an agent wrote them."""
    place = f"{' '.join(comment.path.splitlines())}:{comment.line}"
    if comment.is_removed:
        place += " (a line that you removed, by its old number)"
    if comment.is_outdated:
        place += " (in an earlier version of the change)"
    return f"{place}\n> {one_line(comment.code, MAX_QUOTED_CHARACTERS)}\n{comment.text.strip()}"
