"""The page with one card's details, in tabs."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.card_diff import latest_commit
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.findings import probe_score
from bandit_py.core.text import count
from bandit_py.tui.pages.card_actions import CardActionsPage
from bandit_py.tui.pages.card_tabs import CARD_TABS, diff_to_approve
from bandit_py.tui.theme import COLUMN_COLOURS
from bandit_py.tui.widgets.pager import Pager, Part, Row, ScrollingPager, line
from bandit_py.tui.widgets.panels import aside
from bandit_py.tui.widgets.short_text import (
    concern_count,
    join_with_dots,
    seat_name,
    short_cost,
    short_duration,
)

TABS = list(CARD_TABS)
LIVE_DIFF_SECONDS = 2


@dataclass(frozen=True)
class _TabContent:
    """The rows that were read for a tab."""

    rows: list[Row]
    hold: int | None = None  # For the diff of a card in review: the `seq` of its hold,
    commit: str | None = None  # and the commit that the rows show.


def _read_tab(factory: Factory, tab: str, card: Card | None, is_now: bool) -> _TabContent:
    """Read a tab's rows. For the diff of a card in review, also record which commit it shows."""
    read_rows, empty = CARD_TABS[tab]
    if card is None:
        return _TabContent([line(empty, "quiet", 2)])
    if card.hold and tab == "Diff" and is_now:
        head = latest_commit(factory, card)
        if head:
            return _TabContent(diff_to_approve(factory, card, head), card.hold.seq, head)
    rows = list(read_rows(factory, card, is_now))
    return _TabContent(rows or [line(empty, "quiet", 2)])


class CardDetailsPage(CardActionsPage):
    """The page with one card's summary, and tabs for its timeline, checks, diff and more."""

    BINDINGS = [
        Binding("right,l,tab", "next_tab(1)", "tabs", key_display="←→"),
        Binding("left,h,shift+tab", "next_tab(-1)", show=False),
        *(Binding(str(n + 1), f"tab({n})", show=False) for n in range(len(TABS))),
    ]

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number
        self._tab = TABS[0]
        self._content_key: object = None  # What the tab in view was read from.
        self._shown_tab = ""
        self._is_reading = False
        self._shown_diff: _TabContent | None = None

    def body(self) -> ComposeResult:
        """Yield the summary, the tab bar, the open tab and the side panel."""
        yield Pager("summary")
        yield Pager("tabs")
        with Horizontal():
            yield ScrollingPager("tab-content")
            yield Pager("aside", "The card")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw the page's frame, and read the open tab on a thread if its content has changed."""
        card = self.card
        tab = self._tab
        self.pager("summary").show(lambda _: self._summary(snapshot, card))
        self.pager("tabs").show(self._tab_bar)
        self.pager("aside").show(lambda _: aside(card) if card else ())
        key = self._key_of(snapshot)
        if key == self._content_key or self._is_reading:
            return
        self._content_key = key
        self._is_reading = True
        self.dashboard.run_in_thread(
            lambda factory: _read_tab(factory, tab, card, snapshot.present is None),
            lambda content: self._show_content(tab, content),
            lambda error: self._show_content(tab, _TabContent([line(error, "bad", 10)])),
            refresh=False,
        )

    def _key_of(self, snapshot: DashboardSnapshot) -> object:
        """Return a value that changes whenever the open tab must be read again."""
        card = self.card
        last_seq = card.events[-1].seq if card else None
        live: object = None
        if self._tab == "Transcript":
            live = snapshot.tails.get(self.number or 0)
        elif self._tab == "Diff" and card in snapshot.running:
            live = time.monotonic() // LIVE_DIFF_SECONDS
        return self._tab, last_seq, live, snapshot.present is None

    def redraw(self) -> None:
        """Redraw the page, and repaint the open tab in case the theme has changed."""
        super().redraw()
        if self.is_open:
            self.pager("tab-content").repaint()

    def shown_commit(self, card: Card) -> str | None:
        """Return the commit of the diff that was shown for this hold, or else the held commit."""
        held = super().shown_commit(card)
        diff = self._shown_diff
        if held and diff and card.hold and diff.hold == card.hold.seq:
            return diff.commit
        return held

    def show_refusal(self, reason: str) -> None:
        """Show why an approval was refused, and read the tab again to show what has changed."""
        super().show_refusal(reason)
        self._content_key = None
        self.redraw()

    def action_next_tab(self, by: int) -> None:
        """Open the tab that is `by` places along, wrapping around."""
        self.action_tab((TABS.index(self._tab) + by) % len(TABS))

    def action_tab(self, index: int) -> None:
        """Open the tab at this index."""
        self._tab = TABS[index]
        self.redraw()

    def _show_content(self, tab: str, content: _TabContent) -> None:
        """Show the rows that were read for a tab, from the top if another tab was shown."""
        self._is_reading = False
        if not self.is_open:
            return
        pager = self.pager("tab-content")
        if tab != self._shown_tab:
            pager.show(lambda _: ())
            pager.scroll_home(animate=False, immediate=True)
        self._shown_tab = tab
        pager.follows = tab == "Transcript"
        pager.show(lambda _: content.rows)
        if content.commit:
            self._shown_diff = content
        self.draw(self.dashboard.snapshot)

    def _summary(self, snapshot: DashboardSnapshot, card: Card | None) -> Iterator[Row]:
        """Yield the card's title, its column, progress and cost, and why it waits."""
        if card is None:
            yield line(f"Card {self.number} is not on the board at this event.", "quiet")
            return
        colour = COLUMN_COLOURS.get(card.column, "quiet")
        step = card.step
        yield Row(((f"#{card.id} ", "bold accent"), (card.spec.title, "bold")), max_lines=2)
        facts = [(count(card.rounds, "round"), "quiet")]
        if step and snapshot.daemon_runs:
            facts = [(f"▶ {step.step}, round {step.round}", "busy")]
            facts += [(short_duration(self.dashboard.now - step.time), "busy")]
            facts += [(seat_name(step.seat) if step.seat else "", "quiet")]
        facts += [(f"evidence {card.evidence}" if card.evidence else "", "")]
        if gate := card.attempt.gate:
            facts += [(probe_score(gate) or "", ""), concern_count(card)]
        badge = (f" {card.column} ", f"bold reverse {colour}"), (" ", "")
        yield Row(join_with_dots([*facts, (short_cost(card.usage), "")]), badge)
        reason = card.hold.reason if card.hold else snapshot.reasons.get(card.id)
        if reason:
            yield line(reason, "needs", 3)

    def _tab_bar(self, width: int) -> Iterator[Row]:
        """Yield the clickable tab names, and a rule that underlines the open one."""
        names: list[Part] = []
        rule: list[Part] = []
        for index, name in enumerate(TABS):
            click = f"@tab({index})"
            names.append((f" {index + 1} ", f"quiet {click}"))
            if name == self._tab:
                names.append((f"{name} ", f"bold accent {click}"))
                rule.append(("━" * (len(name) + 4), "accent"))
            else:
                names.append((f"{name} ", click))
                rule.append(("─" * (len(name) + 4), "line"))
        yield Row(tuple(names))
        yield Row((*rule, ("─" * (width - sum(len(text) for text, _ in rule)), "line")))
