"""The `grade` step: a grader judges the card's work in a checkout that is thrown away."""

from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.approvals import unapproved_edits
from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import slug
from bandit_py.steps.context import Assignee, StepContext
from bandit_py.steps.turn.card_turn import run_turn, turn_end_event
from bandit_py.steps.turn.review_input import (
    MAX_GRADED_DIFF_BYTES,
    commit_to_review,
    diff_since_pass,
    review_facts,
)
from bandit_py.system import disk
from bandit_py.system.git.change_versions import diff_of_files
from bandit_py.system.ports import free_port
from bandit_py.system.workspace.preparation import prepare

MAX_ARTIFACTS = 10
MAX_ARTIFACT_BYTES = 5_000_000


def grade(context: StepContext, grader: Assignee) -> e.StepEnded:
    """Run the grader's turn. Unless `grade` is "read", it may run the work and leave artifacts."""
    commit, target, diff = commit_to_review(context)
    gate = context.card.attempt.gate
    is_about_tests = context.started.occasion == "test_change"
    if gate and is_about_tests:
        edits = unapproved_edits(context.card, gate)
        diff = diff_of_files(context.services.git, gate.base, gate.commit, edits, "-U15")
    since_pass = b"" if is_about_tests else diff_since_pass(context)
    passed_before = 0 < len(since_pass) <= MAX_GRADED_DIFF_BYTES
    if passed_before:
        diff = since_pass
    if len(diff) > MAX_GRADED_DIFF_BYTES:
        limit = f"{MAX_GRADED_DIFF_BYTES:,}"
        raise FaultError("card", f"Its diff has too many bytes; a grader takes {limit}.")
    facts = review_facts(context, diff.decode(errors="replace"))
    facts["passed_before"] = passed_before
    with context.services.pool.lend("read") as workspace:
        if context.settings.grade == "read" or is_about_tests:
            workspace.check_out(commit, target=target)
            return turn_end_event(context, *run_turn(context, grader, workspace, facts))
        prepare(
            workspace,
            commit,
            context.settings,
            context.sandbox,
            context.cancel_token,
            target=target,
        )
        folder = workspace.scratch / "artifacts"
        folder.mkdir()
        env = {"FACTORY_ARTIFACTS": str(folder), "FACTORY_PORT": str(free_port())}
        turn, result = run_turn(
            context, grader, workspace, facts | {"hands_on": True}, env, may_edit=True
        )
        turn = turn.with_artifacts(_store_artifacts(context, folder))
        return turn_end_event(context, turn, result)


def _store_artifacts(context: StepContext, folder: Path) -> dict[str, str] | None:
    """Store the files that the grader left in `folder`. Return their blobs by name, if any."""
    if folder.is_symlink():
        return None
    blobs = context.services.blobs
    paths = sorted(folder.glob("*"))
    files = [p for p in paths if disk.is_file(p) and p.stat().st_size <= MAX_ARTIFACT_BYTES]
    return {
        f"{slug(path.stem)}.{slug(path.suffix)}": blobs.put(blobs.without_keys(path.read_bytes()))
        for path in files[:MAX_ARTIFACTS]
        if not path.is_symlink()
    } or None
