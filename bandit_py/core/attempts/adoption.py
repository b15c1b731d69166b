"""Decides what the chosen attempt still needs: another round, or tests of the other attempts."""

from bandit_py.core import events as e
from bandit_py.core.attempts.question import answer_to_dispute, read_choice
from bandit_py.core.attempts.ranking import catches_more, share_of_probes_missed
from bandit_py.core.attempts.state import Attempts, EndedAttempt
from bandit_py.core.cards.approvals import gate_edits
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import GateResult


def is_just_approved(card: Card) -> bool:
    """Tell whether a person's approval of the present attempt is the last thing in its dialogue."""
    return card.attempt.is_approved and isinstance(card.dialogue.last_event, e.CardApproved)


def needs_round(card: Card, chosen: EndedAttempt) -> bool:
    """Tell whether the attempt is unfinished, or a person has asked for more since it ended."""
    choice = card.attempts.choice
    if not chosen.is_candidate or (choice and choice.needs_round):
        return True
    answer = answer_to_dispute(card)
    for retry in card.history(e.CardRetried):
        request = retry.note or ""
        if retry == answer:
            _, request = read_choice(request)  # An attempt's number alone asks for nothing.
        if request and retry.seq > chosen.seq:
            return True
    return False


def lenders(card: Card, chosen: EndedAttempt) -> list[EndedAttempt]:
    """Return the attempts whose tests the chosen one passes, if those may add something.

    Work that waits for a person, or that a person picked, stays as they were shown it.
    """
    attempts = card.attempts
    gate = chosen.attempt.gate
    if not (gate and attempts.may_borrow and attempts.choice) or attempts.choice.by == "person":
        return []
    if chosen.outcome != "passed" or gate_edits(gate) or needs_round(card, chosen):
        return []
    return [
        attempts.ended[number]
        for number in _possible_lenders(attempts, chosen.number)
        if gate.survivors or catches_more(attempts, number, chosen.number)
    ]


def borrowed_tests_help(attempts: Attempts, gate: GateResult) -> bool:
    """Tell whether the gate found that borrowed tests add something, and change nothing else."""
    before = attempts.ended[attempts.number].attempt.gate
    if before is None or not gate.green or gate_edits(gate) or gate.breaks:
        return False
    if (gate.concerns, gate.evidence) != (before.concerns, before.evidence):
        return False
    return share_of_probes_missed(gate) < share_of_probes_missed(before) or any(
        catches_more(attempts, number, attempts.number)
        for number in _possible_lenders(attempts, attempts.number)
    )


def _possible_lenders(attempts: Attempts, number: int) -> list[int]:
    """Return the attempts that passed their grading, and whose every test passes on this one."""
    return [
        run.tests_of
        for run in attempts.runs
        if run.code_of == number
        and run.passed
        and not (run.failed or run.unusable)
        and attempts.ended[run.tests_of].outcome == "passed"
    ]
