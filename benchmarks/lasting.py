"""What the checks of landed cards catch, and what they cost."""

import json
import statistics
from collections.abc import Iterator

from bandit_py.core import events as e
from benchmarks.rig import Rig, rig
from benchmarks.table import Row

BREAKERS = 20
IN_FORCE = 200
GATES = 7
REPEATS = 3
# Card N's check reads its own file, which it changed, through a file that it neither changed nor
# names. Card N+20 breaks it: an odd one in the first of those files, and an even one in the second.
BREAKING_WORK = f"""
n=$((FACTORY_CARD - {BREAKERS}))
if [ $n -le 0 ]; then echo right >value-$FACTORY_CARD.txt
elif [ $((n % 2)) = 1 ]; then echo wrong >value-$n.txt
else echo 'echo wrong' >reader-$n.sh; fi
[ $n -le 0 ] || echo done >card-$FACTORY_CARD.txt
"""


def lasting() -> Iterator[Row]:
    yield from _breaks()
    with rig() as guarded, rig() as plain:
        guarded.seconds_to_land(IN_FORCE, once=False)
        plain.seconds_to_land(IN_FORCE)
        samples = [(_gate_ms(guarded), _gate_ms(plain)) for _ in range(REPEATS)]
    many, none = map(statistics.median, zip(*samples, strict=True))
    measure = f"An unrelated gate with {IN_FORCE} cards' checks in force, against none"
    yield Row(measure, many, "ms", none, at_most=1.5)


def _breaks() -> Iterator[Row]:
    """Half of the earlier checks are hidden. Half of the later cards share a file with theirs."""
    numbers = range(1, BREAKERS + 1)
    files = {f"reader-{n}.sh": f"cat value-{n}.txt\n" for n in numbers}
    files |= {f"app-{n}.sh": f"sh reader-{n}.sh\n" for n in numbers}
    with rig(files, rounds=1, pause_after_escalations=0) as project:
        project.set_work(BREAKING_WORK)
        for n in numbers:
            flag = "--holdout" if n % 4 < 2 else "--check"
            project.task(f"Card {n}", flag, f"sh app-{n}.sh | grep -q right")
        project.drain()
        assert project.board()["done"] == list(numbers)
        for n in numbers:
            project.task(f"Break {n}", "--check", f"test -f card-{n + BREAKERS}.txt")
        project.drain()
        landed = {each["card"] - BREAKERS: each["commit"] for each in project.events("card.landed")}
        lines = json.loads(project.ok("report", "--json"))["obstacles"]
    sharing = [n for n in numbers if n % 2 and n in landed]
    unnamed = [
        n
        for n in numbers[1::2]
        if not any(landed[n][:8] in line and f"of card {n}." in line for line in lines)
    ]
    measure = "Of 10 cards that break an earlier check"
    yield Row(f"{measure} and share a file with it: landed", len(sharing), "cards", at_most=0)
    yield Row(f"{measure} and share none: not in the report", len(unnamed), "cards", at_most=0)


def _gate_ms(project: Rig) -> float:
    """The median gate of some new cards in one run of the daemon, by the times in the log."""
    project.seconds_to_land(GATES)
    seconds = []
    with project.store().locked() as state:
        for number in range(state.card_count - GATES + 1, state.card_count + 1):
            card = state.cards[number]
            started = next(each for each in card.history(e.StepStarted) if each.step == "gate")
            seconds.append(card.history(e.GateFinished)[0].time - started.time)
    return 1000 * statistics.median(seconds)
