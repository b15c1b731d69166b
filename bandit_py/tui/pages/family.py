"""The child factories, near and far, and the cards that were handed to them."""

from collections.abc import Iterator

from textual.app import ComposeResult

from bandit_py.actions.agents.family import FamilyMember, family_tree
from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.tui.pages.page import Page
from bandit_py.tui.theme import COLUMN_COLOURS
from bandit_py.tui.widgets.pager import BLANK, Row, ScrollingPager, line, section

READ_SECONDS = 2  # The children have logs of their own, which nothing here watches.
NOTE_LINES = 3


class FamilyPage(Page):
    """The page with the tree of child factories, their cards and their established claims."""

    DEFAULT_CSS = "#family { padding: 0 1; }"

    _tree: FamilyMember | None = None
    _is_reading = False

    def body(self) -> ComposeResult:
        """Yield the page's one scrolling text."""
        yield ScrollingPager("family")

    def on_mount(self) -> None:
        """Read the tree of factories now, and again every few seconds."""
        self._read()
        self.set_interval(READ_SECONDS, self._read)

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw the tree of factories, the cards given to children, and the children's claims."""
        rows = [*_member_rows(self._tree), *_child_card_rows(snapshot), *_claim_rows(snapshot)]
        self.pager("family").show(lambda _: rows)

    def _read(self) -> None:
        """Read the tree of factories on a thread, unless a read is under way."""
        if not self._is_reading:
            self._is_reading = True
            self.dashboard.run_in_thread(
                lambda factory: family_tree(factory.store),
                done=self._show_tree,
                failed=self._show_tree,
                refresh=False,
            )

    def _show_tree(self, tree: FamilyMember | str) -> None:
        """Redraw if the tree has changed. An error is dropped, since the notices show it."""
        self._is_reading = False
        if isinstance(tree, FamilyMember) and tree != self._tree:
            self._tree = tree
            self.dashboard.redraw()


def _member_rows(tree: FamilyMember | None) -> Iterator[Row]:
    """Yield the section that lists each factory of the tree, with its mission and any problem."""
    yield section("Family", "as it is now")
    if tree is None:
        return
    for member, lead, indent in tree.walk():
        name = (f" {lead}", "quiet"), (member.name, "bold")
        yield Row(name, right=((member.facts, "busy" if member.daemon_runs else "quiet"),))
        for note, colour in ((member.mission, "quiet"), (member.problem, "needs")):
            if note:
                yield Row(((note, colour),), ((f" {indent}", "quiet"),), max_lines=NOTE_LINES)


def _child_card_rows(snapshot: DashboardSnapshot) -> Iterator[Row]:
    """Yield the section that lists the cards that were given to child factories."""
    yield BLANK
    yield section("Handed down", "open cards, then the latest done")
    cards = [card for column in snapshot.columns.values() for card in column if card.spec.to]
    for card in cards:
        where = (
            (f" {card.spec.to}  ", "quiet"),
            (f"{card.column:>11}", COLUMN_COLOURS.get(card.column, "")),
        )
        yield Row(((card.spec.title, ""),), ((f" #{card.id} ", "quiet"),), where)
    if not cards:
        yield line(' None yet. Add one: factory task "TITLE" --to NAME', "quiet")


def _claim_rows(snapshot: DashboardSnapshot) -> Iterator[Row]:
    """Yield the section that lists the claims established in child factories, if there are any."""
    if claims := snapshot.state.family.claims:
        yield BLANK
        yield section("Established", "in a child")
        yield from (Row(((claim, ""),), ((" ", ""),), max_lines=NOTE_LINES) for claim in claims)
