"""`factory report`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.inspect.report import report
from bandit_py.cli.gate_output import say_findings
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.describe.story import DEFAULT_HOURS, Story
from bandit_py.core.describe.story_entries import Entry
from bandit_py.core.describe.story_json import story_view
from bandit_py.core.text import one_line

INDENT = " " * 6


def show_report(
    hours: Annotated[
        float, typer.Option(metavar="N", min=0, max=100_000, help="How far back to look.")
    ] = DEFAULT_HOURS,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it as one web page, to keep or send.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what waits for you, what landed (riskiest first) and what it cost."""
    factory = open_current_factory()
    story = report(factory, hours, most_cards=None)
    if html:
        from bandit_py.web.report_file import write_report

        write_report(story, factory.project.root.name, html)
    if as_json:
        say_json(story_view(story))
    elif html:
        say(f"Wrote {html}")
    else:
        _say_story(story)


def _say_story(story: Story) -> None:
    """Print the story, from what needs a person down to what it all cost."""
    say(story.headline, bold=True)
    for line in story.obstacles:
        say(line, "yellow")
    for section in story.sections:
        say("\n" + ", ".join(filter(None, (section.title, section.order))), bold=True)
        for entry in section.entries:
            _say_entry(entry)
    _say_follow_ups(story)
    _say_cost(story)
    if story.unfinished and not story.daemon_runs:
        say("\nNo daemon is running. Go on with: factory start")


def _say_entry(entry: Entry) -> None:
    """Print a card's title and why it waits. If it waits or landed, also print its work."""
    say(f"{entry.id:>4}  {one_line(entry.title, 90)}", bold=not entry.card.is_active)
    if trigger := entry.card.spec.trigger:
        say(f"{INDENT}From: {one_line(trigger.text)}", "bright_black")
    if entry.reason:
        say(textwrap.indent(entry.reason, INDENT))
    if entry.next_command:
        say(f"{INDENT}Next: {entry.next_command}")
    if not entry.tells_of_work:
        return
    facts = [entry.when, *([entry.diffstat.line] if entry.diffstat else []), *entry.facts]
    say(INDENT + " · ".join(facts), "bright_black")
    if entry.summary:
        say(textwrap.indent(entry.summary, f"{INDENT}│ ", lambda line: True))
    if entry.risks:
        say(f"{INDENT}Risk: {' '.join(entry.risks)}", "yellow")
    if entry.evidence:
        say(INDENT + entry.evidence)
    say_findings(entry.findings, INDENT)
    if commands := entry.commands:
        say(INDENT + "   ".join(f"{purpose}: {command}" for purpose, command in commands.items()))


def _say_follow_ups(story: Story) -> None:
    """Print the follow-ups that the actors proposed, and how to make a card of one."""
    if not (follow_ups := story.follow_ups):
        return
    say("\nFollow-ups that the actors proposed", bold=True)
    for each in follow_ups:
        say(f"{each.name:>4}  {each.title}")
    say(f"{INDENT}Make it a card: factory task --follow-up {follow_ups[0].name}")


def _say_cost(story: Story) -> None:
    """Print what was spent, and a line for each thing that time or money went to."""
    say(f"\n{story.cost_line}", bold=True)
    for line in story.child_lines:
        say(f"  {line}")
    if rows := story.part_rows:
        say(story.parts_heading)
    for row in rows:
        say(
            f"{row.time_and_share:>14}  "
            + ": ".join(filter(None, (one_line(row.name, 60), row.cost)))
        )
