"""After a deliberate change: bin/test tests/tui/test_screens.py --snapshot-update."""

import pytest

from bandit_py.actions.steer import chat
from tests.tui.scene import drive, settle, text_of, until

SIZES = {"small": (80, 24), "large": (160, 45)}
# The keys that lead to each screen from the one before it, and words that show it is drawn.
TOUR = {
    "board": ("", "Edit: shipping.py"),
    "timeline": ("enter", "added: Make slugs"),
    "thread": ("2", "Punctuation"),
    "transcript": ("3", "Both pass."),
    "checks": ("4", "AssertionError"),
    "verdicts": ("5", "It keeps letters"),
    "diff": ("6", "import re"),
    "edit": ("escape e", "next field"),
    "retry": ("escape r", "confirm"),
    "cancel": ("escape x", "y yes"),
    "help": ("escape question_mark", "light or dark"),
    "events": ("escape v", "gate: started"),
    "chat": ("escape left c", "It missed punctuation."),
    "past": ("escape left_curly_bracket", "PAST"),
    "filter": ("escape slash o r d enter", "Backlog 1/2"),
}


@pytest.mark.parametrize("size", SIZES)
def test_each_screen(morning, size, snapshot, monkeypatch):
    # Reading it would take the shipped roles into the fixed log.
    earlier = [("Why was card 2 slow?", "It missed punctuation.")]
    monkeypatch.setattr(chat, "history", lambda factory, role, number: earlier)
    tour = TOUR if size == "small" else {"board": TOUR["board"], "diff": ("enter 6", "import re")}

    async def steps(pilot):
        for name, (keys, words) in tour.items():
            await pilot.press(*keys.split())
            await until(pilot, words)
            await settle(pilot)
            assert text_of(pilot.app) == snapshot(name=name)

    drive(morning.dashboard(), steps, SIZES[size])


def test_an_empty_board_says_what_to_do(scene, snapshot):
    async def steps(pilot):
        await until(pilot, "The board is empty")
        await settle(pilot)
        assert text_of(pilot.app) == snapshot

    drive(scene.dashboard(), steps)


@pytest.mark.parametrize("light", [False, True], ids=["dark", "light"])
def test_the_colours(morning, light, snap_compare):
    async def drawn(pilot):
        await until(pilot, "Edit: ")
        await settle(pilot)

    assert snap_compare(morning.dashboard(light=light), run_before=drawn)
