"""Tells of one card in the story: why it waits or what it changed, and how far to trust it."""

from dataclasses import dataclass, replace
from typing import Any

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.describe.amounts import format_date, format_dollars
from bandit_py.core.describe.commit_message import actors_words
from bandit_py.core.describe.findings import EVIDENCE, Finding, noticed_no_probe, probe_score
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.receipt import runs_by_check
from bandit_py.core.describe.risks import risks
from bandit_py.core.describe.waiting_reasons import full_reason, reverting_card
from bandit_py.core.diffstat import Diffstat
from bandit_py.core.state import State
from bandit_py.core.text import count, list_some, one_line

_DETAILS = ("Probes", "Survived", "Verdict")  # These findings are left to the card's own page.


@dataclass(frozen=True)
class Entry:
    """What the story says of one card. Any of its texts may hold an agent's words."""

    card: Card  # A copy, which later events do not change.
    time: float  # When it landed or began to wait. For any other card, its latest event.
    reason: str | None  # Why it waits, in full, or what is unusual about its landing.
    next_command: str | None  # The command that ends its hold.
    question: str | None  # The actor's, in full. `reason` has it too.
    summary: str  # The actor's, of the whole change. It may be empty.
    evidence: str | None  # A sentence, unless the work has not passed a gate.
    risks: list[str]  # Short sentences, the gravest first.
    findings: list[Finding]  # Concerns, tests, dependencies, CI and the grader's notes.
    reverted_by: int | None
    view: dict[str, Any]  # The card as `--json` prints it everywhere.
    diffstat: Diffstat | None = None  # None: it has no change that git can show here.

    @property
    def id(self) -> int:
        """Return the card's number."""
        return self.card.id

    @property
    def title(self) -> str:
        """Return the card's title."""
        return self.card.spec.title

    @property
    def tells_of_work(self) -> bool:
        """Tell whether the story gives the card's work, as it does if the card waits or landed."""
        return not self.card.is_active and self.card.column != "cancelled"

    @property
    def when(self) -> str:
        """Return `time` as a local date and time."""
        return format_date(self.time)

    @property
    def facts(self) -> list[str]:
        """Return short phrases on a card: its commit, who approved it, its rounds and its cost."""
        card = self.card
        facts = (
            card.delivery.commit and card.delivery.commit[:8],
            card.attempt.is_approved and "approved by a person",
            card.is_plain_revert and "no model turn",
            card.rounds and count(card.rounds, "round"),
            card.usage.cost_usd is not None and format_dollars(card.usage),
        )
        return [fact for fact in facts if isinstance(fact, str)]

    @property
    def commands(self) -> dict[str, str]:
        """Return the commands that show a waiting or landed card and act on it, by purpose."""
        card = self.card
        if card.column == "review":
            look = {"Look": f"factory card {card.id}"}
            if card.attempt.work and card.attempt.work.has_commits:
                return look | {"Try it": f"factory open {card.id}"}
            return look
        if not card.delivery.commit:
            return {}
        look = {"Look": f"factory diff {card.id}"}
        if self.reverted_by:
            return look
        if card.delivery.stays:
            return look | {"Merge": f"git merge {card.branch}"}
        return look | {"Undo": f"factory revert {card.id}"}


def entry_of(state: State, card: Card) -> Entry:
    """Return the card's entry, without the diffstat, which takes git."""
    reason = full_reason(state, card)
    command = card.hold.command if card.hold else None
    reverted_by = reverting_card(state, card)
    return Entry(
        card=card.snapshot(),
        time=_time(card),
        reason=reason and reason.removesuffix(f"Next: {command}").rstrip(),
        next_command=command,
        question=open_question(card),
        summary=change_summary(card),
        evidence=describe_evidence(card),
        risks=[] if reverted_by else risks(card),
        findings=[each for each in card_findings(card) if each.label not in _DETAILS],
        reverted_by=reverted_by,
        view=card_view(state, card),
    )


def landed_at(card: Card) -> float | None:
    """Return when a done card landed, or None for any other card and one migrated as done."""
    last = card.dialogue.last_event
    is_landing = isinstance(last, e.CardLanded | e.CardMirrored)
    return last.time if card.column == "done" and is_landing else None


def change_of(card: Card) -> tuple[str, str] | None:
    """Return the commits before and after the card's change, if this repository has one."""
    work = card.attempt.work
    if card.spec.to:
        return None
    if commit := card.delivery.commit:
        return f"{commit}^", commit
    if work and card.column != "done" and work.has_commits:
        return work.base, work.head
    return None


def describe_evidence(card: Card) -> str | None:
    """Return a sentence on how strongly the gate proved the card's work, and on its probes."""
    gate = card.attempt.gate
    if card.evidence is None:
        return None
    if card.is_plain_revert:
        return "The revert passed the gate."
    sentence = f"Evidence {card.evidence}: {_what_checks_showed(card) or EVIDENCE[card.evidence]}"
    if gate and gate.probes:
        return f"{sentence}; {probe_score(gate)}."
    if gate and gate.why_no_probes and card.evidence != "proven":
        return f"{sentence}; no probe ran."
    return f"{sentence}."


def _what_checks_showed(card: Card) -> str | None:
    """Name the check behind the evidence, or return None if that alone would not explain it."""
    gate = card.attempt.gate
    if gate is None:
        return None
    turned = []
    for runs in runs_by_check(gate).values():
        before = runs.get("base+tests") or runs.get("base")
        after = runs.get("candidate")
        if before and after and after.green and not before.green:
            turned.append(after)
    if card.evidence == "held" and not turned:
        return "the checks are green, but none went from red to green"
    owners = {run.owner for run in turned}
    named = list_some([f"`{one_line(run.command, 80)}`" for run in turned if run.command], 2)
    if card.evidence == "held" and named and noticed_no_probe(gate):
        return f"{named} went from red to green, but may not test the changed code"
    if card.evidence == "proven" and owners == {"user"}:
        return f"your check {named} went from red to green, on tests that the actor did not write"
    if card.evidence == "shown" and owners == {"actor"}:
        return f"the actor's own check {named} went from red to green"
    if card.evidence == "shown" and owners == {"user"}:
        doubt = "the actor may have written what judges it, or luck was not ruled out"
        return f"your check {named} went from red to green, but {doubt}"
    return None


def _time(card: Card) -> float:
    """Return when the card landed or was held, or else when its latest event was."""
    if card.hold and card.hold.ts:  # The hold of a migrated card is not an event of the log.
        return card.hold.time
    return landed_at(card) or card.events[-1].time


def change_summary(card: Card) -> str:
    """Return the actor's summary of the change that the card holds, or that it landed last."""
    landings = card.history(e.CardLanded)
    if card.column == "done" and landings:
        card = replace(card, events=[each for each in card.events if each.seq < landings[-1].seq])
    return actors_words(card)[1]
