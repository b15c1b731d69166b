import json
import resource
import subprocess

import pytest

from tests.kit.project import FACTORY

TITLES = [
    "ログインを直す / إصلاح",
    "../../x \"a\" 'b' $(touch pwned) `touch pwned` {{ 7*7 }} {prompt}",
    "[bold]<b>#1</b>[/] \x1b[2J\x1b]0;title\x07 \u202e #",
]


def assert_refused(project, args, *words):
    before = project.events()
    done = project.run(*args)
    assert (done.returncode, done.stdout) == (2, ""), args
    assert all(word in done.stderr for word in words), done.stderr
    assert project.events() == before


def test_no_repository_no_factory_no_commit_no_agent(bare):
    for command in ("init", "board", "."):
        assert_refused(bare, [command], "not in a git repository", "git init")
    assert not list(bare.root.iterdir())
    bare.git("init")
    assert_refused(bare, ["task", "A"], "factory init")
    bare.ok("init")
    assert_refused(bare, ["task", "A"], "no commit", "git commit")
    assert_refused(bare, ["start", "--agent", "cluade"], "cluade", "claude")


def test_a_start_with_no_agent_installed(project):
    (project.home / "config.json").write_text("{}")
    (project.home / "harnesses/scripted.json").unlink()
    project.board()
    (project.folder / "git").symlink_to(project.git("--exec-path") + "/git")
    project.env["PATH"] = str(project.folder)
    assert_refused(project, ["start"], "No coding agent", "Install")


def test_bad_arguments_are_refused_and_change_nothing(project):
    project.board()
    for command in ("card", "diff", "approve", "retry", "cancel", "wait"):
        assert_refused(project, [command, 7], "no card 7", "factory board")
    assert_refused(project, ["events", "--card", 0], "no card 0")
    assert_refused(project, ["task", " \n"], "title", "empty")
    assert_refused(project, ["task", "x" * 1001], "title", "--body")
    assert_refused(project, ["task", "A", "--check", ""], "empty")
    assert_refused(project, ["task", "A", "--repeat", 0], "repeat")
    assert_refused(project, ["task", "A", "--onto", "gone"], "no branch 'gone'")
    assert_refused(project, ["task", "A", "--with", "gone"], "does not exist")
    assert_refused(project, ["start", "--workers", 0], "workers")
    assert_refused(project, ["harnesses", "test", "scripted", "--model", ""], "model: is empty")
    assert not list(project.home.glob("board/*/*"))


def test_a_broken_config_or_profile_is_named(project):
    project.board()
    config = project.home / "config.json"
    profile = project.home / "harnesses/broken.json"
    for text, words in {"{": "valid JSON", "[]": "object", '{"wrokers": 1}': "workers"}.items():
        config.write_text(text)
        assert_refused(project, ["task", "A"], "config.json", words)
    config.unlink()
    for text, words in {"{": "valid JSON", '{"name": "broken"}': "required"}.items():
        profile.write_text(text)
        assert_refused(project, ["start", "--drain"], "broken.json", words)


def test_titles_stay_text(project):
    project.script(work="touch $FACTORY_CARD")
    for number, title in enumerate(TITLES, 1):
        project.task(title, "--check", f"test -f {number}")
    output = project.ok("start", "--drain") + project.ok("events") + project.ok()
    assert "\\x1b[2J" in output
    assert not set(output + project.ok("card", 3)) & set("\x1b\x07\u202e")
    for number, title in enumerate(TITLES, 1):
        assert project.card(number)["title"] == title
        assert title in project.prompt(card=number)
    assert len(list(project.home.glob("board/done/*/card.md"))) == len(TITLES)
    assert not project.events("card.edited")
    assert not list(project.folder.rglob("pwned"))


def test_a_title_names_its_folder_in_a_locale_that_cannot_spell_it(project):
    project.installed = True
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.card(project.task("日本"))["title"] == "日本"
    assert (project.home / "board/backlog/1-日本/card.md").is_file()


def test_a_prompt_of_500_kb_reaches_the_agent_whole(project):
    body = "\n".join(f"Línea {number}" for number in range(40_000))
    project.configure(rounds=1)
    project.ok("task", "Long", "--body", "-", stdin=body)
    project.drain()
    assert body in project.prompt()


@pytest.mark.parametrize(("body", "cards"), [("x" * 100_000, [1]), ("x", [1, 2])], ids=len)
def test_on_a_full_disk_the_exit_status_tells_whether_the_card_was_made(project, body, cards):
    project.task()
    limit = (project.home / "events/000001.jsonl").stat().st_size + 1000
    done = subprocess.run(
        [FACTORY, "task", "More", "--body", body],
        cwd=project.root,
        env=project.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == (0 if 2 in cards else 2), done.stderr
    assert (b"disk is full" in done.stderr) == (2 not in cards)
    after = project.run("board", "--json")
    assert ([card["id"] for card in json.loads(after.stdout)["backlog"]], after.stderr) == (
        cards,
        "",
    )
