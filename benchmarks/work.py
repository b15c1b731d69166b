"""Counts the turns and runs that landed cards cost, beside the released commit.

The agent, the suite, the linter and `setup` each append a word to a file when they really run.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks.rig import CHECK, WORK, Comparison, Rig, rig
from benchmarks.table import Row
from tests.kit.project import PROGRAMS

Counts = Counter[str]
TURN_SECONDS = 2
QUICK_SUITE = [{"name": "test", "command": "test -s README.md"}]
README = {"README.md": "A project.\n"}

CHANGELOG = "# Changelog\n\n## Unreleased\n\n- An older change.\n"
# It keeps both sides of a conflict.
ADD_ENTRY = """
awk -v entry="- Change $FACTORY_CARD." '
  /^(<<<<<<<|=======|>>>>>>>|[|]{7})/ || $0 == entry { next }
  { print }
  NR == 4 { print entry }' CHANGELOG.md >"$TMPDIR/$$" && cat "$TMPDIR/$$" >CHANGELOG.md
"""
# It keeps every word of both sides of a conflict.
ADD_WORD = """
words=$({ grep -o 'word[0-9]*' words.txt; echo "word$FACTORY_CARD"; } | sort -u)
echo $words >words.txt
"""
ADD_TEST = """
n=$FACTORY_CARD
printf 'def add_%s(number):\\n    return number + %s\\n' $n $n >shop/add_$n.py
printf 'from shop.add_%s import add_%s\\n\\n\\n' $n $n >tests/test_add_$n.py
printf 'def test_add():\\n    assert add_%s(100) == %s\\n' $n $((100 + n)) >>tests/test_add_$n.py
echo "VERIFICATION_COMMAND: python -m pytest -q tests/test_add_$n.py"
"""
SLOW_TEST = f"""import os
import time


def test_slow():
    with open(os.environ["TALLY"], "a") as file:
        file.write("suite\\n")
    time.sleep({TURN_SECONDS})
"""
PYTHON_PROJECT = {
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "shop/__init__.py": "",
    "tests/test_slow.py": SLOW_TEST,
}
PYTHON_CHECKS = [
    {"name": "test", "command": "python -m pytest -q"},
    {"name": "lint", "command": "ruff check ."},
]
COUNTING_RUFF = f'#!/bin/sh\necho lint >>"$TALLY"\nexec "{PROGRAMS}/ruff" "$@"\n'
# A package is one megabyte in 50 files.
INSTALL = """echo setup >>"$TALLY"
for package in $(seq {megabytes}); do
  mkdir -p node_modules/$package
  head -c 1000000 /dev/urandom | split -b 20000 - node_modules/$package/
done
"""


def changelog(comparison: Comparison) -> Iterator[Row]:
    cards = 4 if comparison.is_small else 10

    def count(program: str) -> Counts:
        files = {**README, "CHANGELOG.md": CHANGELOG}
        with rig(files, program, workers=4, checks=QUICK_SUITE) as project:
            counts = _drain(project, ADD_ENTRY, cards, "grep -qF 'Change {number}.' CHANGELOG.md")
            assert project.git("show", "main:CHANGELOG.md").count("- Change") == counts["landed"]
        return counts

    row = _rows(f"{cards} changelog cards", comparison, count)
    yield row("landed", "cards", at_least=cards)
    yield row("work turns", "turns", at_most=cards)
    yield row("grades", "turns", at_most=cards)


def line(comparison: Comparison) -> Iterator[Row]:
    cards = 4 if comparison.is_small else 10

    def count(program: str) -> Counts:
        files = {**README, "words.txt": "word0\n"}
        with rig(files, program, workers=4, checks=QUICK_SUITE) as project:
            counts = _drain(project, ADD_WORD, cards, "grep -qw word{number} words.txt")
            assert len(project.git("show", "main:words.txt").split()) == counts["landed"] + 1
        return counts

    row = _rows(f"{cards} cards on one line", comparison, count)
    yield row("landed", "cards", at_least=cards)
    yield row("work turns", "turns", at_most=2 * cards - 1)


def tests(comparison: Comparison) -> Iterator[Row]:
    cards = 4 if comparison.is_small else 20

    def count(program: str) -> Counts:
        with rig(PYTHON_PROJECT, program, workers=4, checks=PYTHON_CHECKS) as project:
            ruff = project.control / "ruff"
            ruff.write_text(COUNTING_RUFF)
            ruff.chmod(0o755)
            project.env["PATH"] = f"{project.control}:{project.env['PATH']}"
            counts = _drain(project, ADD_TEST, cards)
        assert min(counts["suite"], counts["lint"]) > 0, counts
        return counts

    row = _rows(f"{cards} cards that add a test", comparison, count)
    yield row("landed", "cards", at_least=cards)
    yield row("suite", "runs a card", per=cards, at_most=1.5)
    yield row("lint", "runs a card", per=cards, at_most=1.5)


def setup(comparison: Comparison) -> Iterator[Row]:
    megabytes = 3 if comparison.is_small else 300
    files = {".gitignore": "node_modules/\n", "install.sh": INSTALL.format(megabytes=megabytes)}
    checks = [{"name": "test", "command": f"test -s node_modules/{megabytes}/aa"}]

    def count(program: str) -> Counts:
        with rig(files, program, workers=8, setup="sh install.sh", checks=checks) as project:
            counts = _drain(project, WORK, 8, CHECK)
        assert counts["landed"] == 8, counts
        assert counts["setup"] > 0, counts
        return counts

    row = _rows(f"8 workers, {megabytes} MB of dependencies", comparison, count)
    yield row("setup", "runs", at_most=2)


def _drain(project: Rig, work: str, cards: int, check: str | None = None) -> Counts:
    """Add the cards at once, let the daemon do all that it can, and return what really ran."""
    tally = project.control / "tally"
    project.env["TALLY"] = str(tally)
    project.set_work(f"sleep {TURN_SECONDS}\n{work}")
    project.agent.write_text(f'echo "$FACTORY_STEP" >>"$TALLY"\n{project.agent.read_text()}')
    project.add_tasks(
        [f"Card {number}", *(["--check", check.format(number=number)] if check else [])]
        for number in range(1, cards + 1)
    )
    done = project.drain()
    assert done.returncode in (0, 1), done.stderr
    counts = Counter(tally.read_text().split())
    counts["work turns"] = counts["work"] + counts["strengthen"]
    counts["grades"] = counts["grade"] + counts["triage"]
    counts["landed"] = len(project.events("card.landed"))
    return counts


def _rows(title: str, comparison: Comparison, count: Callable[[str], Counts]) -> Callable[..., Row]:
    """Count with each program, and return a function that makes the row for one of the counts."""
    return partial(_row, title, [count(program) for program in comparison.programs])


def _row(
    title: str, counts: Sequence[Counts], name: str, unit: str, per: int = 1, **target: float
) -> Row:
    ours, *released = (each[name] / per for each in counts)
    return Row(f"{title}: {name}", ours, unit, released=next(iter(released), None), **target)
