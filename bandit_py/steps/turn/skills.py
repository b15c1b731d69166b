"""Shows a turn its skills, and turns a reply that calls one into that call."""

from contextlib import suppress
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.skills import count_skill_uses, may_call_skill, skill_calls_in_step
from bandit_py.core.config.serf import Policy, Serf
from bandit_py.core.errors import FactoryError
from bandit_py.steps.context import StepContext
from bandit_py.store import skills


def prompt_facts(context: StepContext, role: str, scratch: Path) -> dict[str, object]:
    """Return the offered, granted and refused skills, for the template skills.md.

    A granted skill's files are written under `scratch`, outside the checkout.
    """
    calls = skill_calls_in_step(context.card, role)
    if not (calls or _policies(context, role)):
        return {}
    granted = {}
    refused = {call.name: refusal for call, refusal in calls if refusal}
    for call, refusal in calls:
        if refusal:
            continue
        try:
            files = skills.kept_files(context.services.blobs, call.version or "")
        except FactoryError as error:
            refused[call.name] = str(error)
            continue
        folder = scratch / "skills" / call.name
        skills.write_files(folder, files)
        granted[call.name] = folder, files[skills.SKILL_FILE][0].decode("utf-8-sig", "replace")
    return {
        "skills": {
            "offered": _offered_skills(context, role, {*granted, *refused}),
            "granted": granted,
            "refused": {name: why for name, why in refused.items() if name not in granted},
            "reply": calls[-1][0].turn.reply if calls else None,
        }
    }


def _offered_skills(context: StepContext, role: str, called: set[str]) -> dict[str, str]:
    """Return the description of each skill that the role may still call, by name."""
    if not may_call_skill(context.card):
        return {}
    offered = {}
    for name, policy in _policies(context, role).items():
        is_spent = isinstance(policy, int) and count_skill_uses(context.card, role, name) >= policy
        if not (policy == "never" or is_spent or name in called):
            with suppress(FactoryError):  # `factory skill` shows what is wrong with it.
                offered[name] = skills.read_heading(context.skills / name).description
    return offered


def as_call(context: StepContext, turn: e.Turn, name: str) -> e.SkillCalled | None:
    """Return the event of a call for the skill `name`, or None if the turn cannot call it.

    The version is fixed here, so a person approves the very files that the serf will get.
    """
    policies = _policies(context, turn.role)
    granted = [
        call.name for call, refusal in skill_calls_in_step(context.card, turn.role) if not refusal
    ]
    if name in granted or not (policies and may_call_skill(context.card)):
        return None
    version = None
    problem = None
    if policies.get(name, "never") != "never":
        try:
            folder = context.skills / name
            skills.read_heading(folder)
            version = skills.keep_version(context.services.blobs, skills.read_files(folder))
        except (FactoryError, PermissionError) as error:
            problem = str(error)
    return context.event(e.SkillCalled, turn=turn, name=name, version=version, problem=problem)


def _policies(context: StepContext, role: str) -> dict[str, Policy]:
    """Return the role's rule for the use of each skill, by the skill's name."""
    return context.crew.get(role, Serf()).policies
