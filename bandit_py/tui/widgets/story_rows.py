"""The story of the night as rows, in the order of `factory report`."""

from collections.abc import Iterator

from bandit_py.core.cards.follow_ups import FollowUp
from bandit_py.core.describe.story import Story
from bandit_py.core.describe.story_entries import Entry
from bandit_py.tui.theme import COLUMN_COLOURS
from bandit_py.tui.widgets.pager import BLANK, MAX_LINES, Part, Row, line, prose, section
from bandit_py.tui.widgets.panels import finding_rows
from bandit_py.tui.widgets.short_text import join_with_dots

SHARE_BAR_CELLS = 10

Item = Entry | FollowUp


def story_items(story: Story) -> dict[str, Item]:
    """Return the cards and follow-ups that can be chosen, by name, from top to bottom."""
    entries = (entry for part in story.sections for entry in part.entries)
    items: dict[str, Item] = {str(entry.id): entry for entry in entries}
    return items | {each.name: each for each in story.follow_ups}


def choose_action(name: str) -> str:
    """Return the style word that makes a click choose the item of this name."""
    return f"@choose('{name}')"


def story_rows(story: Story, chosen: str | None) -> Iterator[Row]:
    """Yield the whole story, with the item named `chosen` marked."""
    yield line(story.headline, "bold", 2)
    yield from (line(text, "needs", MAX_LINES) for text in story.obstacles)
    for part in story.sections:
        yield BLANK
        yield section(part.title, part.order)
        for index, entry in enumerate(part.entries):
            if index > 0 and entry.tells_of_work:
                yield BLANK
            colour = COLUMN_COLOURS.get(entry.card.column, "line")
            yield from _item_rows(str(entry.id), chosen, colour, _entry_rows(entry))
    if follow_ups := story.follow_ups:
        yield BLANK
        yield section("Follow-ups", "that the actors proposed")
    for each in follow_ups:
        row = Row(((f"{each.name} ", "bold accent"), (each.title, "")), max_lines=MAX_LINES)
        yield from _item_rows(each.name, chosen, "person", iter([row]))
    yield BLANK
    yield section("Cost and time", "")
    yield from _cost_rows(story)


def _item_rows(name: str, chosen: str | None, colour: str, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield an item's rows beside a bar. The chosen item's bar is wider and its title shaded."""
    bar = ("█ ", "accent") if name == chosen else ("▎ ", colour)
    for index, row in enumerate(rows):
        shade = "on chosen " if name == chosen and index == 0 else ""
        yield row._replace(gutter=(bar, *row.gutter), fill=shade + choose_action(name))


def _entry_rows(entry: Entry) -> Iterator[Row]:
    """Yield a card's title and why it waits. If it waits or landed, also yield its work."""
    yield Row(((f"#{entry.id} ", "bold accent"), (entry.title, "bold")), max_lines=MAX_LINES)
    if trigger := entry.card.spec.trigger:
        yield line(f"From: {trigger.text}", "quiet", MAX_LINES)
    if entry.reason:
        yield from prose(entry.reason, "needs" if entry.tells_of_work else "quiet")
    if not entry.tells_of_work:
        return
    facts = [entry.when, entry.diffstat.line if entry.diffstat else "", *entry.facts]
    yield Row(join_with_dots((fact, "quiet") for fact in facts), max_lines=MAX_LINES)
    if entry.summary:
        yield from prose(entry.summary, gutter=(("│ ", "line"),))
    if entry.risks:
        yield line(f"Risk: {' '.join(entry.risks)}", "needs", MAX_LINES)
    if entry.evidence:
        yield line(entry.evidence, max_lines=MAX_LINES)
    yield from finding_rows(entry.findings, MAX_LINES)


def _cost_rows(story: Story) -> Iterator[Row]:
    """Yield what was spent, and a row for each thing that time or money went to."""
    yield line(story.cost_line, "bold", 2)
    yield from (line(f"  {text}", max_lines=2) for text in story.child_lines)
    if rows := story.part_rows:
        yield line(story.parts_heading, "quiet", 2)
    for row in rows:
        full = round(row.share * SHARE_BAR_CELLS)
        gutter: tuple[Part, ...] = (
            (f"{row.time_and_share:>13} ", ""),
            ("━" * full, "busy"),
            ("─" * (SHARE_BAR_CELLS - full) + " ", "line"),
        )
        words = join_with_dots([(row.name, ""), (row.cost, "quiet")])
        yield Row(words, gutter, max_lines=3, hanging_indent=True)
