"""Prints the part of `factory report` that says where the time and the money went."""

from collections.abc import Mapping
from typing import Any

from bandit_py.cli.output import say
from bandit_py.core.describe.amounts import format_dollars, format_duration
from bandit_py.core.text import count, one_line
from bandit_py.core.time_and_money import Key, Part

LEAST_SHARE = 0.01  # Smaller parts that took no turn share one line.


def parts_view(parts: Mapping[Key, Part]) -> dict[str, Any]:
    """Return the fields that `--json` has for the parts."""
    views = [
        {
            "kind": kind,
            "name": name,
            "seconds": round(part.seconds, 3),
            "turns": len(part.turns),
            "tokens": part.usage.tokens,
            "cost_usd": part.usage.cost_usd,
        }
        for (kind, name), part in parts.items()
    ]
    return {"card_seconds": round(sum(part.seconds for part in parts.values()), 3), "parts": views}


def say_parts(parts: Mapping[Key, Part]) -> None:
    """Print a line for each part, with its time, its share of all the time, and its cost."""
    total = sum(part.seconds for part in parts.values())
    if not total:
        return
    say(f"\nWhere the time and money went ({format_duration(total)}, over all cards)", bold=True)
    rest = Part()
    for (_, name), part in parts.items():
        if part.turns or part.seconds >= LEAST_SHARE * total:
            say(_line(name, part, total))
        else:
            rest.seconds += part.seconds
    if rest.seconds:
        say(_line("all else", rest, total))


def _line(name: str, part: Part, total: float) -> str:
    """Return a part's line. An errand or a child factory has a cost, but no card's time."""
    time = f"{format_duration(part.seconds)} {part.seconds / total:4.0%}" if part.seconds else ""
    line = f"{time:>14}  {one_line(name, 60)}"
    if part.turns:
        line += f": {count(len(part.turns), 'turn')}, {format_dollars(part.usage)}"
    return line
