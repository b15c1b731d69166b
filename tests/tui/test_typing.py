"""Nothing that a person types or pastes is lost, or sent before they ask."""

from bandit_py.actions.steer.chat_input import read_line
from bandit_py.tui.app import Dashboard
from tests.tui.scene import drive, open_factory, text_of, type_in, until


def test_a_paste_keeps_every_line_and_a_chat_keeps_to_its_card(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "cache"))
    project.script(chat='echo "Answer on $FACTORY_CARD."')
    project.task("One")
    project.task("Two")

    async def steps(pilot):
        await pilot.press("c")
        await type_in(pilot, "First line\rSecond line")
        assert "First line" in text_of(pilot.app)
        await pilot.press("enter")
        await until(pilot, lambda: project.events("message.answered"))
        await pilot.press("escape", "down", "c")
        await until(pilot, "before card 2 can land")
        assert "Answer on 1." not in text_of(pilot.app)
        await pilot.press("escape", "up", "c")
        await until(pilot, "Answer on 1.")

    drive(Dashboard(open_factory(project)), steps)
    assert project.events("message.sent")[0]["text"] == "First line\nSecond line"


def test_a_prefix_may_have_a_line_of_its_own():
    assert read_line("/ask\nWhy?\nAnd how?") == ("/ask", "Why?\nAnd how?")


def test_a_form_is_saved_only_by_its_key_and_escape_warns_first(project):
    async def steps(pilot):
        await pilot.press("n", "escape")
        assert "New card" not in text_of(pilot.app)
        await pilot.press("n")
        await type_in(pilot, "A title\nin two lines")
        await pilot.press("enter")
        assert pilot.app.focused.id == "checks"
        await pilot.press("escape")
        assert "Press Esc again" in text_of(pilot.app)
        await pilot.press("x", "escape")
        assert "A title in two lines" in text_of(pilot.app)
        await pilot.press("escape")
        assert "New card" not in text_of(pilot.app)

    drive(Dashboard(open_factory(project)), steps)
    assert not project.events("card.created")
