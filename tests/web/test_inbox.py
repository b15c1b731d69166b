"""The inbox, the board and `report --html`, after one small night with markup in every text."""

import base64
import hashlib
import json
import re
from contextlib import closing
from html import escape, unescape

import httpx
import pytest

from bandit_py.actions.factory import factory_at
from bandit_py.actions.inspect.card_search import MAX_SEARCHED
from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.store.paths import ProjectPaths
from tests.kit.boards import DONE, Board, say
from tests.kit.project import DEADLINE_SECONDS, wait_until
from tests.web.conftest import start_server

MARKUP = "<script>alert(1)</script>"


def cards_in(html, section):
    part = re.search(rf'<section id="{section}".*?</section>', html, re.DOTALL)[0]
    return [int(number) for number in re.findall(r'id="card-(\d+)"', part)]


def add_cards(project, column, titles):
    """Appends cards that came from an earlier tool, since those need no daemon."""
    factory = factory_at(ProjectPaths(project.root, project.root / ".git"), print)
    with closing(factory.store), factory.store.transaction() as transaction:
        events = []
        for card, title in enumerate(titles, transaction.state.card_count + 1):
            events += [
                e.CardCreated(card=card, spec=Spec(title=title, onto="main"), branch=f"b{card}"),
                e.CardMigrated(card=card, origin="a", column=column, files={}, timeline=()),
            ]
        transaction.append(*events)


@pytest.fixture(scope="module")
def night(new_bare):
    project = new_bare().create()
    board = Board(project)
    said = say(f"Summed up {MARKUP}", f"FOLLOW_UP: Tidy {MARKUP}")
    board.add(f"Safe {MARKUP}", work=f"{DONE}; echo a >'<b>.txt'; {said}")
    board.add("Changes CI", work=f"{DONE}; mkdir -p .github/workflows; >.github/workflows/a.yml")
    board.add("Asks", work=say(f"QUESTION: Which {MARKUP}?", "1. This", "2. The other"))
    project.drain()
    project.task("Later")
    address = start_server(project).address
    project.get = lambda path: httpx.get(address + path, trust_env=False, timeout=DEADLINE_SECONDS)
    return project


def test_the_inbox_has_the_order_and_the_figures_of_the_report(night):
    html = night.get("").text
    report = json.loads(night.ok("report", "--json"))
    assert cards_in(html, "landed") == report["riskiest_first"] == [2, 1]
    assert [card["id"] for card in report["landed"]] == [1, 2]
    assert cards_in(html, "needs-you") == [3]
    assert cards_in(html, "unfinished") == [4]
    assert re.findall(r">(\d+)</b> <span>", html) == ["1", "2", "1"]
    assert re.search(r"Spent: .*", night.ok("report"))[0] in html


def test_the_inbox_has_the_whole_question_and_the_forms_in_place(night):
    html = night.get("").text
    assert "1. This\n2. The other" in html
    posts = set(re.findall(r'action="/[^/]+/(cards/[^"]+)"', html))
    assert posts >= {"cards/3/answer", "cards/2/revert", "cards/1/follow-ups/1"}


def test_markup_stays_text(night, tmp_path):
    night.ok("report", "--html", tmp_path / "night.html")
    for html in (night.get("").text, (tmp_path / "night.html").read_text()):
        for start in ("Safe ", "Summed up ", "Tidy ", "Which "):
            assert start + escape(MARKUP) in html
        assert "&lt;b&gt;.txt" in html
        assert MARKUP not in html
    board = night.get(f'board?q=">{MARKUP}').text + night.get("board").text
    assert f"Safe {escape(MARKUP)}" in board
    assert MARKUP not in board


def test_a_shorter_period_drops_what_landed_and_keeps_what_waits(night):
    html = night.get("?hours=0").text
    assert 'id="landed"' not in html
    assert cards_in(html, "needs-you") == [3]


def test_a_date_of_another_year_has_its_year(night):
    assert re.search(r"Since \w+ \d+ \w+ \d{4} ", night.get("?hours=10000").text)


def test_the_address_works_without_its_last_slash(night):
    address = str(night.get("").url).rstrip("/")
    assert cards_in(httpx.get(address, trust_env=False).text, "landed") == [2, 1]


@pytest.mark.parametrize("path", ["?hours=soon", "?hours=nan", "?hours=-1", "board?before=x"])
def test_a_bad_address_is_explained(night, path):
    response = night.get(path)
    assert response.is_client_error
    assert f"not '{path.partition('=')[2]}'" in unescape(response.text)


def test_the_file_needs_nothing_else_and_has_commands_for_buttons(night, tmp_path):
    night.ok("report", "--html", tmp_path / "night.html")
    html = (tmp_path / "night.html").read_text()
    styles = re.search(r"<style>(.*)</style>", html, re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    assert f"default-src 'none'; style-src 'sha256-{digest}'" in html
    assert not re.search(r"<(script|link|img|form|button)|url\(|@import", html)
    anchors = {f"#{name}" for name in re.findall(r' id="([^"]+)"', html)}
    assert set(re.findall(r'href="([^"]*)"', html)) <= anchors
    assert cards_in(html, "landed") == [2, 1]
    for command in ("answer 3", "revert 2", "task --follow-up 1.1", "start"):
        assert f"<code>factory {command}" in html


def test_a_file_that_cannot_be_written_is_named(night, tmp_path):
    done = night.run("report", "--html", tmp_path / "missing/night.html")
    assert done.returncode
    assert "Cannot write" in done.stderr


def test_the_board_has_each_card_in_its_column_and_dates_on_done_ones(night):
    html = night.get("board").text
    assert cards_in(html, "backlog") == [4]
    assert cards_in(html, "review") == [3]
    assert sorted(cards_in(html, "done")) == [1, 2]
    assert html.count("<time>") == 2
    found = night.get("board?q=ci+CHANGES").text
    assert (cards_in(found, "done"), cards_in(found, "review")) == ([2], [])


def test_a_new_project_then_a_running_card(project, client):
    assert "No cards yet" in client.get("").text
    project.script(work="echo 'Reading <b>cart.py'; until [ -f $CONTROL/go ]; do sleep 0.1; done")
    project.task()
    project.spawn("start")
    wait_until(lambda: "Reading &lt;b&gt;cart.py" in client.get("board").text)
    tile = re.search(r'<article id="card-1".*?</article>', client.get("board").text, re.DOTALL)[0]
    assert re.search(r">work<.*round 1.*\d s<.*actor · scripted", tile, re.DOTALL)
    assert "All quiet" in client.get("").text


def test_every_card_of_a_long_board_can_be_reached(project, client):
    add_cards(project, "done", ["The needle", *["Hay"] * MAX_SEARCHED])
    add_cards(project, "backlog", ["Waits"] * 101)

    def follow(html, label):
        link = re.search(rf'href="/[^/]+/([^"#]*)[^"]*">{label}', html)
        return client.get(unescape(link[1])).text

    wait_until(lambda: "Show all 101 cards" in client.get("board").text)
    first = client.get("board").text
    assert len(cards_in(follow(first, "Show all"), "backlog")) == 101
    both = cards_in(first, "done") + cards_in(follow(first, "Older cards"), "done")
    assert both == list(range(MAX_SEARCHED + 1, MAX_SEARCHED - 59, -1))
    search = client.get("board?q=needle").text
    assert cards_in(search, "done") == []
    assert cards_in(follow(search, "Search older cards"), "done") == [1]
    update = client.get("board?q=needle&before=2", headers={"X-Update": "1"}).text
    assert cards_in(update, "done") == []
    assert re.search(r'<section id="done"[^>]* data-version=', update)
    inbox = client.get("").text
    assert "Show the whole period" in inbox
    assert len(cards_in(inbox, "unfinished")) == 50
    assert len(cards_in(follow(inbox, "Show all"), "unfinished")) == 101
