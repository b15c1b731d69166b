"""The turns that change nothing: each gets a disposable checkout, and the facts for its step."""

import re
import socket
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import clip, slug
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext
from bandit_py.steps.document_cards import only_outputs
from bandit_py.steps.work import run_turn, turn_end_event
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.preparation import prepare
from bandit_py.system.workspace.workspace import Target

MAX_GRADED_DIFF_BYTES = 400_000
MAX_GLANCED_DIFF_CHARACTERS = 40_000
MAX_ARTIFACTS = 10
MAX_ARTIFACT_BYTES = 5_000_000
# An agent runs or obeys these, so the actor's versions must not meet its judges.
_AGENT_SETTINGS = re.compile(
    r"(^|/)(\.(claude|codex|opencode|pi|gemini|agents)(/|$)"
    r"|(\.mcp\.json|opencode\.jsonc?|(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md)$)",
    re.IGNORECASE,
)


def advise(context: StepContext) -> e.StepEnded:
    commit, target, diff = _subject(context)
    facts = _facts(context, clip(diff.decode(errors="replace"), MAX_GLANCED_DIFF_CHARACTERS))
    with context.services.pool.lend("read") as workspace:
        workspace.check_out(commit, target=target)
        return turn_end_event(context, *run_turn(context, workspace, facts))


def grade(context: StepContext) -> e.StepEnded:
    commit, target, diff = _subject(context)
    if len(diff) > MAX_GRADED_DIFF_BYTES:
        limit = f"{MAX_GRADED_DIFF_BYTES:,}"
        raise FaultError("card", f"Its diff has too many bytes; a grader takes {limit}.")
    facts = _facts(context, diff.decode(errors="replace"))
    with context.services.pool.lend("read") as workspace:
        if context.settings.grade == "read":
            workspace.check_out(commit, target=target)
            return turn_end_event(context, *run_turn(context, workspace, facts))
        prepare(
            workspace,
            commit,
            context.settings,
            context.sandbox,
            context.cancel_token,
            target=target,
        )
        (folder := workspace.scratch / "artifacts").mkdir()
        env = {"FACTORY_ARTIFACTS": str(folder), "FACTORY_PORT": str(_free_port())}
        turn, result = run_turn(context, workspace, facts | {"hands_on": True}, env, may_edit=True)
        return turn_end_event(
            context, turn.model_copy(update={"artifacts": _artifacts(context, folder)}), result
        )


def _subject(context: StepContext) -> tuple[str, Target, bytes]:
    """Find the commit to read, its target, and as much of the card's diff as anybody is shown."""
    git, card = context.services.git, context.card
    if card.attempt.work is None:
        start = card_commits.up_to_date(context)
        return start.head, Target(card.spec.onto, start.base), b""
    base, head = (
        card.attempt.gate.base if card.attempt.gate else card.attempt.work.base,
        card.attempt.work.head,
    )
    head = only_outputs(context, base, head) if card.spec.outputs else head
    diff = commits.diff(git, base, head, limit_bytes=MAX_GRADED_DIFF_BYTES + 1)
    return for_judges(git, base, head), Target(card.spec.onto, base), diff


def for_judges(git: Git, base: str, head: str) -> str:
    changes = commits.changes(git, base, head)
    undone = {c.path: c.before for c in changes if _AGENT_SETTINGS.search(c.path)}
    return commits.overlay(git, head, undone)


def _facts(context: StepContext, diff: str) -> dict[str, object]:
    gate = context.card.attempt.gate
    return {"diff": diff, "gate_summary": "\n".join(gate_lines(gate)) if gate else ""}


def _artifacts(context: StepContext, folder: Path) -> dict[str, str] | None:
    blobs, paths = context.services.blobs, () if folder.is_symlink() else sorted(folder.glob("*"))
    files = [p for p in paths if disk.is_file(p) and p.stat().st_size <= MAX_ARTIFACT_BYTES]
    return {
        f"{slug(path.stem)}.{slug(path.suffix)}": blobs.put(blobs.without_keys(path.read_bytes()))
        for path in files[:MAX_ARTIFACTS]
        if not path.is_symlink()
    } or None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
