"""The tools that only read."""

import json
import time
from typing import Annotated

from pydantic import Field

from bandit_py.actions.inspect.board import overview, read_blob, read_card
from bandit_py.actions.inspect.card_diff import diff_without_secrets
from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import obstacles
from bandit_py.core.secrets import without_markers
from bandit_py.core.state import State
from bandit_py.core.text import clip
from bandit_py.mcp.tools.common import CardId, Result, excerpt, gate_view, open_current_factory

MAX_COLUMN_CARDS = 50
MAX_TIMELINE_EVENTS = 60
MAX_DIFF_CHARACTERS = 40_000
ROW_KEYS = (
    "id", "title", "step", "rounds", "evidence", "concerns", "probes", "reason", "commit",
    "cost_usd",
)  # fmt: skip


def status() -> Result:
    """Whether a daemon runs, what it works on, what waits for the user, and what holds it up."""
    board_now = overview(open_current_factory(), latest_done=0)
    state = board_now.state
    columns = board_now.columns
    counts = {name: len(cards) for name, cards in columns.items()}
    counts["done"] = state.card_count - len(state.open_ids) - len(state.cancelled_ids)
    return {
        "daemon_runs": board_now.daemon_runs,
        "counts": counts,
        "working": _rows(state, columns["in-progress"]),
        "waiting_for_the_user": _rows(state, columns["review"]),
        "obstacles": obstacles(state, time.time()),
    }


def board(
    done: Annotated[
        int, Field(ge=0, le=MAX_COLUMN_CARDS, description="How many of the latest done cards.")
    ] = 10,
) -> Result:
    """The cards by column: backlog, in-progress, review and done."""
    board_now = overview(open_current_factory(), done)
    columns: Result = {
        name: _rows(board_now.state, cards) for name, cards in board_now.columns.items()
    }
    left_out = sum(len(cards) - len(columns[name]) for name, cards in board_now.columns.items())
    if left_out:
        columns["open_cards_left_out"] = left_out
    return columns


def card(
    id: CardId, diff: Annotated[bool, Field(description="Add the card's patch.")] = False
) -> Result:
    """One card: its criteria, checks, evidence, cost, timeline, last gate run and last reply."""
    factory = open_current_factory()
    found = read_card(factory, id)
    view = card_view(factory.store.state, found) | {"body": excerpt(found.spec.body)}
    events = [event for event in found.events if not isinstance(event, e.StepStarted)]
    view["timeline"] = list(map(describe_event, events[-MAX_TIMELINE_EVENTS:]))
    if found.attempt.gate:
        view["gate"] = gate_view(found.attempt.gate, lambda blob: read_blob(factory, blob))
    ends = without_other_attempts(found).history(e.TurnFinished)
    if turns := [end.turn for end in ends if end.step != "examine"]:
        reply = excerpt(read_blob(factory, turns[-1].reply))
        view["last_reply"] = {"role": turns[-1].role, "text": reply}
    if diff:
        view["diff"] = clip(diff_without_secrets(factory, found), MAX_DIFF_CHARACTERS)
    return view


def config() -> Result:
    """The settings in force, with their defaults, and the roles. Only a person changes them."""
    factory = open_current_factory()
    with factory.session() as state:
        # A hook's command often holds the secret address of a webhook.
        settings = state.settings.model_dump_json(exclude={"hooks"})
        return {
            "file": str(factory.project.home / "config.json"),
            "settings": json.loads(without_markers(settings)),
            "hooked_events": sorted(state.settings.hooks),
            "roles": {name: serf.mission for name, serf in sorted(state.crew.items())},
        }


def _rows(state: State, cards: list[Card]) -> list[Result]:
    """Return a short summary of each of the first cards, without its empty fields."""
    views = (card_view(state, each) for each in cards[:MAX_COLUMN_CARDS])
    return [{key: view[key] for key in ROW_KEYS if view[key] not in (None, [])} for view in views]
