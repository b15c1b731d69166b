"""One card's whole story, in tabs."""

import time
from collections.abc import Iterator

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from bandit_py.actions.sight import Sight
from bandit_py.core.card import Card
from bandit_py.core.text import count
from bandit_py.tui.card_page import CardPage
from bandit_py.tui.chapters import CHAPTERS
from bandit_py.tui.pager import Pager, Part, Reader, Row, line
from bandit_py.tui.panels import aside
from bandit_py.tui.theme import COLUMN_INKS
from bandit_py.tui.words import cost, dotted, duration, player

TABS = list(CHAPTERS)
LIVE_DIFF_SECONDS = 2


class Dossier(CardPage):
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

    def body(self) -> ComposeResult:
        yield Pager("summary")
        yield Pager("tabs")
        with Horizontal():
            yield Reader("chapter")
            yield Pager("aside", "The card")

    def draw(self, sight: Sight) -> None:
        card, tab = self.card, self._tab
        self.pager("summary").show(lambda _: self._summary(sight, card))
        self.pager("tabs").show(self._tabs)
        self.pager("aside").show(lambda _: aside(card) if card else ())
        live = {
            "Transcript": sight.tails.get(self.number or 0),
            "Diff": card in sight.running and time.monotonic() // LIVE_DIFF_SECONDS,
        }
        wanted = tab, card and card.events[-1].seq, live.get(tab), sight.present is None
        if wanted == self._wanted or self._is_reading:
            return
        self._wanted, self._is_reading = wanted, True
        chapter, empty = CHAPTERS[tab]
        self.dashboard.act(
            lambda factory: list(chapter(factory, card, sight.present is None)) if card else [],
            lambda rows: self._take(tab, rows or [line(empty, "quiet", 2)]),
            lambda error: self._take(tab, [line(error, "bad", 10)]),
            hurry=False,
        )

    def redraw(self) -> None:
        super().redraw()
        if self.is_open:
            self.pager("chapter").repaint()

    def action_turn(self, by: int) -> None:
        self.action_tab((TABS.index(self._tab) + by) % len(TABS))

    def action_tab(self, index: int) -> None:
        self._tab = TABS[index]
        self.redraw()

    def _take(self, tab: str, rows: list[Row]) -> None:
        self._is_reading = False
        if not self.is_open:
            return
        reader = self.pager("chapter")
        if tab != self._shown_tab:
            reader.show(lambda _: ())
            reader.scroll_home(animate=False, immediate=True)
        self._shown_tab, reader.follows = tab, tab == "Transcript"
        reader.show(lambda _: rows)
        self.draw(self.dashboard.sight)

    def _summary(self, sight: Sight, card: Card | None) -> Iterator[Row]:
        if card is None:
            yield line(f"Card {self.number} is not on the board at this event.", "quiet")
            return
        ink, step = COLUMN_INKS.get(card.column, "quiet"), card.step
        yield Row(((f"#{card.id} ", "bold accent"), (card.spec.title, "bold")), most=2)
        facts = [(count(card.rounds, "round"), "quiet")]
        if step and sight.daemon_runs:
            facts = [(f"▶ {step.step}, round {step.round}", "busy")]
            facts += [(duration(self.dashboard.now - step.time), "busy")]
            facts += [(player(step.seat) if step.seat else "", "quiet")]
        facts += [(f"evidence {card.evidence}" if card.evidence else "", "")]
        badge = (f" {card.column} ", f"bold reverse {ink}"), (" ", "")
        yield Row(dotted([*facts, (cost(card.usage), "")]), badge)
        if reason := card.hold.reason if card.hold else sight.reasons.get(card.id):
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
