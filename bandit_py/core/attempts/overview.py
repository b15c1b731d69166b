"""Sets a card's attempts side by side, for the terminal, the page and `--json` alike."""

import textwrap
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from bandit_py.core import events as e
from bandit_py.core.attempts.findings import is_reworked
from bandit_py.core.attempts.history import events_of_attempt
from bandit_py.core.attempts.views import at_attempt, attempt_numbers
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import format_dollars
from bandit_py.core.describe.commit_message import actors_words
from bandit_py.core.describe.findings import count_noticed
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import count, list_some, one_line
from bandit_py.core.usage import Usage

TABLE_COLUMNS = 76
LABEL_COLUMNS = 12
MAX_NOTE_CHARACTERS = 400
NOTHING = "–"

TableRow = tuple[str, list[str]]  # A label, and a cell for each attempt.


@dataclass(frozen=True)
class AttemptOverview:
    """One attempt as it ended, or as it stands if it has not."""

    number: int
    outcome: e.AttemptOutcome | None  # None: it has not ended.
    reason: str | None  # Why it did not pass.
    is_outdated: bool
    is_chosen: bool
    arm: str | None
    gate: GateResult | None
    changed_lines: int | None  # Outside its tests. It is known once the attempts are compared.
    usage: Usage
    head: str | None
    summary: str


def overviews(card: Card) -> list[AttemptOverview]:
    """Return each of the card's attempts, or none if it has had only one."""
    return [_overview(card, number) for number in attempt_numbers(card)]


def attempt_table(card: Card) -> list[TableRow]:
    """Return the rows that compare the attempts, under a row of headings, or none for one attempt.

    The last rows say how each attempt did on the tests of each other one.
    """
    shown = overviews(card)
    if not shown:
        return []
    columns = [_cells(each) for each in shown]
    rows = [(label, [column[label] for column in columns]) for label in columns[0]]
    runs = {(run.tests_of, run.code_of): run for run in card.attempts.runs}
    for author in sorted({author for author, _ in runs}):
        cells = [_describe_run(runs.get((author, each.number))) for each in shown]
        rows.append((f"Tests of {author}", cells))
    return [(label, [cell or NOTHING for cell in cells]) for label, cells in rows if any(cells)]


def attempt_notes(card: Card) -> list[str]:
    """Return a line on each attempt that did not pass, and on each test that a cell leaves out."""
    notes = [f"Attempt {each.number}: {each.reason}" for each in overviews(card) if each.reason]
    for run in card.attempts.runs:
        where = f"Tests of {run.tests_of} on attempt {run.code_of}"
        if run.failed:
            notes.append(f"{where} failed: {list_some([each.test for each in run.failed])}")
        if run.unusable:
            names = list_some(run.unusable)
            notes.append(f"{where} do not count, for a private name or wording: {names}")
        if run.why_not_run:
            notes.append(f"{where} did not run: {run.why_not_run}")
    if is_reworked(card):
        notes.append(f"Attempt {card.attempts.number} was compared before its later rounds.")
    return [one_line(note, MAX_NOTE_CHARACTERS) for note in notes]


def table_lines(rows: list[TableRow]) -> list[str]:
    """Return the table as lines that fit a narrow terminal. A long cell takes several."""
    if not rows:
        return []
    widest = max(len(cell) for _, cells in rows for cell in cells)
    width = min(widest, (TABLE_COLUMNS - LABEL_COLUMNS) // len(rows[0][1]) - 2)
    lines = []
    for label, cells in rows:
        wrapped = (textwrap.wrap(cell, width) for cell in cells)
        for margin, *parts in zip_longest([label], *wrapped, fillvalue=""):
            line = margin.ljust(LABEL_COLUMNS) + "  ".join(part.ljust(width) for part in parts)
            lines.append(line.rstrip())
    return lines


def attempts_view(card: Card) -> list[dict[str, Any]]:
    """Return the attempts as `--json` prints them. The keys are a public interface."""
    return [_view(card, each) for each in overviews(card)]


def _overview(card: Card, number: int) -> AttemptOverview:
    """Return what is known of one attempt."""
    attempts = card.attempts
    ended = attempts.ended.get(number)
    alone = at_attempt(card, number)
    ends = (end for end in events_of_attempt(card, number) if isinstance(end, e.TurnEnded))
    turns = [end.turn for end in ends if end.turn]
    work_turn = alone.attempt.work_turn
    return AttemptOverview(
        number=number,
        outcome=ended.outcome if ended else None,
        reason=ended.reason if ended else None,
        is_outdated=bool(ended and ended.is_outdated),
        is_chosen=bool(attempts.choice and attempts.choice.number == number),
        arm=work_turn.turn.credited_seat.label if work_turn else None,
        gate=alone.attempt.gate,
        changed_lines=attempts.changed_lines.get(number),
        usage=sum((turn.usage for turn in turns), Usage()),
        head=alone.attempt.work.head if alone.attempt.work else None,
        summary=actors_words(alone)[1],
    )


def _cells(each: AttemptOverview) -> dict[str, str]:
    """Return an attempt's column by the rows' labels. A cell is empty where nothing is known."""
    gate = each.gate
    outcome = each.outcome or "not ended"
    probes = ""
    if gate and gate.probes:
        probes = f"{count_noticed(gate)} of {len(gate.probes)} noticed"
    return {
        "": f"Attempt {each.number}{' (chosen)' if each.is_chosen else ''}",
        "Arm": each.arm or "",
        "Outcome": f"{outcome}, before an edit" if each.is_outdated else outcome,
        "Evidence": (gate.evidence or "") if gate else "",
        "Concerns": str(len(gate.concerns)) if gate and gate.green else "",
        "Probes": probes,
        "Size": "" if each.changed_lines is None else count(each.changed_lines, "line"),
        "Cost": "" if each.usage.cost_usd is None else format_dollars(each.usage),
    }


def _describe_run(run: e.CrossRun | None) -> str:
    """Return how an attempt did on the tests of another, as in `fails 1 of 2`."""
    if run is None:
        return ""
    total = len(run.passed) + len(run.failed)
    if run.failed:
        return f"fails {len(run.failed)} of {total}"
    if run.passed:
        return f"passes {total} of {total}"
    return "not run" if run.why_not_run else "none apply"


def _view(card: Card, each: AttemptOverview) -> dict[str, Any]:
    """Return one attempt as a JSON object."""
    gate = each.gate
    choice = card.attempts.choice if each.is_chosen else None
    concerns = gate.concerns if gate else ()
    probes = None
    if gate and gate.probes:
        probes = {"run": len(gate.probes), "noticed": count_noticed(gate)}
    return {
        "number": each.number,
        "outcome": each.outcome,
        "reason": each.reason,
        "outdated": each.is_outdated,
        "chosen": {"by": choice.by, "reason": choice.reason} if choice else None,
        "arm": each.arm,
        "evidence": gate.evidence if gate else None,
        "concerns": [{"kind": concern.kind, "text": concern.text} for concern in concerns],
        "probes": probes,
        "changed_lines": each.changed_lines,
        "cost_usd": each.usage.cost_usd,
        "head": each.head,
        "summary": each.summary or None,
        "borrowed_tests": card.attempts.borrowed if choice else (),
        "tests_of_others": [
            {
                "attempt": run.tests_of,
                "passed": run.passed,
                "failed": [failure.test for failure in run.failed],
                "unusable": run.unusable,
                "why_not_run": run.why_not_run,
            }
            for run in card.attempts.runs
            if run.code_of == each.number
        ],
    }
