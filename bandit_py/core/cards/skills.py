"""The rules for skills: a serf ends its turn with `SKILL: name`, and its policy answers.

The same step then starts again, with the skill if it was granted.
"""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import hold_for_approval
from bandit_py.core.config.serf import Serf

# A call costs no round, so these bound it. Past either, a card's `SKILL:` lines go unread.
MAX_CALLS = 30
MAX_REFUSALS = 3


def answer_call(card: Card, call: e.SkillCalled, crew: Mapping[str, Serf]) -> e.CardEvent:
    """Return the event that grants or refuses a call for a skill, or a hold to ask a person."""
    role = call.turn.role
    policy = crew.get(role, Serf()).policies.get(call.name)
    if policy is None:
        return skill_answer(call, "it is not one of this serf's skills")
    if policy == "never":
        return skill_answer(call, "its policy is never")
    if isinstance(policy, int) and count_skill_uses(card, role, call.name) >= policy:
        return skill_answer(call, f"its limit of {policy} on a card is reached")
    if call.version is None:
        return skill_answer(call, call.problem)
    if policy == "ask":
        request = f"The {role} asks for the skill {call.name}, version {call.version[:12]}"
        reason = f"{request} (`factory retry {card.id}` refuses it)."
        return hold_for_approval(card, reason, code="skill_approval", resumable=True)
    return skill_answer(call)


def skill_answer(call: e.SkillCalled, refusal: str | None = None) -> e.SkillAnswered:
    """Return the event that grants a call for a skill, or refuses it for the reason `refusal`."""
    return e.SkillAnswered(
        card=call.card, call=call.seq, role=call.turn.role, name=call.name, refusal=refusal
    )


def awaits_skill_approval(card: Card) -> bool:
    """Tell whether the card is held until a person grants or refuses a skill."""
    return bool(card.dialogue.skill_call and card.hold and card.hold.awaits_approval)


def count_skill_uses(card: Card, role: str, name: str) -> int:
    """Return how often the role has been granted the skill `name` on this card."""
    granted = [each for each in card.history(e.SkillAnswered) if each.refusal is None]
    return len([each for each in granted if each.role == role and each.name == name])


def may_call_skill(card: Card) -> bool:
    """Tell whether the card is still within its limits of skill calls and of refusals."""
    calls = len(card.history(e.SkillCalled))
    granted = len([each for each in card.history(e.SkillAnswered) if not each.refusal])
    return calls < MAX_CALLS and calls - granted < MAX_REFUSALS


def skill_calls_in_step(card: Card, role: str) -> list[tuple[e.SkillCalled, str | None]]:
    """Return the role's skill calls since the last finished turn, each with its refusal or None.

    A skill lasts until the step that called it has its answer.
    """
    refusals = {answer.call: answer.refusal for answer in card.history(e.SkillAnswered)}
    since = max((turn.seq for turn in card.history(e.TurnFinished)), default=0)
    calls = (c for c in card.history(e.SkillCalled) if c.seq > since and c.turn.role == role)
    return [(call, refusals.get(call.seq, "the user did not grant it")) for call in calls]
