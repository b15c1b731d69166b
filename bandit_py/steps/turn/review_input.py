"""What a turn that only reads is given: a commit, the card's diff and the gate's result."""

import re

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.passed_grade import passed_before_return
from bandit_py.core.describe.findings import EVIDENCE, finding_lines
from bandit_py.core.describe.grading import claim_findings
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.text import clip
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext
from bandit_py.steps.document_cards import only_outputs
from bandit_py.store.blobs import Blobs
from bandit_py.system.git import commits, conflicts
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.refs import Target

MAX_GRADED_DIFF_BYTES = 400_000
MAX_ANSWER_CHARACTERS = 2_000
# An agent runs or obeys these, so the actor's versions must not meet its judges.
_AGENT_SETTINGS = re.compile(
    r"(^|/)(\.(claude|codex|opencode|pi|gemini|agents)(/|$)"
    r"|(\.mcp\.json|opencode\.jsonc?|(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md)$)",
    re.IGNORECASE,
)


def commit_to_review(context: StepContext) -> tuple[str, Target, bytes]:
    """Return the commit to check out, its target, and as much of the diff as anybody is shown."""
    git = context.services.git
    card = context.card
    if card.attempt.work is None:
        start = card_commits.up_to_date(context)
        return start.head, Target(card.spec.onto, start.base), b""
    base = card.attempt.gate.base if card.attempt.gate else card.attempt.work.base
    head = card.attempt.work.head
    if card.spec.outputs:
        head = only_outputs(context, base, head)
    diff = commits.diff(git, base, head, limit_bytes=MAX_GRADED_DIFF_BYTES + 1)
    return with_base_agent_settings(git, base, head), Target(card.spec.onto, base), diff


def diff_since_pass(context: StepContext) -> bytes:
    """Return all that has changed in a card that came back since its work passed its grading.

    The diff starts at git's merge of that work with the new base, so it holds the resolution of
    each conflict and every other edit. It is empty if the grader needs the whole change.
    """
    git = context.services.git
    card = context.card
    gate = card.attempt.gate
    passed = passed_before_return(card)
    if gate is None or passed is None or gate.concerns or card.spec.outputs:
        return b""
    if not git.has_commits([passed.base, passed.commit]):
        return b""
    names = (card.spec.onto, "the card's work")
    merged = conflicts.merge(git, passed.base, gate.base, passed.commit, names)
    return commits.diff(git, merged.tree, gate.commit, limit_bytes=MAX_GRADED_DIFF_BYTES + 1)


def with_base_agent_settings(git: Git, base: str, head: str) -> str:
    """Return a commit of `head` in which the files that configure agents are as in `base`."""
    changes = commits.changes(git, base, head)
    undone = {c.path: c.before for c in changes if _AGENT_SETTINGS.search(c.path)}
    return commits.overlay(git, head, undone)


def review_facts(context: StepContext, diff: str) -> dict[str, object]:
    """Return the diff and the `gate_facts`, for a prompt's template."""
    return {"diff": diff} | gate_facts(context.card, context.services.blobs)


def gate_facts(card: Card, blobs: Blobs) -> dict[str, object]:
    """Return the gate's result, what its evidence means, and the actor's claims about it."""
    gate = card.attempt.gate
    claims = finding_lines(claim_findings(card))
    if answer := blobs.text(_answer_to_concerns(card)).strip():
        claims.append(f"Its answer to the concerns:\n{clip(answer, MAX_ANSWER_CHARACTERS)}")
    return {
        "gate_summary": "\n".join(gate_lines(gate)) if gate else "",
        "evidence_meaning": EVIDENCE[card.evidence] if card.evidence else None,
        "claims": "\n".join(claims),
    }


def _answer_to_concerns(card: Card) -> str | None:
    """Return the blob of the actor's answer to concerns about this work, if any concern is left."""
    turns = [each for each in card.history(e.TurnFinished) if each.step in WORK_STEPS]
    gate = card.attempt.gate
    if gate and gate.concerns and turns and turns[-1].step == "strengthen":
        return turns[-1].turn.reply
    return None
