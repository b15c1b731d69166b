"""Keys and clicks on a real project, with no daemon."""

from dataclasses import replace

from bandit_py.core.cards.offered_actions import can_approve
from bandit_py.tui.app import Dashboard
from tests.tui.scene import click, drive, open_factory, text_of, type_in, until


def test_a_card_is_added_edited_moved_up_and_cancelled(project):
    project.task("An older card")

    async def steps(pilot):
        await until(pilot, "No daemon runs")
        await pilot.press("n", "tab")
        await type_in(pilot, "test -f a\ntest -f b")
        await pilot.press("ctrl+s")
        await until(pilot, "title: is empty")
        assert "test -f b" in text_of(pilot.app)
        await pilot.press("shift+tab")
        await type_in(pilot, "A newer card")
        await pilot.press("ctrl+s")
        await until(pilot, "Backlog 2")
        await click(pilot, "#2 A newer")
        await pilot.press("plus")
        await until(pilot, "priority +1")
        assert text_of(pilot.app).index("#2 A") < text_of(pilot.app).index("#1 An")
        await pilot.press("e", "!", "ctrl+s")
        await until(pilot, "card!")
        await pilot.press("down", "x", "n", "x")
        await click(pilot, "y yes")
        await until(pilot, "Backlog 1")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)
        await pilot.press("t")
        assert not pilot.app.current_theme.dark

    drive(Dashboard(open_factory(project)), steps)
    card = project.card(2)
    assert (card["title"], card["priority"]) == ("A newer card!", 1)
    assert card["checks"] == ["test -f a", "test -f b"]
    assert [event["card"] for event in project.events("card.cancelled")] == [1]


def test_a_red_card_is_retried_with_a_note_and_talked_about(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "cache"))
    project.configure(rounds=1)
    project.script(work="touch a", chat="echo 'I will [bold]mind[/] that.'")
    project.add_profile("other", command="sh", args=[str(project.control / "agent.sh")])
    project.task("A card", "--check", "false")
    project.drain()

    async def steps(pilot):
        await until(pilot, "r retry")
        assert "a approve" not in text_of(pilot.app).split("\n")[-1]
        await pilot.press("ctrl+p", *"retry")
        await until(pilot, lambda: "Add a card" not in text_of(pilot.app))
        await until(pilot, "Retry the card")
        await pilot.press("enter")
        await until(pilot, "A note for the actor")
        await type_in(pilot, "Try b\nThen c")
        await pilot.press("enter")
        await until(pilot, "Backlog 1")
        await click(pilot, "○ critic")
        await type_in(pilot, "/withdraw 99")
        await pilot.press("enter")
        await until(pilot, "has no guidance '99'")
        assert "/withdraw 99" in text_of(pilot.app)
        await pilot.press("ctrl+u")
        await type_in(pilot, "/agent other")
        await pilot.press("enter")
        await until(pilot, "other answers")
        await type_in(pilot, "Mind the tax")
        await pilot.press("enter")
        for words in ("I will [bold]mind[/] that.", "you  queued"):
            await until(pilot, words)

    drive(Dashboard(open_factory(project)), steps)
    assert project.events("card.retried")[0]["note"] == "Try b\nThen c"
    assert project.events("errand.ended")[0]["turn"]["seat"]["agent"] == "other"
    assert project.card()["messages"] == [
        {"role": "critic", "text": "Mind the tax", "status": "queued"}
    ]


def test_a_skill_can_be_granted_by_key_before_there_is_any_work(scene):
    scene.card(1, "Stamp it")
    scene.hold(1)
    with scene.factory.store.locked() as state:
        card = state.card(1)
        assert not can_approve(card)
        asking = replace(card.dialogue, skill_call="a call that has no answer yet")
        assert can_approve(replace(card, dialogue=asking))


def test_a_landed_card_is_not_edited(morning):
    refused = morning.project.run("edit", 1, "--title", "Another")
    assert (refused.returncode, "has landed" in refused.stderr) == (1, True)


def test_with_no_terminal_watch_says_what_to_use(project):
    refused = project.run("watch")
    assert (refused.returncode, "--web" in refused.stderr) == (2, True)


def test_a_redraw_that_comes_while_a_page_closes_draws_nothing(project):
    project.task("A card")
    pages = []

    async def steps(pilot):
        await until(pilot, "A card")
        await pilot.press("enter")
        await until(pilot, "Timeline")
        pages.extend(pilot.app.screen_stack)
        assert [page.is_open for page in pages] == [True, True]
        await pilot.press("escape")
        await until(pilot, lambda: not pages[1].children)
        pages[1].redraw()
        assert [page.is_open for page in pages] == [True, False]

    drive(Dashboard(open_factory(project)), steps)
    pages[0].redraw()
    assert not pages[0].is_open
