"""Puts a person's messages to a role and the role's replies together as one conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bandit_py.core.cards.unread_messages import MessageStatus


@dataclass
class Exchange:
    """One message of the user's and its reply, which is still arriving while `is_open`."""

    asked: str
    reply: str = ""
    note: str = ""  # What became of the message when it was sent.
    problem: str | None = None  # Why no reply came.
    status: MessageStatus | None = None  # None unless it steers a card.
    is_open: bool = False


def conversation(
    statuses: Mapping[str, MessageStatus],
    answered: Sequence[tuple[str, str]],
    recent: Sequence[Exchange],
) -> list[Exchange]:
    """Return each exchange once, oldest first.

    `statuses` has the messages sent to the card, `answered` the messages and replies in the log,
    and `recent` those of the open chat, which the log may have too.
    """
    exchanges = [Exchange(asked, reply) for asked, reply in answered]
    place = len(exchanges)
    for text in reversed(list(statuses)):
        places = [index for index, each in enumerate(exchanges) if each.asked == text]
        if places:
            place = places[0]
        else:
            exchanges.insert(place, Exchange(text))
    for each in recent:
        if places := [index for index, old in enumerate(exchanges) if old.asked == each.asked]:
            del exchanges[places[-1]]
    return [replace(each, status=statuses.get(each.asked)) for each in (*exchanges, *recent)]
