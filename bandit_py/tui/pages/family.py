"""The child factories, near and far, and the cards that were handed to them."""

from collections.abc import Iterator

from textual.app import ComposeResult

from bandit_py.actions.agents.family import Relative, family_tree
from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.tui.pages.page import Page
from bandit_py.tui.theme import COLUMN_INKS
from bandit_py.tui.widgets.pager import BLANK, Row, ScrollingPager, line, section

READ_SECONDS = 2  # The children have logs of their own, which nothing here watches.
NOTE_LINES = 3


class FamilyPage(Page):
    DEFAULT_CSS = "#family { padding: 0 1; }"

    _top: Relative | None = None
    _is_reading = False

    def body(self) -> ComposeResult:
        yield ScrollingPager("family")

    def on_mount(self) -> None:
        self._read()
        self.set_interval(READ_SECONDS, self._read)

    def draw(self, snapshot: DashboardSnapshot) -> None:
        rows = [*_members(self._top), *_cards(snapshot), *_claims(snapshot)]
        self.pager("family").show(lambda _: rows)

    def _read(self) -> None:
        if not self._is_reading:
            self._is_reading = True
            self.dashboard.act(lambda f: family_tree(f.store), self._take, self._take, hurry=False)

    def _take(self, top: Relative | str) -> None:
        """Why this factory's own log cannot be read is in the notices already."""
        self._is_reading = False
        if isinstance(top, Relative) and top != self._top:
            self._top = top
            self.dashboard.redraw()


def _members(top: Relative | None) -> Iterator[Row]:
    yield section("Family", "as it is now")
    for member, lead, indent in top.walk() if top else ():
        name = (f" {lead}", "quiet"), (member.name, "bold")
        yield Row(name, right=((member.facts, "busy" if member.daemon_runs else "quiet"),))
        for note, ink in ((member.mission, "quiet"), (member.problem, "needs")):
            if note:
                yield Row(((note, ink),), ((f" {indent}", "quiet"),), most=NOTE_LINES)


def _cards(snapshot: DashboardSnapshot) -> Iterator[Row]:
    yield BLANK
    yield section("Handed down", "open cards, then the latest done")
    cards = [card for column in snapshot.columns.values() for card in column if card.spec.to]
    for card in cards:
        where = (
            (f" {card.spec.to}  ", "quiet"),
            (f"{card.column:>11}", COLUMN_INKS.get(card.column, "")),
        )
        yield Row(((card.spec.title, ""),), ((f" #{card.id} ", "quiet"),), where)
    if not cards:
        yield line(' None yet. Add one: factory task "TITLE" --to NAME', "quiet")


def _claims(snapshot: DashboardSnapshot) -> Iterator[Row]:
    if claims := snapshot.state.family.claims:
        yield BLANK
        yield section("Established", "in a child")
        yield from (Row(((claim, ""),), ((" ", ""),), most=NOTE_LINES) for claim in claims)
