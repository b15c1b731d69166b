"""Finds and reads a person's answer to the question of which attempt reads the card right."""

import re

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card

# A number counts only where it clearly ends, so that "2 decimals" and "1, 2" name no attempt.
_CHOICE = r"""(?isx)
    \W* (?:(?:attempt|option|reading|number)\W*)? (\d{1,3})
    (?: \W* (?:please\W*)?
      | (?: [ ]*[.,:;)–—\n-](?!\d)\s*+(?!\d+\W*$) | \s+(?=but\b|because\b) ) (.*) )
"""


def answer_to_dispute(card: Card) -> e.CardRetried | None:
    """Return the retry that followed the question about the card's attempts, if there is one."""
    comparison = card.attempts.comparison
    if comparison is None:
        return None
    is_asked = False
    for event in card.events:
        match event:
            case _ if event.seq < comparison.seq:
                continue
            case e.AttemptChosen():
                break
            case e.CardHeld(code="question"):
                is_asked = True
            case e.CardRetried() if is_asked:
                return event
    return None


def read_choice(answer: str) -> tuple[int | None, str]:
    """Return the number that an answer starts with, if any, and the rest of its words."""
    if match := re.fullmatch(_CHOICE, answer.strip()):
        return int(match[1]), match[2] or ""
    return None, answer
