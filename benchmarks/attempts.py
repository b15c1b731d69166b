"""Counts how often the complete one of several attempts lands, on real fixes.

FOLDER has a folder for each case, with `case.json` (clone, base, title, body, check) and a patch
for each version: `complete`, `complete-2`, `incomplete-1` and `incomplete-2`. A scripted actor
applies one in each attempt. The grader passes them all, and settles no dispute.

Three versions run once, in an order that rotates by case. The other five orders are worked out from
that run by the product's ranking rules. The two complete versions run once more by themselves.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from bandit_py.core.attempts.ranking import in_dispute, ranking
from bandit_py.core.attempts.state import Attempts
from bandit_py.core.cards.card import Card
from benchmarks.rig import Rig
from benchmarks.table import HEAD, Row

ORDERS = list(permutations(("complete", "incomplete-1", "incomplete-2")))
BOTH_COMPLETE = ("complete", "complete-2")
WORK = """
git apply "$CONTROL/$FACTORY_ATTEMPT.patch" 2>/dev/null
echo 'The fix is made, with tests.'
"""


def run_card(folder: Path, versions: Sequence[str], probes: int) -> Card:
    """Run the case as one card with an attempt for each version, and return it as it ends."""
    case = json.loads((folder / "case.json").read_text())
    with tempfile.TemporaryDirectory(prefix="factory-benchmark-") as scratch:
        project = Rig(Path(scratch))
        project.git("init", "--quiet", "--initial-branch=main")
        project.git("fetch", "--quiet", "--depth=1", str(folder / case["clone"]), case["base"])
        project.git("read-tree", "-u", "--reset", "FETCH_HEAD")
        project.create(
            {"TRIAL": ""},
            checks=[{"name": "test", "command": case["check"]}],
            attempts=len(versions),
            probes=probes,
            rounds=1,
            consult="never",
        )
        project.script(work=WORK, settle="echo 'READING: unsettled'")
        for number, version in enumerate(versions, 1):
            shutil.copy(folder / f"{version}.patch", project.control / f"{number}.patch")
        project.task(case["title"], "--body", case["body"])
        project.drain()
        with project.store().locked() as state:
            return next(iter(state.all_cards()))


def winner_in_order(attempts: Attempts, ran: Sequence[str], order: Sequence[str]) -> str | None:
    """Return the version that the rules choose in another order, or None if a person is asked."""
    if not attempts.candidates:
        return None
    new = {number: order.index(version) + 1 for number, version in enumerate(ran, 1)}
    ended = {new[n]: replace(each, number=new[n]) for n, each in attempts.ended.items()}
    comparison = attempts.comparison
    if comparison:
        runs = tuple(
            run.model_copy(update={"tests_of": new[run.tests_of], "code_of": new[run.code_of]})
            for run in comparison.runs
        )
        lines = {new[number]: size for number, size in comparison.changed_lines.items()}
        comparison = comparison.model_copy(update={"runs": runs, "changed_lines": lines})
    reordered = replace(attempts, ended=ended, comparison=comparison)
    best = ranking(reordered)[0]
    return None if in_dispute(reordered) or best.needs_person else order[best.number - 1]


def describe(card: Card, versions: Sequence[str]) -> str:
    """Return lines on how each attempt ended, and how it did on the others' tests."""
    attempts = card.attempts
    lines = [f"  {card.column}; {attempts.choice.reason if attempts.choice else 'no choice'}"]
    if attempts.borrowed:
        lines.append(f"  borrowed {len(attempts.borrowed)}")
    for number, each in attempts.ended.items():
        if each.outcome != "passed":
            lines.append(f"  {versions[number - 1]} {each.outcome}: {each.reason}")
    for run in attempts.runs:
        counts = f"{len(run.passed)} passed, {len(run.failed)} failed, {len(run.unusable)} unusable"
        pair = f"{versions[run.tests_of - 1]} on {versions[run.code_of - 1]}"
        lines.append(f"  {pair}: {run.why_not_run or counts}")
    return "\n".join(lines)


def complete_lands(folder: Path, index: int, probes: int) -> bool:
    """Tell whether the complete version lands beside two incomplete ones, in every order."""
    ran = ORDERS[index % len(ORDERS)]
    card = run_card(folder, ran, probes)
    landed = ran[card.attempts.number - 1] if card.column == "done" else None
    winners = [winner_in_order(card.attempts, ran, order) for order in ORDERS]
    wins = winners.count("complete")
    print(f"{folder.name}: {landed} landed; complete wins {wins} of {len(ORDERS)} orders")
    print(describe(card, ran), flush=True)
    return landed == "complete" and wins == len(ORDERS)


def nobody_is_asked(folder: Path, index: int, probes: int) -> bool:
    """Tell whether one of two complete versions lands without a person."""
    ran = BOTH_COMPLETE[::-1] if index % 2 else BOTH_COMPLETE
    card = run_card(folder, ran, probes)
    print(f"{folder.name}, both complete: {card.column}")
    print(describe(card, ran), flush=True)
    return card.column == "done"


TRIALS = {
    "three": (complete_lands, "The complete version lands, in every order", 90),
    "two": (nobody_is_asked, "Two complete versions need no person", 100),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.attempts", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument("--only", choices=TRIALS, help="run one of the two trials")
    parser.add_argument("--probes", type=int, default=0)
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.folder.resolve().glob("*/case.json"))
    cases = [(f, i) for i, f in enumerate(folders) if f.name in (options.names or [f.name])]
    if not cases:
        parser.error(f"{options.folder} has no such case. Each is a folder with a case.json.")
    rows = []
    for name in [options.only] if options.only else TRIALS:
        trial, measure, target = TRIALS[name]
        met = sum(trial(folder, index, options.probes) for folder, index in cases)
        share = 100 * met / len(cases)
        rows.append(Row(f"{measure} ({met} of {len(cases)})", share, "%", at_least=target))
    print(HEAD, *rows, sep="\n")
    return int(not all(row.is_met for row in rows))


if __name__ == "__main__":
    sys.exit(main())
