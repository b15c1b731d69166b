"""The turns that change nothing: each gets a disposable checkout, and the facts for its step."""

import re
import socket
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.faults import FaultError
from bandit_py.core.receipt import gate_lines
from bandit_py.core.text import clip, slug
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment
from bandit_py.daemon.documents import only_outputs
from bandit_py.daemon.turns import converse, ending
from bandit_py.system import commits, disk
from bandit_py.system.git import Git
from bandit_py.system.preparation import prepare
from bandit_py.system.workspace import Target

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


def advise(job: Assignment) -> e.StepEnded:
    commit, target, diff = _subject(job)
    facts = _facts(job, clip(diff.decode(errors="replace"), MAX_GLANCED_DIFF_CHARACTERS))
    with job.site.pool.lend("read") as workspace:
        workspace.check_out(commit, target=target)
        return ending(job, *converse(job, workspace, facts))


def grade(job: Assignment) -> e.StepEnded:
    commit, target, diff = _subject(job)
    if len(diff) > MAX_GRADED_DIFF_BYTES:
        limit = f"{MAX_GRADED_DIFF_BYTES:,}"
        raise FaultError("card", f"Its diff has too many bytes; a grader takes {limit}.")
    facts = _facts(job, diff.decode(errors="replace"))
    with job.site.pool.lend("read") as workspace:
        if job.settings.grade == "read":
            workspace.check_out(commit, target=target)
            return ending(job, *converse(job, workspace, facts))
        prepare(workspace, commit, job.settings, job.sandbox, job.leash, target=target)
        (folder := workspace.scratch / "artifacts").mkdir()
        env = {"FACTORY_ARTIFACTS": str(folder), "FACTORY_PORT": str(_free_port())}
        turn, result = converse(job, workspace, facts | {"hands_on": True}, env, may_edit=True)
        return ending(job, turn.model_copy(update={"artifacts": _artifacts(job, folder)}), result)


def _subject(job: Assignment) -> tuple[str, Target, bytes]:
    """Find the commit to read, its target, and as much of the card's diff as anybody is shown."""
    git, card = job.site.git, job.card
    if card.work is None:
        start = works.up_to_date(job)
        return start.head, Target(card.spec.onto, start.base), b""
    base, head = card.gate.base if card.gate else card.work.base, card.work.head
    head = only_outputs(job, base, head) if card.spec.outputs else head
    diff = commits.diff(git, base, head, limit_bytes=MAX_GRADED_DIFF_BYTES + 1)
    return for_judges(git, base, head), Target(card.spec.onto, base), diff


def for_judges(git: Git, base: str, head: str) -> str:
    changes = commits.changes(git, base, head)
    undone = {c.path: c.before for c in changes if _AGENT_SETTINGS.search(c.path)}
    return commits.overlay(git, head, undone)


def _facts(job: Assignment, diff: str) -> dict[str, object]:
    gate = job.card.gate
    return {"diff": diff, "gate_summary": "\n".join(gate_lines(gate)) if gate else ""}


def _artifacts(job: Assignment, folder: Path) -> dict[str, str] | None:
    blobs, paths = job.site.blobs, () if folder.is_symlink() else sorted(folder.glob("*"))
    files = [p for p in paths if disk.is_file(p) and p.stat().st_size <= MAX_ARTIFACT_BYTES]
    return {
        f"{slug(path.stem)}.{slug(path.suffix)}": blobs.put(blobs.without_keys(path.read_bytes()))
        for path in files[:MAX_ARTIFACTS]
        if not path.is_symlink()
    } or None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
