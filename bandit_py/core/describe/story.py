"""The story of a period as data and sentences. The report, the dashboard and the page show it."""

from collections.abc import Iterable
from dataclasses import dataclass

from bandit_py.core.cards.follow_ups import FollowUp, open_follow_ups
from bandit_py.core.describe.amounts import (
    describe_spending,
    format_date,
    format_dollars,
    format_duration,
)
from bandit_py.core.describe.risks import risk_rank
from bandit_py.core.describe.story_entries import Entry
from bandit_py.core.text import count
from bandit_py.core.time_and_money import Key, Part
from bandit_py.core.usage import Usage

DEFAULT_HOURS = 24
LEAST_SHARE = 0.01  # Smaller parts that took no turn share one row.


@dataclass(frozen=True)
class PartRow:
    """One thing that time or money went to. An errand or a child factory takes no card's time."""

    name: str
    time: str  # Such as "12 min", or empty.
    share: float  # Of all the cards' time, from 0 to 1.
    cost: str  # Such as "3 turns, $0.42", or empty.

    @property
    def time_and_share(self) -> str:
        """Return text such as `12 min  40%`, or "" if it took no card's time."""
        return f"{self.time} {self.share:4.0%}" if self.time else ""


@dataclass(frozen=True)
class Section:
    """One list of cards in the story."""

    title: str
    order: str  # Such as "riskiest first", or empty.
    entries: list[Entry]


@dataclass(frozen=True)
class Story:
    """What needs a person now, and what landed and was spent between `since` and `until`."""

    since: float
    until: float
    obstacles: list[str]  # What holds up the whole board.
    needs_you: list[Entry]  # However long they have waited.
    landed: list[Entry]  # The riskiest first.
    unfinished: list[Entry]
    closed: list[Entry]  # Cards of sources that left the board by themselves.
    spent: Usage
    children: dict[str, Usage]  # Each child factory's share of `spent`, with its descendants.
    unpriced_turns: int
    parts: dict[Key, Part]  # Where the cards' time and `spent` went.
    daemon_runs: bool
    is_cut: bool = False  # The period had too many cards, so `since` is later than was asked.

    @property
    def period(self) -> str:
        """Return when the story begins, as in `Since Mon 05 Oct 08:00`."""
        rest = " (cut short; `factory report` has the rest)" if self.is_cut else ""
        return f"Since {format_date(self.since)}{rest}"

    @property
    def counts(self) -> str:
        """Return how many cards landed and how many wait."""
        return f"{len(self.landed):,} landed, {len(self.needs_you):,} waiting for you"

    @property
    def headline(self) -> str:
        """Return the period, with how many cards landed and how many wait."""
        return f"{self.period}: {self.counts}"

    @property
    def sections(self) -> list[Section]:
        """Return the lists of cards that are not empty, in the order in which they are told."""
        sections = (
            Section("Waiting for you", "", self.needs_you),
            Section("Landed", "riskiest first", self.landed),
            Section("Unfinished", "", self.unfinished),
            Section("Closed by themselves", "", self.closed),
        )
        return [section for section in sections if section.entries]

    @property
    def follow_ups(self) -> list[FollowUp]:
        """Return the undecided follow-ups of the story's cards, in the order of their numbers."""
        told = (entry for section in self.sections for entry in section.entries)
        entries = sorted(told, key=lambda entry: entry.id)
        return [each for entry in entries for each in open_follow_ups(entry.card)]

    @property
    def cost_line(self) -> str:
        """Return what was spent in all and, if that is known, for each landed card."""
        dollars = self.spent.cost_usd
        if dollars is None and not self.unpriced_turns:
            return "Spent: nothing"
        line = f"Spent: {describe_spending(self.spent)}"
        if dollars is not None and self.unpriced_turns:
            line += f", and {count(self.unpriced_turns, 'turn')} of unknown cost"
        elif dollars is not None and self.landed and not self.children:
            each = Usage(cost_usd=dollars / len(self.landed), estimated=self.spent.estimated)
            line += f" ({format_dollars(each)} for each landed card)"
        return line

    @property
    def child_lines(self) -> list[str]:
        """Return a line on what each child factory spent."""
        return [
            f"of that in {name}: {describe_spending(usage)}"
            for name, usage in self.children.items()
        ]

    @property
    def card_seconds(self) -> float:
        """Return the time that cards took or waited, added over all of them."""
        return sum(part.seconds for part in self.parts.values())

    @property
    def parts_heading(self) -> str:
        """Return the heading of `part_rows`."""
        total = format_duration(self.card_seconds)
        return f"Where the time and money went ({total}, over all cards)"

    @property
    def part_rows(self) -> list[PartRow]:
        """Return where the time and the money went, the longest first."""
        total = self.card_seconds
        if not total:
            return []
        rows = []
        rest = Part()
        for (_, name), part in self.parts.items():
            if part.turns or part.seconds >= LEAST_SHARE * total:
                rows.append(_part_row(name, part, total))
            else:
                rest.seconds += part.seconds
        return [*rows, _part_row("all else", rest, total)] if rest.seconds else rows


def riskiest_first(entries: Iterable[Entry]) -> list[Entry]:
    """Sort by risk and then by the lines changed. Cards that were reverted since come last."""

    def rank(entry: Entry) -> tuple[bool, tuple[bool, ...], int]:
        """Return a value that is greater for an entry that comes earlier."""
        lines = entry.diffstat.added + entry.diffstat.removed if entry.diffstat else 0
        return not entry.reverted_by, risk_rank(entry.card), lines

    return sorted(entries, key=rank, reverse=True)


def _part_row(name: str, part: Part, total: float) -> PartRow:
    """Return the row of a part of `total` seconds."""
    time = format_duration(part.seconds) if part.seconds else ""
    cost = count(len(part.turns), "turn") if part.turns else ""
    if cost and part.usage.cost_usd is not None:  # The line on what was spent counts the others.
        cost += f", {format_dollars(part.usage)}"
    return PartRow(name, time, part.seconds / total, cost)
