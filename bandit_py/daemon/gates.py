"""Runs the gate for a card: on its work, or on its stack in the landing queue."""

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.results import GateResult
from bandit_py.core.settings import Settings
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment
from bandit_py.gate.checks import Bench, Check
from bandit_py.gate.gate import GateRequest, run_gate


def gate(job: Assignment) -> e.StepEnded:
    card = job.card
    work = works.latest_work(job.site.git, card)
    base = works.ground(job.site, card, work.base)
    result = _run(job, GateRequest(base, work.head, checks_of(card, job.settings)))
    return job.event(e.GateFinished, result=result, work=work)


def recheck(job: Assignment) -> e.StepEnded:
    stack = job.card.stack
    assert stack
    request = GateRequest(stack.parent, stack.commit, checks_of(job.card, job.settings), False)
    return job.event(e.GateFinished, result=_run(job, request))


def checks_of(card: Card, settings: Settings) -> tuple[Check, ...]:
    limit = settings.check_seconds
    checks = [Check("check", text, "user", limit, card.spec.repeat) for text in card.spec.checks]
    offered = card.worked.said.verification_command if card.worked else None
    if offered and offered not in card.spec.checks:
        checks.append(Check("actor's check", offered, "actor", limit))
    checks += [
        Check(c.name, c.command, "project", c.timeout_seconds or limit, required=c.required)
        for c in settings.checks
    ]
    return tuple(checks)


def _run(job: Assignment, request: GateRequest) -> GateResult:
    with job.site.pool.lend("gate") as workspace:
        return run_gate(request, Bench(workspace, job.leash, job.site.blobs.put_text))
