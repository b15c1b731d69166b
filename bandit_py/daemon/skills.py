"""Shows a turn its skills, and turns a reply that calls one into that call."""

from contextlib import suppress
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.results import Work
from bandit_py.core.serf import Policy, Serf
from bandit_py.core.skills import calls_in_step, may_call, uses
from bandit_py.daemon.assignment import Assignment
from bandit_py.store import skills


def briefing(job: Assignment, role: str, scratch: Path) -> dict[str, object]:
    """The facts for skills.md. A granted skill's files are laid outside the checkout."""
    calls = calls_in_step(job.card, role)
    if not (calls or _policies(job, role)):
        return {}
    granted, refused = {}, {call.name: refusal for call, refusal in calls if refusal}
    for call in (call for call, refusal in calls if not refusal):
        try:
            files = skills.kept_files(job.site.blobs, call.version or "")
        except FactoryError as error:
            refused[call.name] = str(error)
            continue
        skills.write_files(folder := scratch / "skills" / call.name, files)
        granted[call.name] = folder, files[skills.SKILL_FILE][0].decode("utf-8-sig", "replace")
    offered = {}
    for name, policy in _policies(job, role).items() if may_call(job.card) else ():
        is_spent = isinstance(policy, int) and uses(job.card, role, name) >= policy
        if not (policy == "never" or is_spent or name in granted or name in refused):
            with suppress(FactoryError):  # `factory skill` shows what is wrong with it.
                offered[name] = skills.read_heading(job.skills / name).description
    return {
        "skills": {
            "offered": offered,
            "granted": granted,
            "refused": {name: why for name, why in refused.items() if name not in granted},
            "reply": calls[-1][0].turn.reply if calls else None,
        }
    }


def as_call(job: Assignment, turn: e.Turn, name: str, work: Work | None) -> e.SkillCalled | None:
    """The version is fixed here, so a person approves the very files that the serf will get."""
    policies = _policies(job, turn.role)
    in_hand = [call.name for call, refusal in calls_in_step(job.card, turn.role) if not refusal]
    if name in in_hand or not (policies and may_call(job.card)):
        return None
    version = problem = None
    if policies.get(name, "never") != "never":
        try:
            skills.read_heading(folder := job.skills / name)
            version = skills.keep_version(job.site.blobs, skills.read_files(folder))
        except (FactoryError, PermissionError) as error:
            problem = str(error)
    fields = {"turn": turn, "work": work, "name": name, "version": version, "problem": problem}
    return job.event(e.SkillCalled, **fields)


def _policies(job: Assignment, role: str) -> dict[str, Policy]:
    return job.crew.get(role, Serf()).policies
