"""Says why a card's work deserves a closer look, and ranks cards by that."""

from bandit_py.core.attempts.findings import failed_tests_of_others
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import grader_notes, ruled_concerns
from bandit_py.core.cards.test_changes import is_accepted_by_reviewers
from bandit_py.core.describe.findings import noticed_no_probe
from bandit_py.core.events.strength import ChangeFacts
from bandit_py.core.text import count


def risks(card: Card) -> list[str]:
    """Return a short sentence on each risk of the card's work, the gravest first."""
    return [sentence for applies, sentence in _all_risks(card) if applies]


def risk_rank(card: Card) -> tuple[bool, ...]:
    """Return a value that is greater for a riskier card.

    The gravest risk that only one of two cards has decides between them, and last a grader's note.
    """
    return (*(bool(applies) for applies, _ in _all_risks(card)), bool(grader_notes(card)))


def _all_risks(card: Card) -> list[tuple[object, str]]:
    """Return every risk, the gravest first, each with a value that is true if the card has it."""
    gate = card.attempt.gate
    facts = (gate and gate.facts) or ChangeFacts()
    concerns = ruled_concerns(card)
    cleared = sum(each.ruling == "cleared" for each in concerns)
    uncleared = len(concerns) - cleared
    survivors = len(gate.survivors) if gate else 0
    # A revert and a card that changed nothing have no new behaviour to prove.
    evidence = None if card.is_plain_revert or (gate and gate.empty) else card.evidence
    is_unnoticed = evidence == "held" and noticed_no_probe(gate)
    alters_tests = facts.changed_tests or facts.removed_tests
    failed = len(failed_tests_of_others(card))
    return [
        (is_accepted_by_reviewers(card), "No person has read its changes to what tests expect."),
        (uncleared, f"Grading did not clear {count(uncleared, 'concern')}."),
        (failed, f"It fails {count(failed, 'test')} that another attempt wrote."),
        (is_unnoticed, "Its tests noticed no break made on purpose in its code."),
        (evidence in ("none", "held") and not is_unnoticed, "No check shows that it works."),
        (facts.ci_files, "It changes CI."),
        (facts.new_dependencies, "It adds dependencies."),
        (gate and gate.breaks, "It breaks an earlier card's check."),
        (alters_tests or (gate and gate.guarded), "It changes existing tests or guarded files."),
        (cleared, f"The gate had {count(cleared, 'concern')}, which grading cleared."),
        (survivors and not is_unnoticed, f"Its tests missed {count(survivors, 'probe')}."),
    ]
