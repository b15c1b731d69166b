"""Writes down what the gate proved, for a card's page, a commit message and a pull request."""

from collections.abc import Mapping

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import ruled_concerns
from bandit_py.core.cards.test_changes import accepted_by
from bandit_py.core.describe.findings import count_noticed, finding_lines, gate_findings
from bandit_py.core.describe.grading import NOT_RULED, card_findings
from bandit_py.core.describe.step_events import describe_gate
from bandit_py.core.events.results import CheckRun, GateResult
from bandit_py.core.text import clip, one_line, printable

MAX_SECTION_CHARACTERS = 18_000  # GitHub takes 65,536 in all.


def pull_request_body(card: Card, commit: str) -> str:
    """Return the Markdown of a card's pull request: its text, criteria and the gate's results.

    It names hidden checks by number alone, and holds no check's output.
    """
    spec = card.spec
    criteria = "\n".join(f"- {one_line(criterion, 1000)}" for criterion in spec.accept)
    receipts = receipt_lines(card)
    if card.landing.recheck:
        receipts += ["", f"As it stands on {spec.onto}:", *check_lines(card.landing.recheck)]
    receipt = clip("\n".join([*receipts, "", *trailers(card)]), MAX_SECTION_CHARACTERS)
    parts = [spec.body]
    if spec.issue:
        parts.append(spec.issue.closing_line)
    if criteria:
        parts.append(f"## Acceptance criteria\n\n{criteria}")
    parts.append(f"## Receipts\n\nWhat the gate ran for {commit}, as base → change:")
    parts = [clip(part, MAX_SECTION_CHARACTERS) for part in parts if part]
    # A code block keeps agents' words from being read as Markdown, so it is indented after the cut.
    parts.append("\n".join(f"    {line}" for line in receipt.split("\n")))
    return printable("\n\n".join(parts))


def receipt_lines(card: Card) -> list[str]:
    """Return the card's latest gate as lines, with the rulings and the verdict on its work."""
    if card.attempt.gate is None:
        return []
    return [*check_lines(card.attempt.gate), *finding_lines(card_findings(card))]


def gate_lines(result: GateResult) -> list[str]:
    """Return a gate's result as lines: its checks, then its concerns, probes and other findings."""
    return [*check_lines(result), *finding_lines(gate_findings(result))]


def check_lines(result: GateResult) -> list[str]:
    """Return a gate's result as lines: red or green, each check as base → change, the notes."""
    lines = [describe_gate(result)]
    for (name, command), runs in runs_by_check(result).items():
        outcome = _colour(runs.get("base+tests") or runs.get("base"))
        if not is_only_on_base(runs):
            outcome += f" → {_colour(runs.get('candidate'))}"
        line = f"{outcome}  {name}"
        if command:
            line += f": {one_line(command)}"
        if "base+tests" in runs:
            line += " (on the base with the new tests)"
        if "yardstick" in runs:
            line += f" ({_colour(runs['yardstick'])} with the base's tests)"
        lines.append(line)
    return [*lines, *result.notes]


def runs_by_check(result: GateResult) -> dict[tuple[str, str], dict[str, CheckRun]]:
    """Return a gate's runs by their check's name and command, and then by side."""
    checks: dict[tuple[str, str], dict[str, CheckRun]] = {}
    for run in result.runs:
        checks.setdefault((run.name, run.command), {})[run.side] = run
    return checks


def is_only_on_base(runs: Mapping[str, CheckRun]) -> bool:
    """Tell whether a command, given its runs by side, only tried the new tests on the base."""
    return set(runs) == {"base+tests"}


def _colour(run: CheckRun | None) -> str:
    """Return `green`, `red` or `not run` for one run of a check."""
    if run is None:
        return "not run"
    return "green" if run.green else "red"


def trailers(card: Card) -> list[str]:
    """Return the `Factory-…: value` git trailers of a card's commit, without empty ones.

    A concern is given by its kind alone: its text names tests, and a forge acts on such words as
    "closes #1" in a commit message.
    """
    work_turn = card.attempt.work_turn
    trailers = {
        "Factory-Card": card.id,
        "Factory-Evidence": card.evidence,
        "Factory-Probes": _probes(card),
        "Factory-Concerns": ", ".join(
            f"{each.concern.kind} ({each.ruling or NOT_RULED})" for each in ruled_concerns(card)
        ),
        "Factory-Agent": work_turn.turn.credited_seat.label if work_turn else None,
        "Factory-Reverts": card.spec.reverts,
        "Factory-Hidden-Checks": _hidden_checks(card),
        "Factory-Model-Written-Checks": len(card.attempt.exam or ()) + len(card.spec.model_checks),
        "Factory-Test-Change": f"accepted by {who}" if (who := accepted_by(card)) else None,
        "Factory-Approved": "by a person" if card.attempt.is_approved else None,
    }
    return [f"{key}: {one_line(str(value))}" for key, value in trailers.items() if value]


def _probes(card: Card) -> str | None:
    """Return the trailer's value that counts the noticed probes, or None if no probe ran."""
    gate = card.attempt.gate
    return f"{count_noticed(gate)} of {len(gate.probes)} noticed" if gate and gate.probes else None


def _hidden_checks(card: Card) -> str | None:
    """Return the trailer's value that says the hidden checks passed, or None if there are none."""
    if not (card.spec.holdouts and card.attempt.gate):
        return None
    return "passed" if card.attempt.gate.sandboxed else "passed, but readable (no sandbox)"
