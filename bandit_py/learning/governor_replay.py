"""Runs the governor over a table of recorded outcomes."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bandit_py.core.config.settings import MAX_ARMS, Lean
from bandit_py.core.errors import FactoryError
from bandit_py.core.governor.arms import Arm, record_try
from bandit_py.learning.governor import choose

COLUMNS = ("task", "arm", "solved", "cost_usd")
TRIES = 3
MAX_TITLE_LINES = 10
_TRUTHS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), True)
_TRUTHS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no"), False)

Table = dict[str, dict[str, tuple[bool, float]]]


@dataclass(frozen=True)
class Replayed:
    """How the governor did on a table: the share solved, the cost, and what it learned."""

    tasks: int
    solved: float
    landed_wrong: float  # The share of tasks that ended in a false pass.
    cost_per_task: float
    arms: dict[str, Arm]


def replay(table: Table, seed: int, lean: Lean, false_pass_rate: float = 0) -> Replayed:
    """Run the governor over the tasks in a seeded order. It learns only from the arms it pulls.

    The gate passes `false_pass_rate` of the wrong answers. That ends the task unsolved, and the
    governor counts it as a success.
    """
    random = np.random.default_rng(seed)
    tasks = sorted(table)
    arms = {name: Arm() for name in sorted({arm for row in table.values() for arm in row})}
    gate_random = random.spawn(1)[0]  # Its own, so that the gate takes none of the policy's draws.
    solved = 0
    for index in random.permutation(len(tasks)):
        row = table[tasks[index]]
        untried = sorted(row)
        tries = min(TRIES, len(row))
        for stage in range(tries):
            name = choose(arms, untried, stage, stage == tries - 1, lean, random).arm
            is_solved, cost = row[name]
            has_passed = is_solved or gate_random.random() < false_pass_rate
            record_try(arms, name, stage, "passed" if has_passed else "failed", cost)
            untried.remove(name)
            if has_passed:
                solved += is_solved
                break
    wrong = sum(arm.landed for arm in arms.values()) - solved
    spent = sum(arm.spent_usd for arm in arms.values())
    return Replayed(len(tasks), solved / len(tasks), wrong / len(tasks), spent / len(tasks), arms)


def read_table(text: str, source: str) -> Table:
    """Return a CSV text's outcomes by task and arm. Errors name `source` and the line."""
    table: Table = {}
    arms: set[str] = set()
    for line, (task, arm, solved, cost) in _rows(text, source):
        problem = None
        amount = _amount(cost)
        arms.add(arm)
        if not (task and arm):
            problem = "the task or the arm is empty"
        elif solved.lower() not in _TRUTHS:
            problem = f"solved is '{solved[:40]}', and must be 1 or 0"
        elif amount is None:
            problem = f"cost_usd is '{cost[:40]}', and must be a number from 0 up"
        elif arm in table.setdefault(task, {}):
            problem = f"the task '{task[:80]}' has a row for '{arm[:80]}' already"
        elif len(arms) > MAX_ARMS:
            problem = f"there are over {MAX_ARMS} arms"
        if problem or amount is None:
            raise FactoryError(f"{source}, line {line}: {problem}. Fix it and try again.")
        table[task][arm] = _TRUTHS[solved.lower()], amount
    if not table:
        raise FactoryError(f"{source} has no rows under its header. Add the outcomes.")
    return table


def _rows(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each data row's line number, and its cells in the order of COLUMNS."""
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, names = _header(lines, source)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            line = start + 1 + reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise csv.Error(f"it has {len(cells)} values for {len(names)} columns")
            if any(cells):
                named = dict(zip(names, cells, strict=False))
                yield line, [named.get(column, "") for column in COLUMNS]
    except csv.Error as error:
        line = start + 1 + reader.line_num
        raise FactoryError(f"{source}, line {line}: {error}. Fix it and try again.") from None


def _header(lines: list[str], source: str) -> tuple[int, str, list[str]]:
    """Find the header among the first lines. Return its index, its delimiter and its names."""
    filled = [(number, line) for number, line in enumerate(lines) if line.strip(" \t\n,;")]
    readings = [
        (
            number,
            mark,
            [re.sub(r"[ -]", "_", c.strip(' \t\n"\xa0').lower()) for c in line.split(mark)],
        )
        for number, line in filled[:MAX_TITLE_LINES]
        for mark in ",;\t|"
    ]
    best = max(readings, key=lambda found: len({*COLUMNS} & {*found[2]}), default=(0, ",", []))
    if odd := [column for column in COLUMNS if best[2].count(column) != 1]:
        raise FactoryError(
            f"{source}, line {best[0] + 1}: the header needs one column '{odd[0]}'. "
            f"Start the table with: {','.join(COLUMNS)}"
        )
    return best


def _amount(text: str) -> float | None:
    """Return the dollars in a cell, or None if it holds no amount from 0 up."""
    try:
        amount = float(text.strip("$ ").replace(",", "."))
    except ValueError:
        return None
    return amount if math.isfinite(amount) and 0 <= amount < 1e12 else None
