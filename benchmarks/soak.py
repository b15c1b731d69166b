"""Lands many cards while the daemon is killed at random, and checks that nothing is lost or left.

Run it from the top of the checkout: .venv/bin/python -m benchmarks.soak
"""

import argparse
import random
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.rig import WORK, Rig, rig
from tests.kit.project import FACTORY, wait_until

EVENTS_PER_CARD = 12  # At least.
MAX_DELAY_SECONDS = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--cards", 200), ("--kills", 50), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--sandbox", choices=("on", "off"), default="off")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    suite = [{"name": "suite", "command": "sleep 0.02"}]
    with rig(workers=4, checks=suite, sandbox=options.sandbox) as project:
        # The child that the agent leaves behind outlasts the run, unless it is reaped.
        project.set_work(f"sleep 900 >/dev/null 2>&1 & {WORK}; sleep 0.05")
        project.add_cards(options.cards)
        usual = EVENTS_PER_CARD * options.cards // options.kills
        for _ in range(options.kills):
            _kill(project, chance.randint(0, 2 * usual), chance.uniform(0, MAX_DELAY_SECONDS))
        project.seconds(FACTORY, "start", "--drain")
        _require_each_landed_once(project, options.cards)
        _require_nothing_left(project)
        cut = Counter(event["step"] for event in project.events("step.failed"))
    print(f"{options.cards} cards landed once each through {options.kills} kills.")
    print(f"Steps cut short: {dict(cut)}")


def _kill(project: Rig, events: int, seconds: float) -> None:
    """A life is counted in events, so that kills fall on every step at any machine's speed."""
    (log,) = project.home.glob("events/*.jsonl")
    last = log.read_bytes().count(b"\n") + events

    def is_due() -> bool:
        content = log.read_bytes()
        is_idle = content.count(b'"card.landed"') == content.count(b'"card.created"')
        return is_idle or content.count(b"\n") > last

    daemon = project.spawn("start")
    wait_until(is_due, f"event {last}")
    time.sleep(seconds)
    assert daemon.poll() is None, daemon.output.read_text()
    daemon.kill()
    daemon.wait()


def _require_each_landed_once(project: Rig, count: int) -> None:
    numbers = list(range(1, count + 1))
    assert sorted(e["card"] for e in project.events("card.landed")) == numbers, project.ok("board")
    subjects = project.git("log", "--format=%s", "main").splitlines()[:-1]
    assert sorted(subjects) == sorted(f"Card {number}" for number in numbers), subjects
    files = set(project.git("ls-files", "card-*").split())
    assert files == {f"card-{number}.txt" for number in numbers}, files


def _require_nothing_left(project: Rig) -> None:
    left = {
        "processes": _processes(project),
        "workspaces": list(project.folder.glob("home/**/workspaces/*/*")),
        "branches": set(project.git("branch", "--format=%(refname:short)").split()) - {"main"},
        "changes": project.git("status", "--porcelain"),
        "git locks": list(project.root.glob(".git/refs/**/*.lock")),
    }
    assert not any(left.values()), left
    project.git("fsck", "--no-dangling")


def _processes(project: Rig) -> list[list[str]]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == project.env["HOME"]:
                found.append(process.cmdline())
    return found


if __name__ == "__main__":
    main()
