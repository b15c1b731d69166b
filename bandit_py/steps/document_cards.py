"""The gate of a card whose result is a document: only its declared outputs are looked at."""

from collections.abc import Callable
from dataclasses import replace

from bandit_py.core.events.results import GateResult
from bandit_py.core.text import list_some
from bandit_py.gate.request import GateRequest
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits

MAX_OUTPUT_BYTES = 10_000_000
PLAIN_MODES = ("100644", "100755")


def only_outputs(context: StepContext, base: str, head: str) -> str:
    """`base` with the outputs as the serf left them. Its other edits count for nothing."""
    return commits.overlay(context.services.git, base, _written(context, base, head))


def gate_outputs(
    context: StepContext, request: GateRequest, run: Callable[[GateRequest], GateResult]
) -> GateResult:
    git, base, head = context.services.git, request.base, request.commit
    written, outputs, large = _written(context, base, head), {}, []
    for path, entry in written.items():
        if int(git.run("cat-file", "-s", entry.object)) > MAX_OUTPUT_BYTES:
            large.append(path)
        elif (content := git.attempt("cat-file", "blob", entry.object).stdout).strip():
            outputs[path] = context.services.blobs.put(context.services.blobs.without_keys(content))
    if missing := [path for path in context.card.spec.outputs if path not in outputs]:
        flaw = f"over {MAX_OUTPUT_BYTES:,} bytes" if large else "missing, empty or unchanged"
        cause = f"an output is {flaw}: {list_some(large or missing)}"
        return GateResult(base=base, commit=head, cause=cause, outputs=outputs)
    own = tuple(check for check in request.checks if check.owner in ("user", "hidden"))
    commit = commits.overlay(git, base, written)
    result = run(replace(request, commit=commit, checks=own, conflicts=()))
    return result.model_copy(
        update={
            "commit": head,
            "outputs": outputs,
            # The grader decides, as for any change that no check of the user's proves.
            "evidence": "held" if result.evidence == "none" else result.evidence,
            "notes": (*result.notes, f"Every output is there: {list_some(list(outputs))}."),
        }
    )


def _written(context: StepContext, base: str, head: str) -> dict[str, commits.Entry]:
    changes, declared = commits.changes(context.services.git, base, head), context.card.spec.outputs
    return {c.path: c.after for c in changes if c.path in declared and c.after.mode in PLAIN_MODES}
