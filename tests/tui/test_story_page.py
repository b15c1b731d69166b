"""The story of the night on the dashboard, and the periods of the board's figures."""

import re
import time

from bandit_py.core import events as e
from bandit_py.core.config.settings import Settings
from bandit_py.tui.app import Dashboard
from tests.tui.scene import drive, open_factory, text_of, until

WORK = r"""
touch "$FACTORY_CARD.txt"
echo "I made [bold]file[/] $FACTORY_CARD."
if [ "$FACTORY_CARD" = 1 ]; then printf 'FOLLOW_UP: Tidy the docs\nFOLLOW_UP: Rename it\n'; fi
"""


def test_it_tells_what_the_report_tells_and_its_keys_act(project):
    project.script(work=WORK)
    project.task("Lands alone", "--check", "test -f 1.txt")
    project.task("Waits for me", "--check", "test -f 2.txt", "--review")
    project.drain()
    printed = project.ok("report")
    facts = re.findall(r"^ +(\w{3} \d\d \w{3} .*)", printed, re.M)
    told = ("1 landed, 1 waiting", "Waits for me", facts[0], "Lands alone", facts[1])
    told += ("I made [bold]file[/] 1.", "Tidy the docs", re.search("Spent: .*", printed)[0])

    async def steps(pilot):
        await pilot.press("m")
        await until(pilot, "Spent: ")
        assert re.search(".*".join(map(re.escape, told)), text_of(pilot.app), re.S)
        await pilot.press("enter")
        await until(pilot, "Timeline")
        await pilot.press("escape", "a")
        await until(pilot, "0 waiting")  # The approved card has moved down, and is still chosen.
        await pilot.press("right", "y")
        await until(pilot, "█ 1.2 Rename it")
        await pilot.press("d")
        await until(pilot, lambda: "Follow-ups" not in text_of(pilot.app))

    drive(Dashboard(open_factory(project)), steps, (120, 60))
    assert [event["card"] for event in project.events("card.approved")] == [2]
    assert [event["spec"]["title"] for event in project.events("card.created")][2:] == [
        "Tidy the docs"
    ]


def test_it_lists_the_cards_that_closed_by_themselves(scene):
    scene.now = time.time() - 60
    scene.card(1, "Hunt a flaky test")
    scene.add(e.CardClosed(card=1, reason="Nothing needed doing."))

    async def steps(pilot):
        await pilot.press("m")
        await until(pilot, "█ #1 Hunt a flaky test")
        assert re.search("Closed by themselves.*Nothing needed doing", text_of(pilot.app), re.S)

    drive(scene.dashboard(), steps)


def test_no_key_acts_on_a_card_that_is_scrolled_out_of_view(scene):
    for number in (1, 2):
        scene.card(number, f"Card {number}")
        scene.hold(number, "A long reason.\n" * 30)

    async def steps(pilot):
        await pilot.press("m")
        await until(pilot, "█ #1 Card 1")
        await pilot.press("end", "r")
        await until(pilot, "Retry card 2")
        await pilot.press("escape", "left")
        await until(pilot, "█ #1 Card 1")

    drive(scene.dashboard(), steps)


def test_last_night_can_be_told_from_last_month(scene):
    scene.add(e.SettingsChanged(settings=Settings(), blob=scene.blob("{}")))
    for number in (1, 2):
        scene.now += 30 * 24 * 3600
        scene.card(number, "A card")
        scene.turn(number, "work", "actor", "Done.")
        scene.add(e.CardLanded(**scene.begin(number, "land"), commit=scene.work.head))

    async def steps(pilot):
        for words in ("$0.21 since Mon 10:00", "Done 2 in all", "01 Mar 09:01", "31 Mar 09:0"):
            await until(pilot, words)

    drive(scene.dashboard(), steps)
