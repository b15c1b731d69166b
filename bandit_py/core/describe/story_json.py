"""Builds what `factory report --json` prints. The keys are a public interface."""

from dataclasses import asdict
from typing import Any

from bandit_py.core.describe.amounts import format_iso
from bandit_py.core.describe.story import Story
from bandit_py.core.describe.story_entries import Entry


def story_view(story: Story) -> dict[str, Any]:
    """Return the story as one JSON object."""
    parts = [
        {
            "kind": kind,
            "name": name,
            "seconds": round(part.seconds, 3),
            "turns": len(part.turns),
            "tokens": part.usage.tokens,
            "cost_usd": part.usage.cost_usd,
        }
        for (kind, name), part in story.parts.items()
    ]
    return {
        "since": format_iso(story.since),
        "until": format_iso(story.until),
        "review": list(map(_entry_view, story.needs_you)),
        "landed": list(map(_entry_view, sorted(story.landed, key=lambda entry: entry.id))),
        "riskiest_first": [entry.id for entry in story.landed],
        "unfinished": list(map(_entry_view, story.unfinished)),
        "closed": list(map(_entry_view, story.closed)),
        "follow_ups": [
            {"name": each.name, "card": each.card, "title": each.title} for each in story.follow_ups
        ],
        "cost_usd": story.spent.cost_usd,
        "estimated": story.spent.estimated,
        "turns_of_unknown_cost": story.unpriced_turns,
        "tokens": story.spent.tokens,
        "children_cost_usd": {name: usage.cost_usd for name, usage in story.children.items()},
        "obstacles": story.obstacles,
        "card_seconds": round(story.card_seconds, 3),
        "parts": parts,
    }


def _entry_view(entry: Entry) -> dict[str, Any]:
    """Return the card's usual object, with what only the story says of it."""
    return entry.view | {
        "time": format_iso(entry.time),
        "change_summary": entry.summary or None,
        "diffstat": list(map(asdict, entry.diffstat.files)) if entry.diffstat else None,
        "risks": entry.risks,
    }
