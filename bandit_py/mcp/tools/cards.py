"""The tools that add a card and steer it."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from bandit_py.actions.everyday.task import CardAttachments, add_card
from bandit_py.actions.steer.answer import answer as answer_card
from bandit_py.actions.steer.retry import retry as retry_card
from bandit_py.core.cards.spec import AttemptCount
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.errors import FactoryError
from bandit_py.mcp.tools.common import (
    WARNINGS,
    Accept,
    Allow,
    CardId,
    Checks,
    Result,
    open_current_factory,
    without_none,
)


def task(
    title: Annotated[str, Field(description="What to do, in one line.")],
    body: Annotated[
        str | None, Field(description="All that the actor must know. It does not see this chat.")
    ] = None,
    accept: Accept = None,
    checks: Checks = None,
    holdouts: Annotated[
        list[str] | None, Field(description="Checks that the actor never sees.")
    ] = None,
    allow: Allow = None,
    files: Annotated[
        list[str] | None,
        Field(description="Uncommitted files that the card starts with, such as a failing test."),
    ] = None,
    after: Annotated[list[int] | None, Field(description="Cards that must land first.")] = None,
    priority: Annotated[int, Field(description="Higher goes first.")] = 0,
    review: Annotated[bool, Field(description="Hold green work for the user.")] = False,
    onto: Annotated[
        str | None, Field(description="The branch to land on; by default the current one.")
    ] = None,
    once: Annotated[
        bool, Field(description="Its checks do not stay in force for later cards.")
    ] = False,
    attempts: Annotated[
        AttemptCount | None,
        Field(description="Independent attempts, of which the best lands. Each costs as a card."),
    ] = None,
) -> Result:
    """Add a card to the backlog. Its checks count as the user's own, so show them to the user."""
    fields = without_none(
        title=title, body=body, accept=accept, checks=checks, allow=allow, after=after
    )
    fields |= without_none(
        priority=priority, review=review, onto=onto, once=once, attempts=attempts
    )
    if any("\0" in name for name in files or ()):
        raise FactoryError("files: a path holds a NUL character. Fix it and try again.")
    factory = open_current_factory()
    added = add_card(factory, fields, CardAttachments(list(map(Path, files or ())), holdouts or ()))
    WARNINGS.extend(added.warnings)
    return card_view(factory.store.state, added.card) | {"daemon_runs": added.daemon_runs}


def retry(
    id: CardId,
    note: Annotated[str | None, Field(description="For the actor.")] = None,
    accept: Accept = None,
    checks: Checks = None,
    allow: Allow = None,
) -> Result:
    """Send a card back to the backlog, with fresh rounds. A list replaces what the card had."""
    factory = open_current_factory()
    card = retry_card(factory, id, note, without_none(accept=accept, checks=checks, allow=allow))
    return card_view(factory.store.state, card)


def answer(
    id: CardId,
    text: Annotated[str, Field(description="The user's answer. An option's number is enough.")],
) -> Result:
    """Answer a card's `question`, so that its actor goes on. Put the question to the user first."""
    factory = open_current_factory()
    card = answer_card(factory, id, text)
    return card_view(factory.store.state, card)


def chat(
    role: Annotated[str, Field(description="Such as critic, actor or master.")],
    message: Annotated[str, Field(description="What to say or ask.")],
    card: Annotated[
        int | None, Field(description="The card in question; by default the only one in flight.")
    ] = None,
    ask: Annotated[bool, Field(description="Only ask: steer nothing.")] = False,
    now: Annotated[bool, Field(description="Interrupt the running turn.")] = False,
) -> Result:
    """Talk to a role, which costs a model turn. Unless `ask` is set the message steers the card,
    or with no card stands as guidance for every card."""
    from bandit_py.actions.steer.chat import card_in_question
    from bandit_py.actions.steer.chat_input import ChatSession

    factory = open_current_factory()
    role = role.lower()
    receipts: list[str] = []
    pieces: list[str] = []
    session = ChatSession(card_in_question(factory, role, card))
    prefix = ""
    if ask:
        prefix = "/ask"
    elif now:
        prefix = "/now"
    if warning := session.take(factory, role, prefix, message, receipts.append, pieces.append):
        WARNINGS.append(warning)
    return {"receipt": next(iter(receipts), None), "answer": "".join(pieces).strip() or None}
