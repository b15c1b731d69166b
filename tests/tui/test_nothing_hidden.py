"""What a person looks for, or is asked to approve, is on the screen or said to be cut."""

from bandit_py.actions.everyday.dashboard_snapshot import LATEST_DONE
from bandit_py.actions.everyday.watch import KEPT_EVENTS
from bandit_py.core import events as e
from bandit_py.tui.widgets.diff import diff_rows
from bandit_py.tui.widgets.pager import MAX_LINES
from tests.tui.scene import drive, text_of, type_in, until


def test_the_filter_finds_a_card_that_landed_long_ago(scene):
    for number in range(1, LATEST_DONE + 3):
        scene.card(number, "Tax the tea" if number == 1 else "Another")
        scene.add(e.CardLanded(**scene.begin(number, "land"), commit=scene.work.head))
    scene.add(*[e.RunResumed()] * KEPT_EVENTS)

    async def steps(pilot):
        assert 1 not in pilot.app.snapshot.state.cards
        await pilot.press("slash", "t", "e", "a")
        await until(pilot, "#1 Tax the tea")
        await type_in(pilot, "pot")
        await until(pilot, lambda: text_of(pilot.app).count("No match") == 4)

    drive(scene.dashboard(), steps)


def test_the_first_tab_has_the_plan_that_waits_and_marks_a_cut_line(scene):
    scene.card(1, "Make slugs")
    scene.turn(1, "plan", "actor", "I will lower the case.")
    scene.turn(1, "consult", "critic", f"Mind punctuation.\n{'x' * 2_007}\nDECISION: amend")
    scene.hold(1, "Its plan waits for your approval.")

    async def steps(pilot):
        await pilot.press("enter")
        for words in ("Plan      I will lower", "Critic    Mind", "[cut: 7 more characters]"):
            await until(pilot, words)

    drive(scene.dashboard(), steps, (100, 50))


def test_a_diff_that_is_cut_says_so_at_its_top():
    def first_row(lines):
        patch = f"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n{lines}"
        return diff_rows(patch, (), 7)[0].parts[0][0]

    assert first_row(f"+{'x' * 2_000}\n") == " a"
    assert first_row(f"+{'x' * 2_001}\n") == (
        "Not the whole diff: 1 line cut at 2,000 characters. See it all: factory diff 7"
    )
    assert "only the first 3,000 lines" in first_row("+\n" * MAX_LINES)
