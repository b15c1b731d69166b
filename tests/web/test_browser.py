"""The page in real Chromium. `window` also fails a test for an error in the console."""

import signal
from contextlib import closing

import httpx
import pytest

from tests.kit.boards import DONE, Board, say
from tests.kit.project import DEADLINE_SECONDS, PASS, wait_until
from tests.web.browser import SCREENS, Browser
from tests.web.conftest import start_server

# It would break out of an attribute, a field or the title, and its last word is wider than a phone.
MARKUP = '"></textarea></title><img src=x onerror=alert(1)>' + "W" * 60
TEXTS_BY_PAGE = {
    "": "Title Summary Note File Tidy Question",
    "board": "Title Question",
    f"board?q=Title {MARKUP}": "Title",
    "plots": "",
    "chat": "Guidance Reply",
    "new": "",
    "cards/1": "Title Body Criterion Summary Note File Tidy",
    "cards/1/diff": "Title Summary File Line",
    "cards/1/checks": "Output",
    "cards/1/transcript": "Tool Summary",
    "cards/2": "Question",
    "cards/2/chat": "Message Reply",
    "cards/3/edit": "Title Body",
    f"chat?role=Role {MARKUP}": "Role",
}
ALL_TEXT = """[document.body.textContent, ...[...document.querySelectorAll("input[type=text]")]
    .map((field) => field.value)].join()"""
WAIT_FOR_GO = 'until [ -e "$CONTROL/go" ]; do sleep 0.05; done'

on_each_screen = pytest.mark.parametrize("screen", SCREENS)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with closing(Browser(tmp_path_factory.mktemp("home"))) as started:
        yield started


@pytest.fixture(scope="module")
def night(new_bare):
    """The server of a board with markup in every text."""
    project = new_bare().create()
    board = Board(project)
    words = (f"Title {MARKUP}", "--body", f"Body {MARKUP}", "--accept", f"Criterion {MARKUP}")
    path = f"File {MARKUP}"
    write = f"""mkdir -p "$(dirname '{path}')"; echo 'Line {MARKUP}' >'{path}'"""
    said = say(f"[Edit: Tool {MARKUP}]", f"Summary {MARKUP}", f"FOLLOW_UP: Tidy {MARKUP}")
    board.add(
        *words,
        check=f"echo 'Output {MARKUP}'; test -f done-1",
        work=f"{DONE}; {write}; {said}",
        grade=f"{say('CRITERION 1: met', f'NOTE: Note {MARKUP}')}; {PASS}",
    )
    board.add("Asks", work=say(f"QUESTION: Question {MARKUP}"))
    project.script(chat=say(f"Reply {MARKUP}"))
    project.drain()
    project.task(*words)
    project.ok("chat", "critic", f"Guidance {MARKUP}")
    project.ok("chat", "critic", "--card", 2, f"Message {MARKUP}")
    return start_server(project)


@pytest.fixture
def held(project):
    """Card 1 waits for approval, and each retry gives it another commit."""
    project.script(work=r"printf 'one\ntwo\nthree\n' >>a.txt")
    project.task("A card", "--check", "test -f a.txt", "--review")
    project.drain()


def commit_of(project):
    return project.git("rev-parse", project.card()["branch"])


@on_each_screen
def test_every_page_fits_the_screen_and_markup_stays_text(browser, night, screen):
    with browser.window(night, screen, expected_errors=["status of 404"]) as open_tab:
        tab = open_tab("new")
        for path, names in TEXTS_BY_PAGE.items():
            tab.go(path)
            tab.call("evaluate", "document.querySelectorAll('details').forEach(d => d.open = true)")
            text = tab.call("evaluate", ALL_TEXT)
            assert [name for name in names.split() if f"{name} {MARKUP}" not in text] == [], path
            assert not tab.call("evaluate", "document.images.length"), path
            assert not tab.is_too_wide(), path


@on_each_screen
def test_a_first_card_is_added_and_back_and_reload_lose_nothing(browser, project, server, screen):
    with browser.window(server, screen, expected_errors=["status of 400"]) as open_tab:
        tab = open_tab("")
        for path in ("board", "plots", "chat", "new"):
            assert not tab.is_too_wide()
            tab.follow(f".top nav a[href$='/{path}']", path)
        tab.fill("[name=title]", "First")
        tab.keys("Enter")
        tab.fill("[name=body]", MARKUP)
        tab.fill("[name=priority]", MARKUP)
        tab.press("text=Add the card")
        tab.see("#card-form [role=alert]")
        assert not tab.is_too_wide()
        tab.call("reload")
        tab.follow(".top nav >> text=Board", "board")
        tab.fill("[name=q]", "needle")
        tab.keys("Enter")
        tab.arrive("board?q=needle")
        tab.call("goBack")
        assert tab.value("[name=q]") == ""
        tab.call("goBack")
        assert (tab.value("[name=title]"), tab.value("[name=body]")) == ("First", MARKUP)
        tab.fill("[name=priority]", "")
        tab.follow("text=Add the card", "cards/1")
        tab.see_toast("Added card 1")
        tab.call("goBack")
        assert (tab.value("[name=title]"), tab.value("[name=body]")) == ("", "")
    assert [event["spec"]["body"] for event in project.events("card.created")] == [MARKUP]


def test_a_tab_follows_another_and_keeps_what_is_being_typed(browser, project, server):
    project.script(work=say("QUESTION: Which one?"))
    project.script(chat=f"{WAIT_FOR_GO}; echo 'Reply {MARKUP}'")
    project.task("First")
    project.task("Second")
    project.drain()
    with browser.window(server) as open_tab:
        reader, other = open_tab(""), open_tab("cards/1")
        reader.fill("#answer-2 textarea", "The one")
        reader.keys(*["ArrowLeft"] * 3)
        other.press("text=Cancel card")
        other.see_question("Cancel card 1?")
        other.fill("[name=answer]", "This one")
        other.press("#answer-1 button")
        reader.see("#unfinished #card-1")
        reader.type("other ")
        reader.keys("Control+Enter")
        reader.see("#quiet")

        for tab in (reader, other):
            tab.go("cards/1/chat")
        reader.fill("#say textarea", "Half a")
        other.fill("#say textarea", f"Message {MARKUP}")
        server.send_signal(signal.SIGSTOP)  # The message stays on its way while the next is typed.
        try:
            other.keys("Control+Enter")
            other.type("And also")
        finally:
            server.send_signal(signal.SIGCONT)
        reader.see(".reply", "answering")
        (project.control / "go").touch()
        reader.see(".reply", f"Reply {MARKUP}")
        reader.see(".mine", f"Message {MARKUP}")
        other.see_no("#say[aria-busy]")
        assert [tab.value("#say textarea") for tab in (reader, other)] == ["Half a", "And also"]
    notes = [event["note"] for event in project.events("card.retried")]
    assert notes == ["This one", "The other one"]


@pytest.mark.usefixtures("held")
def test_only_the_commit_that_a_tab_shows_can_be_approved(browser, project, server):
    with browser.window(server, expected_errors=["status of 400"]) as open_tab:
        asleep, reader = open_tab("cards/1/diff", is_live=False), open_tab("cards/1/diff")
        first = commit_of(project)
        project.ok("retry", 1)
        project.drain()
        asleep.press(f"button:has-text('{first[:7]}')")
        asleep.see_toast("Nothing was done")
        reader.see("#outdated")
        reader.see_no("#approve-work-1")
        reader.see("#commit", first[:12])
        assert not project.events("card.approved")
        reader.press("#outdated a")
        reader.see("#commit", commit_of(project)[:12])
        reader.arrive("cards/1/diff")
        reader.press("#approve-work-1 button")
        reader.see_toast(commit_of(project)[:12])
    assert len(project.events("card.approved")) == 1


@pytest.mark.usefixtures("held")
def test_comments_by_thumb_outlast_a_reload_and_go_as_one_retry(browser, project, server):
    with browser.window(server, "phone") as open_tab:
        tab, other = open_tab("cards/1/diff"), open_tab("cards/1/diff")
        for code, text in (("one", MARKUP), ("two", "Never mind"), ("three", "Why?")):
            tab.press(f".code:text-is('{code}')")
            tab.see(f".line:has-text('{code}') + .comment :focus")
            tab.call("keyboard.insertText", text)
        tab.press("[aria-label='Comment on a.txt:2'] ~ * .remove")
        for each in (tab, other):
            each.see("#pending", "2 unsent comments")
        tab.call("reload")
        assert tab.value("[aria-label='Comment on a.txt:1']") == MARKUP
        assert not tab.is_too_wide()
        tab.press("#approve-work-1 button")
        tab.see_question("not sent")
        tab.press("#pending")
        tab.press("#send")
        tab.see_toast("2 comments")
        for each in (tab, other):
            each.see_no(".comment")
    [retried] = project.events("card.retried")
    assert retried["note"].endswith(f"a.txt:1\n> one\n{MARKUP}\n\na.txt:3\n> three\nWhy?")
    assert not project.events("card.approved")


@pytest.mark.usefixtures("held")
def test_a_card_is_reviewed_by_keyboard_alone(browser, project, server):
    with browser.window(server) as open_tab:
        tab = open_tab("")
        tab.keys("Tab")
        assert tab.has_focus(".skip")
        tab.keys("Enter")
        tab.tab_to("a:text('Read the diff')")
        tab.keys("Enter")
        tab.arrive("cards/1/diff")
        tab.tab_to(".lines")
        tab.keys("ArrowDown", "j", "Enter")
        tab.type("Just kidding")
        tab.keys("Escape")
        assert tab.has_focus(".line:has-text('two')")
        tab.tab_to("#send")
        tab.keys("Enter")
        tab.see_toast("1 comment")
        project.drain()
        assert "a.txt:2\n> two\nJust kidding" in project.prompt()
        tab.call("goBack")
        tab.tab_to(f"button:has-text('{commit_of(project)[:7]}')")
        tab.keys("Enter")
        wait_until(lambda: project.events("card.approved"))


def test_a_tab_follows_a_turn_through_a_restart_of_the_daemon(browser, project, server):
    project.script(work=f"echo 'Live {MARKUP}'; {WAIT_FOR_GO}; {DONE}")
    project.task("A card", "--check", "test -f done-1")
    with browser.window(server, "phone") as open_tab:
        tab = open_tab("cards/1/transcript")
        daemon = project.spawn("start")
        tab.see("[data-live]", f"Live {MARKUP}")
        assert not tab.is_too_wide()
        daemon.kill()
        tab.see("#daemon", "No daemon")
        tab.see_no("[data-live]")
        try:
            tab.press("#daemon button")
            tab.see_toast("The daemon runs")
            (project.control / "go").touch()
            tab.see(".card-head .badge", "Done")
            tab.see("#daemon", "Idle")
        finally:
            project.run("stop")


@pytest.mark.usefixtures("held")
def test_a_restart_of_the_server_is_told_and_loses_nothing_typed(browser, project, server):
    expected_errors = ["WebSocket connection", "net::ERR_", "status of 403"]
    with browser.window(server, expected_errors=expected_errors) as open_tab:
        tab = open_tab("cards/1/diff")
        tab.press(".line > i")
        tab.type("Why?")
        tab.fill("[name=remark]", "Nearly.")
        server.terminate()
        server.wait(DEADLINE_SECONDS)
        tab.see("#offline")
        tab.press("#send")
        tab.see("#review [role=alert]", "cannot be reached")
        tab.address = start_server(project, "--port", httpx.URL(server.address).port).address
        tab.press("#send")
        tab.see("#review [role=alert]", "Open the address")
        tab.go("cards/1/diff")
        assert tab.value("[name=remark]") == "Nearly."
        tab.press("#send")
        tab.see(".card-head .badge", "Backlog")
    [retried] = project.events("card.retried")
    assert retried["note"].endswith("a.txt:1\n> one\nWhy?")
