"""The gate of a card whose result is a document: only its declared outputs are looked at."""

from collections.abc import Callable
from dataclasses import replace

from bandit_py.core.events.results import GateResult
from bandit_py.core.text import list_some
from bandit_py.gate.leaks.scanner import find_secrets, hide
from bandit_py.gate.request import GateRequest
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits
from bandit_py.system.git.commits import FILE_MODES

MAX_OUTPUT_BYTES = 10_000_000


def only_outputs(context: StepContext, base: str, head: str) -> str:
    """Return a commit of `base` plus the card's declared outputs as they are in `head`."""
    return commits.overlay(context.services.git, base, _written_outputs(context, base, head))


def gate_outputs(
    context: StepContext, request: GateRequest, run: Callable[[GateRequest], GateResult]
) -> GateResult:
    """Fail if a declared output is missing or too large, or else `run` the card's own checks."""
    git = context.services.git
    written = _written_outputs(context, request.base, request.commit)
    outputs, too_large = _store_outputs(context, written)
    if missing := [path for path in context.card.spec.outputs if path not in outputs]:
        flaw = f"over {MAX_OUTPUT_BYTES:,} bytes" if too_large else "missing, empty or unchanged"
        cause = f"an output is {flaw}: {list_some(too_large or missing)}"
        return GateResult(base=request.base, commit=request.commit, cause=cause, outputs=outputs)
    own = tuple(check for check in request.checks if check.owner in ("user", "hidden"))
    commit = commits.overlay(git, request.base, written)
    result = run(replace(request, commit=commit, checks=own, conflicts=()))
    if result.evidence == "none":
        # The grader decides, as for any change that no check of the user's proves.
        result = result.with_evidence("held")
    note = f"Every output is there: {list_some(list(outputs))}."
    return result.with_outputs(request.commit, outputs).with_notes(note)


def _store_outputs(
    context: StepContext, written: dict[str, commits.TreeEntry]
) -> tuple[dict[str, str], list[str]]:
    """Store the outputs that are not blank. Return their blobs by path, and the paths too large."""
    git = context.services.git
    blobs = context.services.blobs
    stored = {}
    too_large = []
    for path, entry in written.items():
        if int(git.run("cat-file", "-s", entry.object)) > MAX_OUTPUT_BYTES:
            too_large.append(path)
            continue
        content = git.attempt("cat-file", "blob", entry.object).stdout
        if content.strip():
            hide(find_secrets(content), blobs.secrets)
            stored[path] = blobs.put(blobs.without_keys(content))
    return stored, too_large


def _written_outputs(context: StepContext, base: str, head: str) -> dict[str, commits.TreeEntry]:
    """Return the declared outputs that changed from `base` to `head` and are regular files."""
    changes = commits.changes(context.services.git, base, head)
    declared = context.card.spec.outputs
    return {c.path: c.after for c in changes if c.path in declared and c.after.mode in FILE_MODES}
