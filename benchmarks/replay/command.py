"""Replays real commits and spoiled versions as cards. It exits 1 if a target is missed."""

import argparse
import json
import shlex
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.released import ExportError, released_program
from benchmarks.replay.card import Judges, Outcome, run_case
from benchmarks.replay.cases import HALVES, KINDS, REAL, Case, Commits, commits_of_half, make_cases
from benchmarks.replay.history import History
from benchmarks.replay.summary import describe, summarise
from tests.kit.project import FACTORY


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    sources = [path.resolve() for path in options.repositories]
    for source in sources:
        if not (source / ".git").exists():
            parser.error(f"{source} is not a git repository. Name the root of a checkout.")
    if len({source.name for source in sources}) < len(sources):
        parser.error("two repositories have the same folder name. Rename one.")
    clones = options.folder.resolve() / "clones"
    clones.mkdir(parents=True, exist_ok=True)
    try:
        histories = {path.name: History(path, clones, options.factory) for path in sources}
    except ValueError as error:
        parser.error(str(error))
    all_met = True
    for half in [options.half] if options.half else HALVES:
        commits = commits_of_half(list(histories.values()), half, options.commits)
        with ThreadPoolExecutor(options.jobs) as pool:
            kinds = options.kind or KINDS
            cases = list(chain(*pool.map(partial(_cases, commits, half, options), kinds)))
        if options.only:
            cases = [case for case in cases if any(part in case.name for part in options.only)]
        if options.list:
            for case in cases:
                print(f"{case.name} {case.commit[:12]} {case.command}")
            continue
        with ThreadPoolExecutor(options.jobs) as pool:
            outcomes = list(pool.map(partial(_outcome, histories, options), cases))
        try:
            released = [] if options.no_released else _released_outcomes(histories, options, cases)
        except ExportError as error:
            parser.error(str(error))
        needs_nobody = options.clear and options.config.get("test_changes") == "reviewers"
        table, is_met = summarise(half, outcomes, released, needs_nobody)
        print(f"{table}\n", flush=True)
        all_met = all_met and is_met
    return int(not all_met)


def _cases(commits: Commits, half: str, options: argparse.Namespace, kind: str) -> list[Case]:
    """Return the cases of a kind. They are made once, since that takes many runs of the tests."""
    path = options.folder / f"{half}-{kind}.json"
    inputs = [options.spoiled, *(commit.id for _, commit in commits)]
    if not path.exists() or json.loads(path.read_text())["inputs"] != inputs:
        cases = list(map(asdict, make_cases(commits, kind, options.spoiled)))
        path.write_text(json.dumps({"inputs": inputs, "cases": cases}, indent=1))
    return [Case(**fields) for fields in json.loads(path.read_text())["cases"]]


def _released_outcomes(
    histories: dict[str, History], options: argparse.Namespace, cases: Sequence[Case]
) -> list[Outcome]:
    """Run the real cases with the released commit. It gets no `--config`, whose keys are newer."""
    with released_program() as program, ThreadPoolExecutor(options.jobs) as pool:
        changes = {"factory": [program], "run": f"{options.run}-released", "config": {}}
        run = partial(_outcome, histories, argparse.Namespace(**vars(options) | changes))
        return list(pool.map(run, [case for case in cases if case.kind == REAL]))


def _outcome(histories: dict[str, History], options: argparse.Namespace, case: Case) -> Outcome:
    """Run the case, unless this run already has its outcome. Its repository is left to look at."""
    folder = options.folder.resolve() / "runs" / options.run / case.name
    path = folder / "outcome.json"
    if not (options.resume and path.exists()):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        judges = Judges(clears=options.clear, approves=options.approve)
        try:
            outcome = run_case(
                case, histories[case.project], folder, options.factory, options.config, judges
            )
        except RuntimeError as error:
            print(error, file=sys.stderr, flush=True)  # The pool raises it only much later.
            raise
        path.write_text(json.dumps(vars(outcome), indent=1))
    outcome = Outcome(**json.loads(path.read_text()))
    print(describe(outcome), file=sys.stderr, flush=True)
    return outcome


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bin/benchmark replay", description=__doc__)
    add = parser.add_argument
    add("repositories", nargs="+", type=Path, metavar="REPOSITORY", help="it is only read")
    add("--folder", type=Path, required=True, help="where the cases and their outcomes are kept")
    add("--commits", type=int, default=12, help="real commits of each repository (12)")
    add("--spoiled", type=int, default=2, help="spoiled versions of each kind in each half (2)")
    add("--half", choices=HALVES, help="run only this half")
    add("--kind", action="append", choices=KINDS, help="make and run only cases of this kind")
    add("--only", action="append", metavar="TEXT", help="run only cases with this in their name")
    add("--list", action="store_true", help="list the cases, and run none")
    add("--run", default="latest", metavar="NAME", help="keep the outcomes under this name")
    add("--resume", action="store_true", help="keep the outcomes that this run already has")
    add("--jobs", type=int, default=1, help="cases to run at once (1)")
    add("--config", type=json.loads, default={}, metavar="JSON", help="more keys for config.json")
    add("--clear", action="store_true", help="grading clears every concern; use with --kind real")
    add("--approve", action="store_true", help="approve each hold, after a changelog conflict")
    add("--no-released", action="store_true", help="skip the released commit")
    add("--factory", type=shlex.split, default=[FACTORY], metavar="COMMAND", help="another build")
    return parser
