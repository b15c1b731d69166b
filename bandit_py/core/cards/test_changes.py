"""The rules by which two blind reviewers accept a changed expectation in place of a person."""

from typing import Literal

from bandit_py.core.cards.approvals import unapproved_breaks, unapproved_edits
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import MAX_ASKS
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.replies import Verdict
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult

CHAIRS = (0, 1)


def review_test_change(card: Card, settings: Settings) -> Start | Literal["fail"] | None:
    """Return the next reviewer's turn on a test change, or "fail" if both refuse it.

    None means that grading goes on. Unless both have accepted, a person is asked after that.
    """
    if not is_for_reviewers(card, settings):
        return None
    for chair in CHAIRS:
        answers = _answers(card, chair)
        if not any(answers) and len(answers) < MAX_ASKS:
            return Start(card.id, "grade", "reviewer", occasion="test_change", chair=chair)
    return "fail" if reviewers_verdicts(card) == ["fail", "fail"] else None


def is_for_reviewers(card: Card, settings: Settings) -> bool:
    """Tell whether all that needs approval in the work is what its tests expect."""
    gate = card.attempt.gate
    if settings.test_changes != "reviewers" or gate is None or card.is_plain_revert:
        return False
    if card.spec.review or "land" in settings.approval or unapproved_breaks(card, gate):
        return False  # A person reads it anyway.
    edits = unapproved_edits(card, gate)
    return bool(edits) and set(edits) <= set(gate.expectations) - set(gate.own_files)


def reviewers_verdicts(card: Card) -> list[Verdict | None]:
    """Return the last word of each reviewer who was asked about the work's test change."""
    return [answers[-1] for chair in CHAIRS if (answers := _answers(card, chair))]


def is_accepted_by_reviewers(card: Card) -> bool:
    """Tell whether both reviewers accepted the test change of the work as it stands."""
    return reviewers_verdicts(card) == ["pass", "pass"]


def accepted_by(card: Card) -> str | None:
    """Return who accepted the work's changes to tests and checks, or None if nobody has."""
    gate = card.attempt.gate
    if gate is None or not (gate.guarded or gate.breaks) or card.is_plain_revert:
        return None
    if not (unapproved_edits(card, gate) or unapproved_breaks(card, gate)):
        return "a person"
    return "two reviewers" if is_accepted_by_reviewers(card) else None


def unexpected_edits(card: Card, result: GateResult, is_landing: bool) -> list[str]:
    """Return the guarded edits that a green needs, and that nobody accepted or will be asked about.

    Once some edits are accepted the gate lets all pass, so these must turn it red afterwards.
    """
    attempt = card.attempt
    edits = [path for path in unapproved_edits(card, result) if path in result.guarded]
    if card.is_plain_revert:
        return []
    if not is_landing:
        is_declared = attempt.work_turn and attempt.work_turn.said.test_change
        return edits if attempt.approval and not is_declared else []
    reviewed = attempt.gate.expectations if attempt.gate and is_accepted_by_reviewers(card) else ()
    return [path for path in edits if not (path in reviewed and path in result.expectations)]


def _answers(card: Card, chair: int) -> list[Verdict | None]:
    """Return one reviewer's verdicts on the test change of the work as it stands, oldest first."""
    review = card.attempt.test_review
    gate = card.attempt.gate
    if not (review and gate and review.gate.commit == gate.commit):
        return []
    return [each.said.sound_verdict for each in review.turns if each.turn.chair == chair]
