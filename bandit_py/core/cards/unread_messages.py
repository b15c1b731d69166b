"""Tells how far a person's message has come on its way to a role."""

from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card

MessageStatus = Literal["queued", "delivered", "read"]


def message_status(card: Card, message: e.MessageSent) -> MessageStatus:
    """Return whether a person's message is queued, delivered to the running turn, or read."""
    if message not in card.unread:
        return "read"
    return "delivered" if message.seq in card.running.delivered else "queued"
