"""Decides whether a commit is green, and what that proves."""

from dataclasses import dataclass

from bandit_py.core.results import CheckRun, Evidence, GateResult
from bandit_py.core.text import one_line
from bandit_py.gate.checks import Bench, Check
from bandit_py.system.commits import changes


@dataclass(frozen=True)
class GateRequest:
    base: str
    commit: str
    checks: tuple[Check, ...]
    weigh: bool = True  # False for a stack, whose evidence the card's own gate has settled.


def run_gate(request: GateRequest, bench: Bench) -> GateResult:
    empty = not changes(bench.workspace.project, request.base, request.commit)
    result = GateResult(base=request.base, commit=request.commit, empty=empty)
    if empty and request.weigh and all(check.owner != "user" for check in request.checks):
        return result.model_copy(update={"cause": "nothing was changed"})
    runs: list[CheckRun] = []
    for check in request.checks:
        runs.append(run := bench.run(check, request.commit, "candidate"))
        if check.required and not run.green:
            cause = f"`{one_line(check.command, 80)}` is red ({run.summary})"
            return result.model_copy(update={"cause": cause, "runs": tuple(runs)})
    evidence = _weigh(request, bench, runs) if request.weigh else None
    return result.model_copy(update={"evidence": evidence, "runs": tuple(runs)})


def _weigh(request: GateRequest, bench: Bench, runs: list[CheckRun]) -> Evidence:
    for check in request.checks:
        if check.owner != "project":
            runs.append(run := bench.run(check, request.base, "base"))
            if not run.green:
                return "proven" if check.owner == "user" else "shown"
    return "held" if any(c.owner != "actor" and c.required for c in request.checks) else "none"
