"""The factory at one moment, copied so that another thread can draw it."""

import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bandit_py.core import events as e
from bandit_py.core.cards.card import BOARD_COLUMNS, Card, Column
from bandit_py.core.describe.waiting_reasons import full_reason, obstacles
from bandit_py.core.state import Cards, State
from bandit_py.core.text import one_line, without_colour

LATEST_DONE = 30


@dataclass(frozen=True)
class DashboardSnapshot:
    """All that the dashboard draws, copied from the state at one moment."""

    state: State  # It has the open cards, the latest finished ones and the pinned one.
    columns: dict[Column, list[Card]]
    reasons: dict[int, str | None]
    obstacles: list[str]
    events: Sequence[e.Event]  # The latest.
    daemon_runs: bool
    tails: dict[int, str] = field(default_factory=dict)  # The end of each live transcript.
    present: "DashboardSnapshot | None" = None  # Set where this one is of the past.
    problem: str | None = None  # Why the log cannot be followed just now.

    @property
    def done_count(self) -> int:
        """Return the number of done cards, including those that this snapshot leaves out."""
        return self.state.card_count - len(self.state.open_ids | self.state.cancelled_ids)

    @property
    def running(self) -> list[Card]:
        """Return the cards with a running step. A dead daemon has none, though steps stay open."""
        return [card for card in self.columns["in-progress"] if card.step and self.daemon_runs]

    def latest_action(self, card: Card) -> str:
        """Return the last line of the running turn's output, or else its last logged action."""
        said = without_colour(self.tails.get(card.id, "")).strip().rpartition("\n")[2]
        if said.startswith("[") and said.endswith("]"):
            said = said[1:-1]
        if not said and card.running.progress:
            said = card.running.progress.action
        return one_line(said)


def snapshot_of(
    state: State,
    events: Sequence[e.Event],
    daemon_runs: bool,
    now: float,
    pinned: int | None,
    unchanged: Mapping[int, Card],
    found: Iterable[int] = (),
) -> DashboardSnapshot:
    """Copy the open cards, the latest finished ones and card `pinned` into a snapshot.

    `unchanged` holds copies from an earlier snapshot that can be used again. `found` names
    more cards to copy.
    """
    older = (n for n in range(state.card_count, 0, -1) if not state.is_unfinished(n))
    numbers = {*state.open_ids, *itertools.islice(older, LATEST_DONE)}
    numbers.update(event.card for event in events if isinstance(event, e.CardLanded))
    numbers.update(n for n in (pinned, *found) if n and n <= state.card_count)
    cards = Cards({n: unchanged.get(n) or state.cards[n].snapshot() for n in sorted(numbers)})
    columns = {
        name: [card for card in cards.values() if card.column == name] for name in BOARD_COLUMNS
    }
    columns["backlog"].sort(key=lambda card: -card.spec.priority)
    columns["done"].sort(key=lambda card: -card.dialogue.last_event.seq)
    fields = {name: copy.copy(value) for name, value in state if name != "cards"}
    fields |= {name: copy.deepcopy(fields[name]) for name in ("arms", "ledger", "family")}
    return DashboardSnapshot(
        state=state.model_copy(update=fields | {"cards": cards}),
        columns=columns,
        reasons={number: full_reason(state, card) for number, card in cards.items()},
        obstacles=obstacles(state, now),
        events=events,
        daemon_runs=daemon_runs,
    )
