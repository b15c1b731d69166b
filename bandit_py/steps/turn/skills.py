"""Shows a turn its skills, and turns a reply that calls one into that call."""

from contextlib import suppress
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.skills import calls_in_step, may_call, uses
from bandit_py.core.config.serf import Policy, Serf
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.results import Work
from bandit_py.steps.context import StepContext
from bandit_py.store import skills


def briefing(context: StepContext, role: str, scratch: Path) -> dict[str, object]:
    """The facts for skills.md. A granted skill's files are laid outside the checkout."""
    calls = calls_in_step(context.card, role)
    if not (calls or _policies(context, role)):
        return {}
    granted, refused = {}, {call.name: refusal for call, refusal in calls if refusal}
    for call in (call for call, refusal in calls if not refusal):
        try:
            files = skills.kept_files(context.services.blobs, call.version or "")
        except FactoryError as error:
            refused[call.name] = str(error)
            continue
        skills.write_files(folder := scratch / "skills" / call.name, files)
        granted[call.name] = folder, files[skills.SKILL_FILE][0].decode("utf-8-sig", "replace")
    offered = {}
    for name, policy in _policies(context, role).items() if may_call(context.card) else ():
        is_spent = isinstance(policy, int) and uses(context.card, role, name) >= policy
        if not (policy == "never" or is_spent or name in granted or name in refused):
            with suppress(FactoryError):  # `factory skill` shows what is wrong with it.
                offered[name] = skills.read_heading(context.skills / name).description
    return {
        "skills": {
            "offered": offered,
            "granted": granted,
            "refused": {name: why for name, why in refused.items() if name not in granted},
            "reply": calls[-1][0].turn.reply if calls else None,
        }
    }


def as_call(
    context: StepContext, turn: e.Turn, name: str, work: Work | None
) -> e.SkillCalled | None:
    """The version is fixed here, so a person approves the very files that the serf will get."""
    policies = _policies(context, turn.role)
    in_hand = [call.name for call, refusal in calls_in_step(context.card, turn.role) if not refusal]
    if name in in_hand or not (policies and may_call(context.card)):
        return None
    version = problem = None
    if policies.get(name, "never") != "never":
        try:
            skills.read_heading(folder := context.skills / name)
            version = skills.keep_version(context.services.blobs, skills.read_files(folder))
        except (FactoryError, PermissionError) as error:
            problem = str(error)
    fields = {"turn": turn, "work": work, "name": name, "version": version, "problem": problem}
    return context.event(e.SkillCalled, **fields)


def _policies(context: StepContext, role: str) -> dict[str, Policy]:
    return context.crew.get(role, Serf()).policies
