"""Counts how often the gate calls luck a proof, on a check that fails one run in four.

A trial is one card, gated up to `GATES` times on the same base, with a new tree each time.
"""

import argparse
import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from bandit_py.core.config.settings import Settings
from bandit_py.gate.gate import run_gate
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from benchmarks.rig import Rig, rig
from benchmarks.table import HEAD, Row

TRIALS = 200
GATES = 9  # Three rounds, and two requeues of three more.
# The file `$1` holds the number of runs so far and the state of a seeded random generator.
TEST = """read runs state <"$1"
runs=$((runs + 1))
state=$((state * 48271 % 2147483647))
echo $runs $state >"$1"
. ./login.sh
login
"""
COIN = "[ $state -ge $((2147483647 / 4)) ]"
FLAKY = f"login() {{ {COIN}; }}\n"
# The candidate's three runs come first, and then the base's three lucky ones.
LUCKY_AT_FIRST = f"login() {{ [ $runs -le 6 ] || {COIN}; }}\n"
BROKEN = "login() { false; }\n"
FIXED = "login() { true; }\n"


def luck(trials: int = TRIALS) -> Iterator[Row]:
    useless = [f"{FLAKY}UNUSED={number}\n" for number in range(GATES)]
    for repeat, flag in ((3, "`--repeat 3`"), (1, "no `--repeat`")):
        proven, _ = _measure(FLAKY, useless, repeat, trials)
        yield Row(f"Flaky check, {flag}: no fix is `proven`", proven, "%", at_most=1)
    proven, runs = _measure(LUCKY_AT_FIRST, [FIXED], 3, trials)
    yield Row("Flaky check, base green 3 times: a fix is `proven`", proven, "%", at_least=90)
    yield Row("Runs of that check", runs, "runs", at_most=100)
    _, runs = _measure(BROKEN, [FIXED], 1, trials=1)
    yield Row("Runs of a steady check that proves a card", runs, "runs", at_most=5)


def _measure(old: str, attempts: list[str], repeat: int, trials: int) -> tuple[float, float]:
    """Return the percentage of trials in which any attempt is proven, and the runs for a trial."""
    with rig({"tests/login.sh": TEST, "login.sh": old}) as project:
        base = project.git("rev-parse", "HEAD")
        commits = [project.commit({"login.sh": attempt}) for attempt in attempts]
        tally = project.control / "runs"
        check = Check("check", f"sh tests/login.sh {tally}", "user", 1800, repeat)
        requests = [
            GateRequest(base, commit, (check,), unguard=("login.sh",)) for commit in commits
        ]
        proven = 0
        runs = 0
        for trial in range(trials):
            seed = random.Random(f"{old} {repeat} {trial}").randrange(1, 2147483647)
            tally.write_text(f"0 {seed}\n")
            proven += _is_ever_proven(project, requests)
            runs += int(tally.read_text().split()[0])
    return 100 * proven / trials, runs / trials


def _is_ever_proven(project: Rig, requests: list[GateRequest]) -> bool:
    """Tell whether any gate of one card, which starts with an empty cache, gives `proven`."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, project.env, clear=True):
        pool = WorkspacePool(Git(project.root), project.folder / "pool")
        cache = CheckCache(Path(folder))
        for number, request in enumerate(requests, 1):
            token = new_cancel_token()
            runner = CheckRunner(pool, Settings(), Sandbox(), token, str, cache, gate_number=number)
            if run_gate(request, runner).evidence == "proven":
                return True
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.luck", description=__doc__)
    parser.add_argument("--trials", type=int, default=TRIALS)
    trials = parser.parse_args().trials
    print(HEAD)
    for row in luck(trials):
        print(row, flush=True)
