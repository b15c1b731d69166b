"""The `compare` step: runs each green attempt's new tests on the code of the others."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.redaction import for_use
from bandit_py.gate.attempts.cross_runs import cross_runs
from bandit_py.steps.attempts.changes import change_of
from bandit_py.steps.check_runner import check_runner_for
from bandit_py.steps.context import StepContext


def compare(context: StepContext) -> e.StepEnded:
    """Return how the attempts did on each other's tests. Hidden checks take no part."""
    services = context.services
    changes = [change_of(context, each) for each in context.card.attempts.candidates]
    for change in changes:
        change.request = for_use(change.request, services.secrets)
    runs = cross_runs(check_runner_for(context, {}), changes, _text_of(context.card))
    return context.event(
        e.AttemptsCompared,
        runs=tuple(runs),
        changed_lines={each.number: each.changed_lines() for each in changes},
        test_diffs={each.number: services.blobs.put_text(each.tests_diff()) for each in changes},
    )


def _text_of(card: Card) -> str:
    """Return all that people have asked of the card. A name in it is private to no attempt."""
    spec = card.spec
    parts = [spec.title, spec.body, *spec.accept, *spec.checks]
    if spec.issue:
        parts += [spec.issue.title, spec.issue.text]
    parts += [message.text for message in card.history(e.MessageSent)]
    parts += [retry.note for retry in card.history(e.CardRetried) if retry.note]
    return "\n".join(parts)
