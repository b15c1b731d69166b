"""What the grader's, or the two reviewers', verdicts add up to."""

from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import MAX_ASKS
from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.cards.moves import Start, hold_for_approval
from bandit_py.core.cards.replies import Reply
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import CheckRun
from bandit_py.core.phases.already_implemented import covers_each_task

OVERRULING_CONFIDENCE = 0.5


def weigh_verdicts(card: Card, settings: Settings) -> Literal["pass", "fail"] | Start | e.CardHeld:
    """Or the seat that has yet to answer. An unreadable reply retries it, never the actor."""
    role, answers = grading_role(card, settings), []
    is_panel = role == "reviewer"
    for chair in range(2 if is_panel else 1):
        replies = [
            t.said for t in card.dialogue.turns if t.step == "grade" and t.turn.chair == chair
        ]
        answer = next((s for s in replies if s.sound_verdict and covers_each_task(card, s)), None)
        if answer is None and len(replies) < MAX_ASKS:
            return Start(card.id, "grade", role, chair=chair)
        answers.append(answer)
    return _panel(card, answers) if is_panel else _alone(card, answers[0])


def grading_role(card: Card, settings: Settings) -> str:
    return "reviewer" if settings.reviewers or card.spec.reviewers else "grader"


def fails_alike(card: Card) -> bool:
    """Whether the last two rounds ended on the same failures."""
    endings: list[object] = []
    for event in card.events:
        if isinstance(event, e.TurnFinished) and event.step == "work":
            endings.append(None)
        elif endings and isinstance(event, e.GateFinished) and event.step == "gate":
            gate = event.result
            endings[-1] = gate.cause and (gate.cause, set(map(_sign, gate.reds)))
        elif endings and isinstance(event, e.TurnFinished) and event.step == "grade":
            unmet = [number for number, met in (event.said.criteria or {}).items() if not met]
            endings[-1] = unmet or event.turn.reply
    return (
        min(card.counters.tries, len(endings)) >= 2
        and endings[-1] is not None
        and endings[-1] == endings[-2]
    )


def _sign(run: CheckRun) -> object:
    return (
        tuple((f.test, failure_fingerprint(f.message)) for f in run.failures)
        or run.gist
        or run.output
    )


def _alone(card: Card, said: Reply | None) -> Literal["pass", "fail"] | e.CardHeld:
    verdict, is_proven = said and said.sound_verdict, card.evidence == "proven"
    is_doubtful = said and said.confidence is not None and said.confidence < OVERRULING_CONFIDENCE
    if verdict == "fail" and not (is_proven and is_doubtful):
        return "fail"
    if verdict == "pass" or is_proven:
        return "pass"
    doubt = "is uncertain" if verdict else "gave no readable verdict"
    return hold_for_approval(card, f"The grader {doubt}, and the checks alone do not prove it.")


def _panel(card: Card, answers: list[Reply | None]) -> Literal["pass", "fail"] | e.CardHeld:
    verdicts = [said.sound_verdict if said else None for said in answers]
    if verdicts == ["fail", "fail"]:
        return "fail"
    if verdicts == ["pass", "pass"] or (
        card.evidence == "proven" and set(verdicts) <= {"pass", None}
    ):
        return "pass"
    words = " and ".join(verdict or "no verdict" for verdict in verdicts)
    return hold_for_approval(card, f"The reviewers do not both pass it: {words}.")
