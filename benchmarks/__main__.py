"""Runs the benchmarks and prints their table. It exits 1 if a target is missed."""

import argparse
import os
import platform
import re
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks import cards, dashboard, growth, lasting, luck, page, response, work
from benchmarks.released import ExportError, released_program
from benchmarks.rig import Comparison
from benchmarks.table import HEAD, Row, merge_rows
from tests.kit.project import FACTORY

PAGE = Path(__file__).parent.parent / "docs/internals/performance.md"
FIGURES = re.compile(r"(?s)(?<=<!-- figures -->\n).*(?=<!-- /figures -->)")
BESIDE_RELEASED = (work.changelog, work.line, work.tests, work.setup, cards.card)
BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *BESIDE_RELEASED,
        *(cards.parallel, lasting.lasting),
        *(response.startup, response.wake, response.idle, growth.growth),
        *(dashboard.frame, dashboard.keys, dashboard.rest),
        *(page.inbox, page.diff),
        luck.luck,
    )
}


def main() -> int:
    if sys.argv[1:2] == ["replay"]:
        from benchmarks.replay import command

        return command.main(sys.argv[2:])
    parser = argparse.ArgumentParser(prog="bin/benchmark", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"{', '.join(BENCHMARKS)}; or scaling or replay, alone",
    )
    parser.add_argument(
        "--write", action="store_true", help=f"put the rows in docs/internals/{PAGE.name}"
    )
    parser.add_argument("--no-released", action="store_true", help="skip the released commit")
    parser.add_argument(
        "--small", action="store_true", help="use fewer cards and files beside the released commit"
    )
    options = parser.parse_args()
    if options.names == ["scaling"]:
        return _scaling(options.write)
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark '{unknown[0]}'. Choose from {', '.join(BENCHMARKS)}.")
    if options.write and (options.small or options.no_released):
        parser.error("--write needs full figures. Leave out --small and --no-released.")
    try:
        rows = _measure(options.names or list(BENCHMARKS), options)
    except ExportError as error:
        parser.error(str(error))
    if options.write:
        kept = FIGURES.search(PAGE.read_text())[0] if options.names else ""
        _write(PAGE, merge_rows(kept, rows))
    return int(not all(row.is_met for row in rows))


def _measure(names: list[str], options: argparse.Namespace) -> list[Row]:
    """Run the benchmarks, and print each row as it comes."""
    benchmarks = [BENCHMARKS[name] for name in names]
    rows = []
    with ExitStack() as stack:
        programs = [FACTORY]
        if not options.no_released and set(benchmarks) & set(BESIDE_RELEASED):
            programs.append(stack.enter_context(released_program()))
        comparison = Comparison(programs, options.small)
        print(HEAD)
        for benchmark in benchmarks:
            for row in benchmark(comparison) if benchmark in BESIDE_RELEASED else benchmark():
                print(row, flush=True)
                rows.append(row)
    return rows


def _scaling(write: bool) -> int:
    """It needs the counterpart `temporal`, and has a page of its own."""
    from benchmarks import scaling

    figures, is_met = scaling.measure()
    print(figures)
    if write:
        _write(PAGE.parents[1] / "guides/scaling.md", figures)
    return int(not is_met)


def _write(path: Path, table: str) -> None:
    machine = f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}."
    path.write_text(FIGURES.sub(lambda _: f"{machine}\n\n{table}\n", path.read_text()))


if __name__ == "__main__":
    sys.exit(main())
