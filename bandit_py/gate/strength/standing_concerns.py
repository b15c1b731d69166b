"""Keeps a concern that the actor answered only by dropping the tests that it was about."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import GateResult
from bandit_py.core.events.strength import ChangeFacts, Concern

DROPPED = (
    " That was found in an earlier version of the work. Dropping those tests or that check "
    "does not settle it: add a test that runs, and that fails without the change."
)


def last_green_gate(card: Card) -> GateResult | None:
    """Return the latest green gate of the card's work that has not landed, if there is one."""
    for event in reversed(card.events):
        match event:
            case e.CardLanded():
                return None
            case e.GateFinished(step="gate", result=result) if result.green:
                return result
    return None


def with_standing_concerns(result: GateResult, earlier: GateResult | None) -> GateResult:
    """Return `result` with those concerns of the card's last green gate that it only avoids."""
    if not (earlier and earlier.facts and result.facts) or result.evidence == "proven":
        return result
    found_again = {concern.kind for concern in result.concerns}
    was_noticed = any(probe.noticed for probe in result.probes)
    kept = [
        concern.model_copy(update={"text": concern.text.removesuffix(DROPPED) + DROPPED})
        for concern in earlier.concerns
        if concern.kind not in found_again
        and _is_only_avoided(concern, earlier.facts, result.facts, was_noticed)
    ]
    if result.evidence == "shown" and any(concern.kind == "unnoticed" for concern in kept):
        result = result.with_evidence("held")
    return result.with_concerns((*result.concerns, *kept))


def _is_only_avoided(
    concern: Concern, before: ChangeFacts, now: ChangeFacts, was_noticed: bool
) -> bool:
    """Tell whether the concern's tests are gone, with nothing in their place."""
    old_names = {*before.own_tests, *concern.subjects}
    names = set(now.own_tests)
    # An import that is left behind makes a dropped test's file look changed.
    if names - old_names - {name.partition("::")[0] for name in old_names}:
        return False
    if concern.kind == "skipped":
        return not names.issuperset(concern.subjects)
    has_tests = any("::" in name or name in concern.subjects for name in names)
    if concern.kind == "unnoticed":
        return not (has_tests or was_noticed)
    return concern.kind in ("never-red", "no-assertion") and not has_tests
