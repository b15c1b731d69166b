"""What landing a card costs."""

import shutil
from collections.abc import Iterator, Mapping

from benchmarks.rig import CHECK, WORK, Rig, rig
from benchmarks.table import Row, median_ms

CARDS = 30
REPEATS = 3
BARE_LOOP = """
set -e
for number in $(seq $(($2 + 1)) $(($2 + $3))); do
  export FACTORY_CARD=$number
  FACTORY_STEP=work sh "$1"
  sh -c "{check}"
  FACTORY_STEP=grade sh "$1"
  git add --all
  git commit --quiet -m "Card $number"
done
""".format(check=CHECK.format(number="$number"))


def card() -> Iterator[Row]:
    yield _per_card("Time per card, no sandbox", None, "off")
    if shutil.which("bwrap"):
        yield _per_card("Time per card, sandbox on", None, "on")


def large() -> Iterator[Row]:
    files = {f"src/{n // 100}/{n}.py": f"number = {n}\n" * 40 for n in range(5000)}
    yield _per_card("Time per card, 5,000 files, no sandbox", files, "off")


def suite() -> Iterator[Row]:
    edits = {"": (WORK, 1), " that edits a test": (f"{WORK}; echo '# More' >>tests/run.sh", 2)}
    for kind, (work, most) in edits.items():
        with rig({"tests/run.sh": 'echo run >>"$1"\n'}) as project:
            tally = project.control / "runs"
            project.configure(checks=[{"name": "suite", "command": f"sh tests/run.sh {tally}"}])
            project.set_work(work)
            project.seconds_to_land(1)
            runs = len(tally.read_text().splitlines())
        yield Row(f"Runs of the suite for a card{kind}", runs, "runs", at_most=most)


def parallel() -> Iterator[Row]:
    with rig(workers=8, checks=[{"name": "suite", "command": "sleep 2"}]) as project:
        project.set_work(f"sleep 4; {WORK}")
        seconds = project.seconds_to_land(32)
    ideal = 32 * 60 / (4 * 6)
    yield Row("32 cards on 8 workers", 32 * 60 / seconds, "cards/min", ideal, at_least=0.65)


def _per_card(measure: str, files: Mapping[str, str] | None, sandbox: str) -> Row:
    with rig(files, sandbox=sandbox) as project, rig(files) as bare:
        landing, empty, loop = median_ms(
            REPEATS,
            lambda: project.seconds_to_land(CARDS),
            lambda: project.seconds_to_land(0),
            lambda: _bare_loop(bare),
        )
    return Row(measure, (landing - empty) / CARDS, "ms", loop / CARDS, at_most=8)


def _bare_loop(project: Rig) -> float:
    done = len(list(project.root.glob("card-*.txt")))
    return project.seconds("sh", "-c", BARE_LOOP, "loop", project.agent, done, CARDS)
