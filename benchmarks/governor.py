"""Replays each lean of the governor over tables of outcomes, beside baselines that do not learn."""

import argparse
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

import numpy as np

from bandit_py.actions.learn.governor import load_table
from bandit_py.core.config.settings import Lean
from bandit_py.core.errors import FactoryError
from bandit_py.learning.governor_replay import TRIES, Table, replay

WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 720, 400, 60, 30, 690, 350


class Point(NamedTuple):
    name: str
    solved: float
    cost: float  # For each task.
    landed_wrong: float = 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.governor", description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV: task,arm,solved,cost_usd")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--false-passes", type=float, nargs="+", default=[], metavar="RATE")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write an SVG")
    options = parser.parse_args()
    try:
        table = load_table(options.table)
    except FactoryError as error:
        parser.error(str(error))
    arms = sorted({arm for row in table.values() for arm in row})
    singles = [_fixed(table, arm, [arm]) for arm in arms]
    orders = [_fixed(table, "", order) for order in itertools.permutations(arms, TRIES)]
    best = max(singles, key=lambda point: point.solved)
    leans = [_governed(table, lean, range(options.seeds)) for lean in get_args(Lean)]
    baselines = [best._replace(name=f"{best.name}, one try")]
    baselines += [_mean("a random model each try", orders)] if orders else []
    baselines += [_frontier(orders)[-1]._replace(name="the best order")] if orders else []
    erring = []
    for rate in options.false_passes:
        point = _governed(table, "balanced", range(options.seeds), rate)
        name = f"balanced, {rate:.0%} false passes ({point.landed_wrong:.1%} landed wrong)"
        erring.append(point._replace(name=name))
    print("| Policy | Solved | Cost per task | Cost per solved task |\n|---|--:|--:|--:|")
    for point in (*baselines, *leans, *erring):
        ratio = point.cost / point.solved / (best.cost / best.solved)
        print(f"| {point.name} | {point.solved:.1%} | ${point.cost:.3f} | {ratio:.3f}× |")
    if options.plot:
        options.plot.write_text(_plot(singles, _frontier(orders), leans))


def _fixed(table: Table, name: str, order: Sequence[str]) -> Point:
    solved, spent = 0, 0.0
    for row in table.values():
        for is_solved, cost in (row[arm] for arm in order if arm in row):
            solved, spent = solved + is_solved, spent + cost
            if is_solved:
                break
    return Point(name, solved / len(table), spent / len(table))


def _governed(table: Table, lean: Lean, seeds: Iterable[int], false_pass_rate: float = 0) -> Point:
    runs = (replay(table, seed, lean, false_pass_rate) for seed in seeds)
    return _mean(lean, [Point(lean, r.solved, r.cost_per_task, r.landed_wrong) for r in runs])


def _mean(name: str, points: Sequence[Point]) -> Point:
    _, *figures = zip(*points, strict=True)
    return Point(name, *map(fmean, figures))


def _frontier(orders: Iterable[Point]) -> list[Point]:
    """The fixed orders that no cheaper one equals."""
    found: list[Point] = []
    for point in sorted(orders, key=lambda point: point.cost):
        if not found or point.solved > found[-1].solved:
            found.append(point)
    return found


def _plot(singles: list[Point], frontier: list[Point], leans: list[Point]) -> str:
    points = [*singles, *frontier, *leans]
    costs = np.linspace(0, np.ceil(max(p.cost for p in points) * 10) / 10, 5)
    tenths = range(
        int(min(p.solved for p in points) * 10), int(max(p.solved for p in points) * 10) + 2
    )

    def x(cost: float) -> int:
        return round(np.interp(cost, (0, costs[-1]), (LEFT, RIGHT)))

    def y(solved: float) -> int:
        return round(np.interp(solved * 10, (tenths[0], tenths[-1]), (BOTTOM, TOP)))

    def text(left: float, top: float, words: str, anchor: str = "middle", ink: str = "#555") -> str:
        words = words.replace("&", "&amp;").replace("<", "&lt;")
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{ink}">{words}</text>'

    def dot(point: Point, ink: str, across: int, down: int) -> str:
        left, top = x(point.cost), y(point.solved)
        anchor = "start" if across > 0 else "end" if across else "middle"
        label = text(left + across, top + down, point.name, anchor, ink)
        return f'<circle cx="{left}" cy="{top}" r="5" fill="{ink}"/>{label}'

    line = " ".join(f"{x(point.cost)},{y(point.solved)}" for point in frontier)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>',
        *(f'<path d="M{LEFT} {y(n / 10)}H{RIGHT}" stroke="#e4e4e4"/>' for n in tenths),
        *(text(LEFT - 8, y(n / 10) + 4, f"{n}0%", "end") for n in tenths),
        *(text(x(cost), BOTTOM + 20, f"${cost:.2f}") for cost in costs),
        text((LEFT + RIGHT) / 2, HEIGHT - 10, "Cost per task"),
        text(LEFT - 40, 16, "Solved", "start"),
        text(RIGHT - 385, 16, "● the governor", "end", "#2757c4"),
        text(RIGHT - 235, 16, "● one model, one try", "end", "#777"),
        text(RIGHT, 16, "┄ the best fixed orders, in hindsight", "end", "#955c00"),
        f'<polyline points="{line}" fill="none" stroke="#955c00" stroke-dasharray="4 3"/>',
        *(dot(p, "#777", -9 if p.cost > costs[-2] else 9, 4) for p in singles),
        *(dot(p, "#2757c4", 0, 18) for p in leans),
    ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    main()
