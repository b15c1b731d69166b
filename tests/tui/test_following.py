"""The screen follows the log, forwards and backwards, whatever happens to it."""

from bandit_py.actions.inspect import past_state
from bandit_py.core import events as e
from bandit_py.core.fold import fold
from bandit_py.core.state import State
from bandit_py.store.log import Log
from bandit_py.tui.widgets.diff import diff_rows
from bandit_py.tui.widgets.pager import MAX_LINES
from tests.tui.scene import click, drive, text_of, type_in, until

NASTY = "[/][red]x \x1b]0;t\x07\x1b[2J\u202e 漢字 "


def test_a_death_a_restart_a_burst_and_a_resize_leave_the_selection_alone(scene):
    scene.morning()

    async def steps(pilot):
        app = pilot.app
        with scene.daemon():
            await until(pilot, "2 running")
        await until(pilot, "work broke off")  # No event said so.
        assert "0 running" in text_of(app)
        with scene.daemon():
            scene.hold(6)
            await until(pilot, "Card 6 needs you")
            for number in range(7, 207):
                scene.card(number, f"Burst {number}")
            await until(pilot, "Backlog 201")
            for size in ((20, 5), (160, 45), (80, 24)):
                await pilot.resize_terminal(*size)
            await until(pilot, "█ #2 Make slugs")
            await pilot.press("left", "left", "end")
            await until(pilot, "█ #105 Burst")
            whole = scene.log.read_bytes()
            scene.rewrite_log(whole + b'{"v": 99}\n')
            await until(pilot, "Cannot read the log")
            scene.rewrite_log(whole)
            scene.add(e.RunPaused(reason="a person asked for it", by="person"))
            await until(pilot, "p resume")
            assert "Cannot read" not in text_of(app)

    drive(scene.dashboard(), steps, notifications=True)


def test_the_past_is_read_only_and_stays_put(morning):
    landing = morning.project.events("card.landed")[0]["seq"]

    async def steps(pilot):
        await pilot.press("g", *str(landing), "enter")
        await until(pilot, f"PAST  {landing}/")
        assert "Done 1" in text_of(pilot.app)
        await pilot.press("left_square_bracket", "n", "x", "c")
        await until(pilot, "Done 0")
        assert len(pilot.app.screen_stack) == 1
        morning.hold(6)
        await until(pilot, "Card 6 needs you")
        assert "Review 0" in text_of(pilot.app)
        await pilot.press("escape")
        await until(pilot, "Review 2")
        pilot.app.clear_notifications()
        await click(pilot, "a person, to the")
        await until(pilot, "PAST")

    drive(morning.dashboard(), steps, notifications=True)


def test_every_moment_equals_a_fold_from_the_start(morning, monkeypatch):
    monkeypatch.setattr(past_state, "CHECKPOINT_EVENTS", 7)
    lines = morning.log.read_bytes().splitlines()
    morning.log.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines[:9]) + b"\r\n")
    morning.log.with_stem("000002").write_bytes(b"\n".join(lines[9:]) + b"\n")
    with morning.factory.store.locked():
        events = [event for event, _ in Log(morning.log.parent).read_tail()]
    past = past_state.PastState(morning.factory.project)
    for seq in (3, *range(len(events), 0, -1)):
        expected = State()
        found = past.state_at(seq)
        for event in events[:seq]:
            fold(expected, event)
        assert found.model_dump() == expected.model_dump()
        assert {number: found.cards[number] for number in expected.cards} == expected.cards
        assert past_state.latest_events(past.log, 12) == events[:seq][-12:]


def test_markup_escapes_and_long_lines_show_as_text(scene):
    head = scene.project.commit({"slugs.py": f"# {NASTY}\n{'w' * 200_000}\n"})
    scene.work = scene.work.model_copy(update={"head": head})
    scene.card(1, NASTY + "t" * 900, accept=[NASTY], checks=[NASTY])
    scene.turn(1, "work", "actor", f"{'y' * 500_000}\n{NASTY}")
    scene.begin(1, "work", "actor", round=2)

    async def steps(pilot):
        async def shows(words):
            await until(pilot, words)
            assert not {"\x1b", "\x07", "\u202e"} & set(text_of(pilot.app))

        await shows(r"#1 [/][red]x \x1b]0;t\x07")
        await pilot.press("ctrl+p")
        await type_in(pilot, "#1")
        await shows("#1 (/)(red)x")
        await pilot.press("enter")
        await shows("Accept    [/][red]x")
        await pilot.press("3")
        await shows("● live")
        scene.stream(1, f"Now {NASTY}")
        await shows("Now [/][red]x")
        await pilot.press("6")
        await shows("+ # [/][red]x")
        await pilot.press("e")
        await shows(r"Checks     [/][red]x \x1b")
        await pilot.press("escape")
        scene.hold(1, f"Why {NASTY}")
        await shows("Card 1 needs you")

    with scene.daemon():
        drive(scene.dashboard(), steps, (160, 45), notifications=True)


def test_a_diff_puts_guarded_files_first_and_is_cut_at_its_limit():
    def patch(path, lines):
        return f"diff --git a/{path} b/{path}\n@@ -0,0 +1,{lines} @@\n" + "+x\n" * lines

    both = patch("big test b", MAX_LINES) + patch("test b", 1)
    warning, _, *rows = diff_rows(both, ["test b"], 7)
    assert warning.parts[0][0].startswith("Not the whole diff")
    assert [text for text, _ in rows[0].parts] == [" test b", "  ◆ guarded"]
    assert (len(rows), rows[-1].parts[0][0]) == (MAX_LINES + 1, "… The rest: factory diff 7")
