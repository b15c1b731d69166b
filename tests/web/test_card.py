"""A card's overview, checks, transcript and files."""

import html
import json
import re
from pathlib import Path

import httpx
import pytest

from bandit_py.actions.inspect.card_files import image_type
from bandit_py.actions.steer.pause_stop import is_running
from bandit_py.core import events as e
from bandit_py.web.pages.card_transcript import MAX_CHARACTERS, MAX_LINES, last_lines
from tests.kit.boards import DONE, Board, say
from tests.kit.project import DEADLINE_SECONDS, PASS, Project, wait_until
from tests.tui.scene import open_factory
from tests.web.conftest import start_server

MARKUP = "<img src=x onerror=alert(1)>"
PNG = r"printf '\211PNG\r\n\032\n'"
LEAVE_FILES = (
    f'cd "$FACTORY_ARTIFACTS"; {PNG} >shot.png; echo "{MARKUP}" >fake.png; '
    r"echo '<svg/>' >drawing.svg; printf 'a\0b' >data.bin"
)
REPORT = json.dumps({"tests": [{"name": "a/{b}", "status": "failed", "attachments": ["red.png"]}]})
RED_WITH_PICTURE = f"""{PNG} >red.png; echo '{REPORT}' >"$FACTORY_REPORTS/r.json"; false"""
EXAM = "cat <<'END'\nTEST_FILE: exam.sh\nTEST_COMMAND: `sh exam.sh`\n```sh\n{}\n```\nEND"


class Reader:
    """Reads pages, and holds each to the rule that other people's markup stays text."""

    def __init__(self, project):
        self.project = project
        self.address = httpx.URL(start_server(project).address)

    def get(self, path):
        return httpx.get(self.address.join(path), trust_env=False, timeout=DEADLINE_SECONDS)

    def page(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        assert MARKUP not in response.text
        return html.unescape(response.text)

    def follow(self, path, words):
        link = re.search(f'href="([^"]*)"[^>]*>(<img[^>]*>)?{words}', self.page(path))
        return self.get(link[1])


@pytest.fixture(scope="module")
def night(new_bare):
    project = new_bare().create(rounds=1, grade="hands-on")
    project.commit({"red.sh": RED_WITH_PICTURE})
    board = Board(project)
    board.add(
        f"Title {MARKUP}",
        *("--body", f"Body {MARKUP} {'a' * 4000} MIDDLE {'z' * 9000}"),
        *("--accept", f"Criterion {MARKUP}", "--holdout", "echo HIDDEN-$((6 * 7)); test -f done-1"),
        "--examine",
        check=f"echo 'Output {MARKUP}'; seq 5000; test -f done-1",
        examine=EXAM.format("test -f done-1 # EXAM-BODY"),
        work=f"{DONE}; {say(f'[Edit: {MARKUP}]', f'Summary {MARKUP}')}",
        grade=f"{LEAVE_FILES}; {say('CRITERION 1: met', f'NOTE: Look {MARKUP}')}; {PASS}",
    )
    board.add("Asks", work=say(f"QUESTION: Which {MARKUP}?"))
    board.add("Red", check="sh red.sh")
    board.add("Later", "--after", 2)
    board.add("Writes", "--output", "a.md", check=None, work=f"echo 'Text {MARKUP}' >a.md")
    project.drain()
    return Reader(project)


def test_the_overview_tells_what_was_asked_and_done(night):
    page = night.page("cards/1")
    for start in ("Title", "Body", "Criterion", "Summary", "Look"):
        assert f"{start} {MARKUP}" in page
    for words in ("Proven", "✓ Met", "Revert…", night.project.card(1)["commit"]):
        assert words in page
    assert f"Which {MARKUP}?" in night.page("cards/2")
    assert "#2 Asks</a>" in night.page("cards/4")
    assert f"Text {MARKUP}" in night.page("cards/5")


def test_a_red_card_names_its_check_as_code_and_leads_to_what_failed(night):
    for path in ("", "board", "cards/3", "cards/3/checks"):
        assert "<code>sh red.sh</code> is red" in night.page(path), path
    assert night.follow("", "See what failed").url.path.endswith("/cards/3/checks")


def test_what_is_cut_has_a_link_to_the_whole(night):
    assert "MIDDLE" not in night.page("cards/1")
    assert 'href="?full#request">Show all' in night.page("cards/1")
    assert "MIDDLE" in night.page("cards/1?full")
    assert "\n2500\n" not in night.page("cards/1/checks")
    assert "\n2500\n" in night.follow("cards/1/checks", "Show all").text


def test_the_arrows_lead_through_the_night_in_the_order_of_the_inbox(night):
    listed = re.findall(r'<article id="card-(\d+)"', night.page(""))
    visited = listed[:1]
    while link := re.search(r'rel="next" href="\S*/(\d+)"', night.page(f"cards/{visited[-1]}")):
        visited.append(link[1])
    assert visited == listed
    assert len(listed) == 4


def test_a_hidden_check_shows_only_whether_it_passed(night):
    page = night.page("cards/1/checks")
    assert f"Output {MARKUP}" in page
    assert "hidden" in page
    assert "HIDDEN-" not in page
    runs = night.project.events("gate.finished", card=1)[0]["result"]["runs"]
    for run in runs:
        answer = night.get(f"cards/1/files/{run['output']}/output.txt")
        assert "HIDDEN-" not in answer.text
        assert answer.status_code == 200 or run["owner"] == "hidden"
    assert any(run["owner"] == "hidden" for run in runs)


def test_the_examiners_tests_are_for_a_person_and_not_for_an_agent(night, monkeypatch):
    reply = night.project.events("turn.finished", step="examine")[0]["turn"]["reply"]
    monkeypatch.setitem(night.project.env, "FACTORY_ROLE", "actor")
    agent = Reader(night.project)
    for path in ("checks", "transcript", f"files/{reply}/reply.txt"):
        assert "EXAM-BODY" in night.get(f"cards/1/{path}").text
        assert "EXAM-BODY" not in agent.get(f"cards/1/{path}").text


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("shot.png", "image/png"),
        ("fake.png", "text/plain; charset=utf-8"),
        ("drawing.svg", "text/plain; charset=utf-8"),
        ("data.bin", "application/octet-stream"),
    ],
)
def test_only_a_real_raster_image_is_served_as_an_image(night, name, kind):
    answer = night.follow("cards/1", f"Round 1: {name}")
    assert answer.headers["Content-Type"] == kind
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert night.get(answer.url.path.replace("cards/1", "cards/2")).status_code == 404


def test_a_failed_tests_screenshot_is_shown_unless_a_link_took_its_place(night):
    picture = night.follow("cards/3/checks", "a/{b}")
    assert picture.headers["Content-Type"] == "image/png"
    [copy] = Path(night.project.env["HOME"]).rglob(picture.url.path.split("/")[-2])
    copy.unlink()
    copy.symlink_to(night.project.root / "README.md")
    assert night.get(picture.url.raw_path.decode()).status_code == 404


def test_a_revert_and_a_migrated_card_have_every_page(night):
    project = night.project
    project.ok("revert", 1)
    number = project.task("Old")
    store = open_factory(project).store
    files = {"notes.html": store.blobs.put(MARKUP.encode())}
    with store.transaction() as transaction:
        old = e.CardMigrated(
            card=number, origin="a", column="done", files=files, timeline=(MARKUP,)
        )
        transaction.append(old)
    assert "<dt>Reverts</dt>" in night.page(f"cards/{number - 1}")
    assert "done before the migration" in night.page(f"cards/{number}")
    assert night.follow(f"cards/{number}", "notes.html").text == MARKUP
    assert "has not run yet" in night.page(f"cards/{number}/checks")
    assert "No agent has had a turn" in night.page(f"cards/{number}/transcript")
    assert night.get("cards/999").status_code == 404


def test_a_childs_plan_and_running_turn_show_on_the_parents_card(project, zygote, request):
    child = Project(project.folder, zygote, "child").create(approval=["plan"])
    request.addfinalizer(child.close)  # After a failure, its agent would wait for ever.
    project.script(
        plan=f"echo 'Plan {MARKUP}'; seq 3000",
        work=f"""echo 'Live {MARKUP}'; until test -e "$CONTROL/go"; do sleep 0.05; done; {DONE}""",
    )
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Handed down", "--to", "kid", "--check", "echo CHILD-$((1 + 1)); test -f done-1")
    reader = Reader(project)
    assert "No agent has had a turn" in reader.page("cards/1/transcript")
    project.drain()
    wait_until(lambda: not is_running(open_factory(child)), "the child's daemon to end")
    plan = "\n".join([f"Plan {MARKUP}", *map(str, range(1, 3001))])
    assert plan in reader.page("cards/1")
    child.ok("approve", 1)
    daemon = child.spawn("start", "--drain")
    wait_until(lambda: f"Live {MARKUP}" in reader.page("cards/1/transcript"))
    assert "data-live" in reader.page("cards/1/transcript")
    (project.control / "go").touch()
    daemon.wait(DEADLINE_SECONDS)
    assert "data-live" not in reader.page("cards/1/transcript")
    assert reader.follow("cards/1/transcript", "The first").text.startswith(plan)
    assert "CHILD-2" in reader.page("cards/1/checks")
    assert "Proven" in reader.page("cards/1")


def test_a_line_keeps_its_number_as_a_transcript_grows():
    left_out, lines = last_lines("\n".join(map(str, range(MAX_LINES + 3))))
    assert left_out == len("0\n1\n2\n")
    assert list(lines) == [(number, str(number)) for number in range(3, MAX_LINES + 3)]
    left_out, lines = last_lines("a\n" + "b" * (MAX_CHARACTERS + 1))
    assert (left_out, list(lines)) == (3, [(1, "b" * MAX_CHARACTERS)])


def test_an_image_is_known_by_its_first_bytes():
    starts = (b"\xff\xd8\xff\xe0", b"GIF89a", b"RIFF\n\0\0\0WEBP", b"RIFF\0\0\0\0WAVE", b"")
    assert list(map(image_type, starts)) == ["image/jpeg", "image/gif", "image/webp", None, None]
