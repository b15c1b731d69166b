"""The page that tells the story of the night, as `factory report` does."""

from textual.app import ComposeResult
from textual.binding import Binding

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.report import report
from bandit_py.actions.steer.follow_ups import accept_follow_up, dismiss_follow_up
from bandit_py.core.cards.follow_ups import FollowUp
from bandit_py.core.describe.story import Story
from bandit_py.core.describe.story_entries import Entry
from bandit_py.tui.pages.card_actions import CardActionsPage
from bandit_py.tui.widgets.pager import ScrollingPager, line
from bandit_py.tui.widgets.story_rows import Item, choose_action, story_items, story_rows

READ_SECONDS = 1  # The story takes the log's lock, so it is not read for every event.


class StoryPage(CardActionsPage):
    """The story, in which one card or follow-up is chosen for the keys to act on."""

    BINDINGS = [
        Binding("enter", "open", "open", key_display="↵", tooltip="Open the card's details"),
        Binding("right,l,tab", "move(1)", "choose", key_display="←→"),
        Binding("left,h,shift+tab", "move(-1)", show=False),
        Binding("y", "accept", "accept", tooltip="Make a card of the follow-up"),
        Binding("d", "dismiss_follow_up", "dismiss", tooltip="Dismiss the follow-up"),
    ]
    lists_cards = True

    def __init__(self) -> None:
        super().__init__()
        self._story: Story | None = None
        self._placeholder = line("Reading the log…", "quiet")
        self._items: dict[str, Item] = {}
        self._chosen = ""  # The name of an item.
        self._read_seq: int | None = None
        self._is_reading = False

    def body(self) -> ComposeResult:
        """Yield the page's one scrolling text."""
        yield ScrollingPager("story")

    def on_mount(self) -> None:
        """Read the story now, and again whenever the log has grown."""
        self._read()
        self.set_interval(READ_SECONDS, self._read)
        self.watch(self.pager("story"), "scroll_y", self._choose_in_view, init=False)

    def on_screen_resume(self) -> None:
        """Load the chosen card again, since another page may have pinned its own."""
        self.dashboard.pin(self.number)

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw the story, or why there is none yet."""
        story = self._story
        rows = list(story_rows(story, self._chosen)) if story else [self._placeholder]
        self.pager("story").show(lambda _: rows)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell whether a key applies. The story is of the present, so none goes to the past."""
        is_follow_up = isinstance(self._items.get(self._chosen), FollowUp)
        can_decide = is_follow_up and self.dashboard.watcher.moment is None
        applies = {
            "open": bool(self._chosen),
            "move": len(self._items) > 1,
            "accept": can_decide,
            "dismiss_follow_up": can_decide,
            "step": False,
            "ask_event": False,
        }
        return applies[action] if action in applies else super().check_action(action, parameters)

    def action_move(self, by: int) -> None:
        """Choose the item that is `by` places along, wrapping around, and scroll to it."""
        names = list(self._items)
        place = names.index(self._chosen) + by if self._chosen else 0
        self._choose(names[place % len(names)])
        self.pager("story").scroll_to_rows(choose_action(self._chosen))

    def action_choose(self, name: str) -> None:
        """Choose a clicked item, or open its card if it was chosen already."""
        if name == self._chosen:
            self.action_open()
        self._choose(name)

    def action_open(self) -> None:
        """Open the chosen card, or the card whose actor proposed the chosen follow-up."""
        item = self._items[self._chosen]
        self.dashboard.open_card(item.id if isinstance(item, Entry) else item.card)

    def action_accept(self) -> None:
        """Make a card of the chosen follow-up."""
        item = self._items[self._chosen]
        assert isinstance(item, FollowUp)

        def accept(factory: Factory) -> str:
            """Add the card, and return the message to show."""
            return f"Added card {accept_follow_up(factory, item.card, item.number).id}."

        self.dashboard.run_in_thread(accept)

    def action_dismiss_follow_up(self) -> None:
        """Take the chosen follow-up off the list."""
        item = self._items[self._chosen]
        assert isinstance(item, FollowUp)

        def dismiss(factory: Factory) -> str:
            """Record the decision, and return the message to show."""
            dismiss_follow_up(factory, item.card, item.number)
            return f"Dismissed. To add it after all: factory task --follow-up {item.name}"

        self.dashboard.run_in_thread(dismiss)

    def _choose(self, name: str) -> None:
        """Make the item of this name the one that the keys act on, and redraw."""
        item = self._items.get(name)
        self._chosen = name
        self.number = item.id if isinstance(item, Entry) else None
        if self.is_current:  # A card's page on top of this one has pinned its own card.
            self.dashboard.pin(self.number)
        self.redraw()

    def _choose_in_view(self) -> None:
        """Choose the first item in view if the chosen one is not, so no key acts on the unseen."""
        if not self.is_open:
            return
        fills = {row.fill.rpartition(" ")[2] for row in self.pager("story").rows_in_view}
        in_view = [name for name in self._items if choose_action(name) in fills]
        if fills and self._chosen not in in_view:
            self._choose(in_view[0] if in_view else "")

    def _read(self) -> None:
        """Read the story on a thread, unless it is current or a read is under way."""
        if self._is_reading or self._read_seq == self.dashboard.last_seq:
            return
        self._is_reading = True
        self._read_seq = self.dashboard.last_seq
        self.dashboard.run_in_thread(report, self._show_story, self._show_error, refresh=False)

    def _show_story(self, story: Story) -> None:
        """Show a story. If the chosen item is gone, choose the one that followed it."""
        self._is_reading = False
        before = list(self._items)
        place = before.index(self._chosen) if self._chosen in before else 0
        self._story = story
        self._items = story_items(story)
        nearest = (*before[place:], *reversed(before[:place]), *self._items)
        self._choose(next((name for name in nearest if name in self._items), ""))
        self.call_after_refresh(self._choose_in_view)

    def _show_error(self, error: str) -> None:
        """Show why the story cannot be read in its place, and try again."""
        self._is_reading = False
        self._read_seq = None
        self._story = None
        self._items = {}
        self._placeholder = line(error, "bad", 10)
        self._choose("")
