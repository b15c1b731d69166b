"""A card's diff on the page, and comments on its lines."""

import html
import json
import re
import subprocess

import pytest

from bandit_py.core.describe.patch import read_patch
from bandit_py.web.code_lines import Highlighter
from tests.kit.project import wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def paths(page):
    return [text_of(each) for each in re.findall('<code class="path">(.*?)</code>', page)]


def version(page):
    return re.search('id="diff" data-version="(.*?)"', page)[1]


def link(page, words):
    return html.unescape(re.search(f'href="[^"]*?(cards/[^"]*)">{words}<', page)[1])


def drawn(path, *lines):
    body = "".join(f"+{line}\n" for line in lines)
    [file] = read_patch(f"diff --git a/{path} b/{path}\n@@ -8,0 +9,{len(lines)} @@\n{body}")
    return Highlighter(None).lines(path, file.hunks[0], 100)


def test_every_kind_of_change_is_read_from_git(tmp_path):
    def git(*args):
        return subprocess.check_output(["git", "-C", tmp_path, *args])

    def tree():
        git("add", "--all")
        return git("write-tree").strip()

    git("init", "--quiet")
    for name in ("moved", "run", "gone", "link"):
        (tmp_path / name).write_text(f"{name}\n")
    before = tree()
    odd = ["a b/c", 'q"\\\t\né', "日本 語"]
    (tmp_path / "a b").mkdir()
    for name in odd:
        (tmp_path / name).write_bytes(b"++ b/x\r\ndiff --git a/x b/x\rone\x0cline")
    (tmp_path / "moved").rename(tmp_path / 'to "here"')
    (tmp_path / "run").chmod(0o755)
    (tmp_path / "gone").unlink()
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("run")
    (tmp_path / "picture").write_bytes(b"\0\1")
    (tmp_path / "empty").touch()
    files = read_patch(git("diff-tree", "-pM", before, tree()).decode())
    assert {(f.path, f.status): (f.added, f.removed, *f.notes) for f in files} == {
        **{(name, "new"): (2, 0) for name in odd},
        ('to "here"', "renamed"): (0, 0, "Its content is unchanged."),
        ("run", ""): (
            0,
            0,
            "It was a plain file, and is now executable.",
            "Its content is unchanged.",
        ),
        ("gone", "deleted"): (0, 1),
        ("link", "deleted"): (0, 1),
        ("link", "new"): (1, 0, "It is a symbolic link."),
        ("picture", "new"): (0, 0, "Git takes it for a binary file, so its content is not shown."),
        ("empty", "new"): (0, 0, "The file is empty."),
    }
    assert len({file.key for file in files}) == len(files)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (f"x = '{MARKUP}' & 1", f"x = '{MARKUP}' & 1"),
        ("\ufeffa\u202eb\u200bc\u3164", "‹U+FEFF›a‹U+202E›b‹U+200B›c‹U+3164›"),
        ("# a\rb\x1b[0m\xa0", "# a‹U+000D›b‹U+001B›[0m‹U+00A0›"),
        ("caf\udce9\té 日本", "caf‹0xE9›\té 日本"),
    ],
)
def test_a_line_shows_every_character(code, shown):
    plain, windows = drawn("a.py", code, code + "\r")
    assert text_of(plain.html) == text_of(windows.html) == shown
    assert (plain.has_return, windows.has_return) == (False, True)


def test_code_after_the_end_of_a_docstring_is_not_coloured_as_a_string():
    assert '<span class="k">return</span>' in drawn("a.py", "words", '"""', "return 1")[2].html
    assert drawn("a.py", '"""', "return 1", '"""')[1].html == '<span class="s">return 1</span>'


def test_a_diff_is_read_commented_on_and_sent_back_as_one_retry(project, client):
    project.commit({"app.txt": "".join(f"line {n}\n" for n in range(1, 31))})
    project.script(
        work=f"""sed -i 's/line 20/{MARKUP}/' app.txt; mkdir -p tests; echo 1 >tests/test_a.txt
        seq 20001 >big.txt; printf '%01500dEND\\n' 0 >long.txt; echo 1 >'{MARKUP}'
        echo 'I wrote {MARKUP}.'"""
    )
    project.task("A card", "--check", "test -f long.txt", "--review")
    assert "No change to show" in client.get("cards/1/diff").text
    project.drain()
    page = client.get("cards/1/diff").text
    assert paths(page) == ["tests/test_a.txt", MARKUP, "app.txt", "big.txt", "long.txt"]
    assert "<img" not in page
    assert f"I wrote {MARKUP}." in text_of(page)

    assert "16 unchanged lines" in page
    assert ">line 1<" in client.get(link(page, "Show the whole file")).text
    assert "503 more characters" in page
    assert "0END" in client.get(link(page, "Show them")).text
    assert "no room for 20,001 lines" in page
    assert "no room for 1 line " in client.get(link(page, "Show the file alone")).text
    assert client.get(link(page, "Raw patch")).text == project.ok("diff", 1)
    assert client.get("cards/1/diff?file=gone").status_code == 404
    update = client.get("cards/1/diff", headers={"X-Update": "1"}).text
    assert (version(update), paths(update)) == (version(page), [])

    for bad in ("[]", "{", '[{"path": 1}]'):
        assert client.post("cards/1/comments", data={"comments": bad}).status_code == 400
    comments = [
        {"path": "long.txt", "line": 1, "code": "0", "text": "Why?", "is_outdated": True},
        {"path": "app.txt", "line": 20, "code": "line 20", "text": "Keep\nit.", "is_removed": True},
    ]
    form = {"comments": json.dumps(comments), "remark": "Nearly."}
    assert "2 comments" in client.post("cards/1/comments", data=form).json()["message"]
    [retried] = project.events("card.retried")
    assert retried["note"] == (
        "Nearly.\n\nComments on lines of your change. Deal with each one.\n\n"
        "app.txt:20 (a line that you removed, by its old number)\n> line 20\nKeep\nit.\n\n"
        "long.txt:1 (in an earlier version of the change)\n> 0\nWhy?"
    )


def test_a_running_turn_is_shown_and_comments_reach_it_and_a_landed_card(project, client):
    project.git("config", "diff.noprefix", "true")
    project.script(
        work="""if grep -q 'Once more' "$PROMPT"; then echo 3 >third
        elif grep -q 'Go on' "$PROMPT"; then echo 2 >second
        else echo 1 >first; touch "$CONTROL/began"; sleep 600; fi"""
    )
    project.task("A card", "--check", "test -f second")
    daemon = project.spawn("start", "--drain")
    wait_until((project.control / "began").exists)
    page = client.get("cards/1/diff").text
    assert paths(page) == ["first"]
    assert "A turn is running" in page
    assert "Sending stops the step" in page
    client.post("cards/1/comments", data={"remark": "Go on"})
    wait_until(lambda: daemon.poll() is not None)
    page = client.get("cards/1/diff").text
    assert paths(page) == ["first", "second"]
    assert version(page).startswith(project.git("rev-parse", "main"))
    assert "Sending reopens the card" in page
    comment = {"path": "first", "line": 1, "code": "1", "text": "Once more"}
    client.post("cards/1/comments", data={"comments": json.dumps([comment])})
    assert "The card was reopened" in client.get("cards/1/diff").text
    project.drain()
    assert "first:1" in project.prompt()
    assert paths(client.get("cards/1/diff").text) == ["third"]


def test_the_summary_is_that_of_the_whole_change_as_in_the_inbox(project, client):
    project.script(work="if [ -f a ]; then touch b; else touch a; echo 'I made both files.'; fi")
    project.task("A card", "--check", "test -f b")
    project.drain()
    assert project.card()["rounds"] == 2
    for path in ("", "cards/1/diff"):
        assert "I made both files." in client.get(path).text
