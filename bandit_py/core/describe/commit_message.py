"""Writes the message of the one commit that a card lands as."""

import re
from collections.abc import Callable

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.commit_text import agent_body, agent_subject, short_subject, wrapped
from bandit_py.core.describe.receipt import trailers
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.text import one_line, printable

# The templates that the factory ships. One that a user wrote is laid out as they wrote it.
_SHIPPED = ("actor", "{title}\n\n{criteria}", "{type}: {subject}\n\n{criteria}")
# The rest of a summary, from the sentence in which it was cut for its length.
_CUT_OFF = re.compile(r"[^.\n]*\n\[\.\.\. [\d,]+ characters left out.*", re.DOTALL)
_CONVENTIONAL = re.compile(r"(?P<type>[a-z]+(\([^)]*\))?!?): (?P<subject>.+)")
_TYPES = {
    "revert": r"^revert",
    "fix": r"^(fix|repair|correct|stop|prevent|handle)|\b(bug|crash|flaky)",
    "docs": r"^document|\b(docs|readme|typos?)\b",
    "test": r"^(test|cover)|^add (\w+ )?tests?\b",
    "refactor": r"^(refactor|rename|move|extract|simplify|split|clean)",
    "perf": r"^(speed|optimi[sz]e)",
    "chore": r"^(bump|upgrade|pin)",
}


def commit_message(card: Card, template: str, redact: Callable[[str], str] = str) -> str:
    """Return the message of a card's commit: the filled template, the gate's notes and trailers.

    `redact` gets the text before it is cut and wrapped, which could split a secret.
    """
    is_actors = takes_actors_words(template)
    subject, body = _subject_and_body(card, template, redact)
    parts = [subject]
    if is_actors or template in _SHIPPED:
        parts = [short_subject(subject)]
        if parts[0] != subject.rstrip(". "):
            parts.append(wrapped(subject))
    parts.append(body)
    if card.spec.reverts:
        parts.append(f"This reverts commit {card.spec.reverts}.")
    elif card.attempt.gate and not is_actors:
        parts += [agent_body(redact(one_line(note, 500))) for note in card.attempt.gate.notes]
    if card.spec.issue:
        parts.append(card.spec.issue.closing_line)
    parts.append("\n".join(trailers(card)))
    return redact(printable("\n\n".join(filter(None, parts)))) + "\n"


def commit_subject(card: Card, settings: Settings, redact: Callable[[str], str] = str) -> str:
    """Return the first line of the card's commit message, cut to 256 characters."""
    return commit_message(card, settings.commit_template, redact).partition("\n")[0][:256]


def takes_actors_words(template: str) -> bool:
    """Tell whether the template is `actor`, which takes the actor's subject and summary."""
    return template.lower() == "actor"


def was_message_refused(card: Card) -> bool:
    """Tell whether the user's `commit-msg` hook has ever sent the card back."""
    gates = (returned.gate for returned in card.history(e.CardReturned))
    return any(gate and gate.refused_by_hook == "commit-msg" for gate in gates)


def _subject_and_body(card: Card, template: str, redact: Callable[[str], str]) -> tuple[str, str]:
    """Fill the template. Once a hook has refused it, any template takes the actor's subject."""
    fields = _template_fields(card)
    said_subject, summary = actors_words(card)
    actors_subject = agent_subject(redact(said_subject))
    if takes_actors_words(template):
        body = agent_body(redact(_CUT_OFF.sub("", summary)))
        return actors_subject or redact(fields["title"]), body or fields["criteria"]
    filled = redact(template.format_map(fields).strip() or card.spec.title)
    subject, _, body = filled.partition("\n")
    if actors_subject and was_message_refused(card):
        subject = actors_subject
    return subject, body.strip("\n")


def actors_words(card: Card) -> tuple[str, str]:
    """Return the actor's latest subject and its summary of the whole change, or "" for either.

    A turn that only strengthens or mends finished work tells of that addition, so the earlier
    summary stays, unless the message itself was the thing to mend. A new subject after a return
    means that the change is now another, as when other work has done a part of it.
    """
    subject = ""
    summary = ""
    is_addition = False
    for event in without_other_attempts(card).events:
        match event:
            case e.CardLanded():
                subject = ""
                summary = ""
                is_addition = False
            case e.CardReturned(gate=gate):
                is_addition = not (gate and gate.refused_by_hook == "commit-msg")
            case e.PullRequestReturned():
                is_addition = True
            case e.CardRetried(note=note, question=None) if note:
                is_addition = False  # The person may have asked for other work.
            case e.TurnFinished(said=said) if event.step in WORK_STEPS:
                if event.seq in card.discarded_results or said.question or said.no_change:
                    continue
                if subject and said.commit_message not in (None, subject):
                    is_addition = False
                subject = said.commit_message or subject
                if not (summary and (is_addition or event.step == "strengthen")):
                    summary = said.summary or summary
    return subject, summary


def _template_fields(card: Card) -> dict[str, str]:
    """Return the values that a commit template can use, with a guessed Conventional Commit type."""
    title = one_line(card.spec.title)
    typed = _CONVENTIONAL.fullmatch(title)
    guessed = (kind for kind, words in _TYPES.items() if re.search(words, title, re.IGNORECASE))
    criteria = (wrapped(f"- {one_line(criterion)}") for criterion in card.spec.accept[:20])
    return {
        "id": str(card.id),
        "title": title,
        "type": typed["type"] if typed else next(guessed, "feat"),
        "subject": _without_capital(typed["subject"] if typed else title),
        "criteria": "\n".join(criteria),
        "evidence": str(card.evidence),
    }


def _without_capital(subject: str) -> str:
    """Start a conventional subject with no capital. A name such as `FloatRange` is quoted."""
    first_word = re.match(r"\w*", subject)
    if not (first_word and subject[0].isupper()):
        return subject
    name = first_word[0]
    if name == name.capitalize():
        return subject[0].lower() + subject[1:]
    return f"`{name}`{subject.removeprefix(name)}"
