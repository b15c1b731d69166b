"""Lands many cards while the daemon is killed at random, and checks that nothing is lost or left.

Run it from the top of the checkout: .venv/bin/python -m benchmarks.soak
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import cycle

import psutil

from bandit_py.core.cards.spec import AttemptCount
from benchmarks import everything
from benchmarks.person import Person
from benchmarks.rig import WORK, Rig, rig
from tests.kit.project import FACTORY, Project, wait_until

EVENTS_PER_CARD = 12  # At least.
CARDS_PER_REVIEW = 5
CARDS_PER_ATTEMPTS = 4
ATTEMPTS: tuple[AttemptCount, ...] = (2, 3, "auto")
MAX_DELAY_SECONDS = 0.05
DONE_BY_CHILD = re.compile(rb'"card.mirrored".*"column":"done"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--cards", 200), ("--kills", 50), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--sandbox", choices=("on", "off"), default="off")
    parser.add_argument("--everything", action="store_true", help="every protocol and feature on")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    suite = [{"name": "suite", "command": "sleep 0.02"}]
    with rig(workers=4, checks=suite, sandbox=options.sandbox) as project, ExitStack() as features:
        shares = {project: range(1, options.cards + 1)}
        attempts: dict[int, AttemptCount] = {}
        if options.everything:
            child = features.enter_context(everything.everything(project, options.cards))
            shares = {
                child: shares[project][9::10],
                project: [n for n in shares[project] if n % 10],
            }
        else:
            # The child that the agent leaves behind outlasts the run, unless it is reaped.
            project.set_work(f"sleep 900 >/dev/null 2>&1 & {WORK}; sleep 0.05")
            attempts = dict(zip(shares[project][1::CARDS_PER_ATTEMPTS], cycle(ATTEMPTS)))
            reviewed = shares[project][::CARDS_PER_REVIEW]
            project.add_cards(options.cards, reviewed, attempts=attempts)
        usual = EVENTS_PER_CARD * options.cards // options.kills
        person = Person(project, options.seed)
        with person.at_work():
            for _ in range(options.kills):
                _kill(project, chance.randint(0, 2 * usual), chance.uniform(0, MAX_DELAY_SECONDS))
                if options.everything:
                    everything.interject(project)
        if project.drain().returncode:
            person.approve()
            project.seconds(FACTORY, "start", "--drain")
        features.close()
        wait_until(lambda: not _processes(project), "the last process to end")
        for factory, numbers in shares.items():
            _require_each_landed_once(factory, numbers)
            _require_own_changes(factory, numbers, person if factory is project else None)
            _require_nothing_left(factory)
        _require_each_attempt_made_once(project, attempts)
        faults = project.events("step.failed")
        assert not (odd := [f for f in faults if f["fault"]["kind"] != "stopped"]), odd
        if options.everything:
            print(everything.require_all_used(project))
    print(f"{options.cards} cards landed once each through {options.kills} kills.")
    print(f"{len(attempts)} of them had several attempts.")
    print(f"The person's acts: {dict(Counter(person.acts))}")
    print(f"Steps cut short: {dict(Counter(fault['step'] for fault in faults))}")


def _kill(project: Rig, events: int, seconds: float) -> None:
    """A life is counted in events, so that kills fall on every step at any machine's speed."""
    (log,) = project.home.glob("events/*.jsonl")
    last = project.count_events() + events

    def is_due() -> bool:
        assert daemon.poll() is None, daemon.output.read_text()
        content = log.read_bytes()
        done = content.count(b'"card.landed"') + len(DONE_BY_CHILD.findall(content))
        return done >= content.count(b'"card.created"') or content.count(b"\n") > last

    daemon = project.spawn("start")
    wait_until(is_due, f"event {last}")
    time.sleep(seconds)
    assert daemon.poll() is None, daemon.output.read_text()
    daemon.kill()
    daemon.wait()


def _require_each_landed_once(project: Project, numbers: Sequence[int]) -> None:
    landed = [event["card"] for event in project.events("card.landed")]
    assert len(landed) == len(set(landed)) == len(numbers), landed
    files = set(project.git("ls-files", "card-*").split())
    assert files == {f"card-{number}.txt" for number in numbers}, files


def _require_each_attempt_made_once(project: Project, attempts: Mapping[int, AttemptCount]) -> None:
    """Require each attempt and one choice. With no test of the change, `auto` makes two."""
    wanted = Counter({card: 2 if count == "auto" else count for card, count in attempts.items()})
    ended = Counter(event["card"] for event in project.events("attempt.ended"))
    assert ended == wanted, (ended, wanted)
    chosen = sorted(event["card"] for event in project.events("attempt.chosen"))
    assert chosen == sorted(attempts), chosen


def _require_own_changes(project: Project, numbers: Sequence[int], person: Person | None) -> None:
    """Require one commit for each card and each of the person's, with its own files alone."""
    wanted = {f"Card {number}": [f"card-{number}.txt"] for number in numbers}
    if person:
        wanted |= {name: [name] for name in person.commits}
        for number in person.amended_cards:
            wanted[f"Card {number}"].append(f"note-{number}.txt")
    log = project.git("log", "--min-parents=1", "--format=%x00%s", "--name-only", "HEAD")
    found = []
    for entry in log.split("\0")[1:]:
        subject, _, files = entry.partition("\n")
        found.append((subject, files.split()))
    wrong = [commit for commit in found if commit not in wanted.items()]
    assert sorted(found) == sorted(wanted.items()), (wrong, wanted.keys() - dict(found).keys())


def _require_nothing_left(project: Project) -> None:
    left = {
        "workspaces": list(project.folder.glob("home/**/workspaces/*/*")),
        "branches": project.git("branch", "--format=%(refname:short)").split()[1:],
        "changes": project.git("status", "--porcelain"),
        "git locks": list(project.root.glob(".git/refs/**/*.lock")),
    }
    assert not any(left.values()), left
    project.git("fsck", "--no-dangling")


def _processes(project: Project) -> list[list[str]]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == project.env["HOME"]:
                found.append(process.cmdline())
    return found


if __name__ == "__main__":
    main()
