"""One card's whole story, in tabs."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import latest_commit
from bandit_py.core.cards.card import Card
from bandit_py.core.text import count
from bandit_py.tui.pages.card_actions import CardActionsPage
from bandit_py.tui.pages.card_tabs import CARD_TABS, diff_to_approve
from bandit_py.tui.theme import COLUMN_INKS
from bandit_py.tui.widgets.pager import Pager, Part, Row, ScrollingPager, line
from bandit_py.tui.widgets.panels import aside
from bandit_py.tui.widgets.short_text import cost, dotted, duration, player

TABS = list(CARD_TABS)
LIVE_DIFF_SECONDS = 2


@dataclass(frozen=True)
class _TabContent:
    rows: list[Row]
    hold: int | None = None  # For the diff of a card in review: the `seq` of its hold,
    commit: str | None = None  # and the commit that the rows show.


def _read_tab(factory: Factory, tab: str, card: Card | None, is_now: bool) -> _TabContent:
    chapter, empty = CARD_TABS[tab]
    if card and card.hold and tab == "Diff" and is_now and (head := latest_commit(factory, card)):
        return _TabContent(diff_to_approve(factory, card, head), card.hold.seq, head)
    rows = list(chapter(factory, card, is_now)) if card else []
    return _TabContent(rows or [line(empty, "quiet", 2)])


class CardDetailsPage(CardActionsPage):
    BINDINGS = [
        Binding("right,l,tab", "turn(1)", "tabs", key_display="←→"),
        Binding("left,h,shift+tab", "turn(-1)", show=False),
        *(Binding(str(n + 1), f"tab({n})", show=False) for n in range(len(TABS))),
    ]

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number, self._tab = number, TABS[0]
        self._wanted: object = None  # What the tab in view was read from.
        self._shown_tab, self._is_reading = "", False
        self._shown_diff: _TabContent | None = None

    def body(self) -> ComposeResult:
        yield Pager("summary")
        yield Pager("tabs")
        with Horizontal():
            yield ScrollingPager("chapter")
            yield Pager("aside", "The card")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        card, tab = self.card, self._tab
        self.pager("summary").show(lambda _: self._summary(snapshot, card))
        self.pager("tabs").show(self._tabs)
        self.pager("aside").show(lambda _: aside(card) if card else ())
        live = {
            "Transcript": snapshot.tails.get(self.number or 0),
            "Diff": card in snapshot.running and time.monotonic() // LIVE_DIFF_SECONDS,
        }
        wanted = tab, card and card.events[-1].seq, live.get(tab), snapshot.present is None
        if wanted == self._wanted or self._is_reading:
            return
        self._wanted, self._is_reading = wanted, True
        self.dashboard.act(
            lambda factory: _read_tab(factory, tab, card, snapshot.present is None),
            lambda content: self._take(tab, content),
            lambda error: self._take(tab, _TabContent([line(error, "bad", 10)])),
            hurry=False,
        )

    def redraw(self) -> None:
        super().redraw()
        if self.is_open:
            self.pager("chapter").repaint()

    def shown_commit(self, card: Card) -> str | None:
        held = super().shown_commit(card)
        diff = self._shown_diff
        if held and diff and card.hold and diff.hold == card.hold.seq:
            return diff.commit
        return held

    def show_refusal(self, reason: str) -> None:
        """Also read the tab again, so that an open diff shows what has changed."""
        super().show_refusal(reason)
        self._wanted = None
        self.redraw()

    def action_turn(self, by: int) -> None:
        self.action_tab((TABS.index(self._tab) + by) % len(TABS))

    def action_tab(self, index: int) -> None:
        self._tab = TABS[index]
        self.redraw()

    def _take(self, tab: str, content: _TabContent) -> None:
        self._is_reading = False
        if not self.is_open:
            return
        reader = self.pager("chapter")
        if tab != self._shown_tab:
            reader.show(lambda _: ())
            reader.scroll_home(animate=False, immediate=True)
        self._shown_tab, reader.follows = tab, tab == "Transcript"
        reader.show(lambda _: content.rows)
        if content.commit:
            self._shown_diff = content
        self.draw(self.dashboard.snapshot)

    def _summary(self, snapshot: DashboardSnapshot, card: Card | None) -> Iterator[Row]:
        if card is None:
            yield line(f"Card {self.number} is not on the board at this event.", "quiet")
            return
        ink, step = COLUMN_INKS.get(card.column, "quiet"), card.step
        yield Row(((f"#{card.id} ", "bold accent"), (card.spec.title, "bold")), most=2)
        facts = [(count(card.rounds, "round"), "quiet")]
        if step and snapshot.daemon_runs:
            facts = [(f"▶ {step.step}, round {step.round}", "busy")]
            facts += [(duration(self.dashboard.now - step.time), "busy")]
            facts += [(player(step.seat) if step.seat else "", "quiet")]
        facts += [(f"evidence {card.evidence}" if card.evidence else "", "")]
        badge = (f" {card.column} ", f"bold reverse {ink}"), (" ", "")
        yield Row(dotted([*facts, (cost(card.usage), "")]), badge)
        if reason := card.hold.reason if card.hold else snapshot.reasons.get(card.id):
            yield line(reason, "needs", 3)

    def _tabs(self, width: int) -> Iterator[Row]:
        names: list[Part] = []
        rule: list[Part] = []
        for index, name in enumerate(TABS):
            is_open, click = name == self._tab, f"@tab({index})"
            names += [(f" {index + 1} ", f"quiet {click}")]
            names += [(f"{name} ", f"{'bold accent' * is_open} {click}")]
            rule.append(
                ("━" * (len(name) + 4), "accent") if is_open else ("─" * (len(name) + 4), "line")
            )
        yield Row(tuple(names))
        yield Row((*rule, ("─" * (width - sum(len(text) for text, _ in rule)), "line")))
