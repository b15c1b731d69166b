"""Runs the benchmarks and prints their table. It exits 1 if a target is missed."""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from benchmarks import cards, dashboard, growth, lasting, luck, response
from benchmarks.table import HEAD

PAGE = Path(__file__).parent.parent / "docs/internals/performance.md"
BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(cards.card, cards.large, cards.suite, cards.parallel, lasting.lasting),
        *(response.startup, response.wake, response.idle, growth.growth),
        *(dashboard.frame, dashboard.keys, dashboard.rest),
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
        "--write", action="store_true", help=f"put the table in docs/internals/{PAGE.name}"
    )
    options = parser.parse_args()
    if options.names == ["scaling"]:
        return _scaling(options.write)
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark '{unknown[0]}'. Choose from {', '.join(BENCHMARKS)}.")
    if options.write and options.names:
        parser.error("--write needs the whole table. Leave out the names.")
    print(HEAD)
    rows = []
    for name in options.names or BENCHMARKS:
        for row in BENCHMARKS[name]():
            print(row, flush=True)
            rows.append(row)
    if options.write:
        _write(PAGE, "\n".join([HEAD, *map(str, rows)]))
    return int(not all(row.is_met for row in rows))


def _scaling(write: bool) -> int:
    """It needs the counterpart `temporal`, and has a page of its own."""
    from benchmarks import scaling

    figures, is_met = scaling.measure()
    print(figures)
    if write:
        _write(PAGE.parents[1] / "guides/scaling.md", figures)
    return int(not is_met)


def _write(page: Path, table: str) -> None:
    machine = f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}."
    between = r"(?s)(?<=<!-- figures -->\n).*(?=<!-- /figures -->)"
    page.write_text(re.sub(between, lambda _: f"{machine}\n\n{table}\n", page.read_text()))


if __name__ == "__main__":
    sys.exit(main())
