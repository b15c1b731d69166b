"""A serf ends its turn with `SKILL: name`, its policy answers, and the same step starts again."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import hold_for_approval
from bandit_py.core.config.serf import Serf

# A call costs no round, so these bound it. Past either, a card's `SKILL:` lines go unread.
MAX_CALLS = 30
MAX_REFUSALS = 3


def answer_call(card: Card, call: e.SkillCalled, crew: Mapping[str, Serf]) -> e.CardEvent:
    role, name = call.turn.role, call.name
    policy = crew.get(role, Serf()).policies.get(name)
    refusal = None
    if policy is None:
        refusal = "it is not one of this serf's skills"
    elif policy == "never":
        refusal = "its policy is never"
    elif isinstance(policy, int) and uses(card, role, name) >= policy:
        refusal = f"its limit of {policy} on a card is reached"
    elif call.version is None:
        refusal = call.problem
    elif policy == "ask":
        reason = f"The {role} asks for the skill {name}, version {call.version[:12]}"
        hold = hold_for_approval(card, f"{reason} (`factory retry {card.id}` refuses it).")
        return hold.model_copy(update={"resumable": True})
    return answer(call, refusal)


def answer(call: e.SkillCalled, refusal: str | None = None) -> e.SkillAnswered:
    return e.SkillAnswered(
        card=call.card, call=call.seq, role=call.turn.role, name=call.name, refusal=refusal
    )


def is_asking(card: Card) -> bool:
    return bool(card.dialogue.skill_call and card.hold and card.hold.awaits_approval)


def uses(card: Card, role: str, name: str) -> int:
    answers = card.history(e.SkillAnswered)
    return sum((a.role, a.name, a.refusal) == (role, name, None) for a in answers)


def may_call(card: Card) -> bool:
    calls = len(card.history(e.SkillCalled))
    granted = sum(not answer.refusal for answer in card.history(e.SkillAnswered))
    return calls < MAX_CALLS and calls - granted < MAX_REFUSALS


def calls_in_step(card: Card, role: str) -> list[tuple[e.SkillCalled, str | None]]:
    """Each with its refusal. A skill lasts until the step that called it has its answer."""
    refusals = {answer.call: answer.refusal for answer in card.history(e.SkillAnswered)}
    since = max((turn.seq for turn in card.history(e.TurnFinished)), default=0)
    calls = (c for c in card.history(e.SkillCalled) if c.seq > since and c.turn.role == role)
    return [(call, refusals.get(call.seq, "the user did not grant it")) for call in calls]
