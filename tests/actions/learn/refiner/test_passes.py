"""The refiner, through the command and the daemon."""

import json
import shutil
import signal
from threading import Event

from bandit_py.actions.factory import open_factory
from bandit_py.actions.learn import refiner_pass
from bandit_py.actions.learn.evals import refiner_edit, tasks
from bandit_py.actions.learn.evals.refiner_edit import Comparison
from bandit_py.core.errors import RefusedError
from tests.kit.project import wait_until

LESSONS = "serfs/actor/memory/lessons.md"
LESSON = {"path": LESSONS, "add": "Write the word licensed in each new file."}
HIRE = {"path": "serfs/lawyer/prompt.md", "add": "You know licences.", "mission": "Advise."}


def test_a_recurring_failure_becomes_a_lesson_that_can_be_rolled_back(shop, project):
    lessons = project.home / LESSONS
    lessons.write_bytes(b"\xef\xbb\xbf- Mine, with no last newline.\r\n- And more")
    before = shop.files()
    shop.propose(LESSON)
    shop.run(2)
    assert "No failure recurs" in project.ok("refine")
    assert shop.turns() == 0

    assert f"edit 1 to {LESSONS} is on trial" in shop.run(1).stdout
    reds = [event["seq"] for event in project.events("gate.finished")]
    lesson = f"- {LESSON['add']} (events {', '.join(map(str, reds))})"
    assert lessons.read_bytes() == before["actor/memory/lessons.md"] + f"\r\n{lesson}\r\n".encode()
    assert "> 3.txt" in project.prompt("refine", "")

    shop.run(5)
    assert lesson in project.prompt("work", 8)
    assert project.board()["done"] == [4, 5, 6, 7, 8]
    assert (shop.statuses(), shop.turns()) == (["kept"], 1)

    learned = lessons.read_bytes()
    lessons.write_bytes(learned + b"- A later thought.\r\n")
    refused = project.run("refine", "--rollback", 1)
    assert (refused.returncode, "+- A later thought." in refused.stderr) == (1, True)
    assert lessons.read_bytes() == learned + b"- A later thought.\r\n"

    lessons.write_bytes(learned)
    project.ok("clean", "--older-than", 0)
    project.ok("replay")
    project.ok("refine", "--rollback", 1)
    assert shop.files() == before
    assert "Edit 1 is rolled back" in project.run("refine", "--rollback", 1).stderr


def test_a_harmful_edit_is_undone_unaided(shop, project):
    before = shop.files()
    project.script(work='grep -q "Touch nothing" "$PROMPT" || echo licensed >$FACTORY_CARD.txt')
    assert shop.run(1).returncode == 0
    project.script(grade="echo 'Looks fine.'")
    shop.propose(
        {
            "path": "serfs/actor/prompt.md",
            "add": "Touch nothing.",
            "signature": "unreadable:grader:scripted",
        }
    )
    assert shop.run(1).returncode == 0
    project.ok("refine", "--force")
    assert shop.files() != before

    shop.propose()
    assert "rolled back: cards land less often (0 of 3" in shop.run(3).stdout
    assert shop.files() == before
    [ruling] = project.events("refiner.ruled", by="factory")
    assert not ruling["edit"]["changes"][0]["before"]["is_own"]  # Upgrades reach it again.


def test_a_failed_pass_changes_no_exit_status_and_is_not_repeated(shop, project):
    project.configure(checks=[])
    project.script(grade="echo 'Looks fine.'", refine="echo 'Let me think.'")
    before = shop.files()
    done = shop.run(3)
    assert (done.returncode, "nothing was changed" in done.stdout) == (0, True)
    assert done.stdout.index("a drain waits for it") < done.stdout.index("nothing was changed")
    assert (project.drain().returncode, shop.turns()) == (0, 2)

    project.script(refine="exit 3")
    assert (project.run("refine", "--force").returncode, shop.turns()) == (1, 3)
    assert shop.files() == before

    project.script(refine="sleep 60")
    command = project.spawn("refine", "--force")
    wait_until(lambda: shop.turns() == 4)
    assert "at work already" in project.run("refine", "--force").stderr
    command.send_signal(signal.SIGTERM)
    command.wait()
    assert project.events()[-1]["fault"]["kind"] == "stopped"
    assert len(project.events("refiner.passed")) == 2

    project.configure(turn_seconds=0.2)
    assert "time limit of 0.2 seconds" in project.run("refine", "--force").stdout


def test_judges_and_new_serfs_wait_for_a_person(shop, project):
    project.configure(refine="off")
    shop.run(3)
    assert (project.run("refine").returncode, shop.turns()) == (1, 0)
    before = shop.files()
    shop.propose(LESSON, {"path": "serfs/grader/memory/lessons.md", "add": "Be kind."}, HIRE)
    project.configure(refine="propose")
    assert "+- Be kind." in project.ok("refine", "--dry-run")
    assert shop.edits() == []
    project.drain()
    assert (shop.statuses(), shop.files()) == (["waiting"] * 3, before)

    project.ok("refine", "--reject", 1)
    project.ok("refine", "--reject", 2)
    project.configure(refine="auto")
    project.ok("refine", "--force")
    assert shop.statuses()[3:] == ["on trial", "waiting", "waiting"]
    assert "edit 4 to it is on trial" in project.run("refine", "--force").stdout

    project.ok("refine", "--approve", 6)
    assert "lawyer" in project.ok("serf")
    project.configure(roles={"lawyer": {"model": "m"}})
    assert "names the serf lawyer" in project.run("refine", "--rollback", 6).stderr
    project.configure(roles={})
    project.ok("refine", "--rollback", 6)
    project.ok("refine", "--rollback", 4)
    assert ("lawyer" in project.ok("serf"), shop.files()) == (False, before)

    (project.home / "serfs/grader/memory/lessons.md").write_text("Be strict.\n")
    assert "+Be strict." in project.run("refine", "--approve", 5).stderr
    for flags in (
        ["--approve", 9],
        ["--history", "--force"],
        ["--budget", "nan"],
        ["--force", "--budget", 1],
        ["--dry-run", "--budget", 1],
    ):
        assert project.run("refine", *flags).returncode == 2


def test_a_crash_leaves_all_of_a_pass_or_none(shop, project):
    shop.propose(LESSON, {"path": "serfs/critic/serf.md", "mission": "Ask about licences."})
    project.configure(refine="off")
    shop.run(1)
    project.configure(refine="auto")
    before = shop.files()
    project.ok("refine", "--force")
    after, [log] = shop.files(), project.home.glob("events/*.jsonl")
    *earlier, passed, _ = log.read_bytes().splitlines(keepends=True)

    def crash(last_line, written):
        for name in after:
            (project.home / "serfs" / name).unlink(missing_ok=True)
        for name, content in (before | {name: after[name] for name in written}).items():
            (project.home / "serfs" / name).write_bytes(content)
        for copy in (project.root / ".git").glob(f"*/**/{log.name}"):
            copy.unlink()
        log.write_bytes(b"".join(earlier) + last_line)
        project.ok("board")
        return shop.files()

    assert crash(passed, []) == after
    assert crash(passed, ["critic/serf.md"]) == after
    shutil.rmtree(project.home / "serfs")
    project.ok("replay")
    assert shop.files() == after
    assert crash(passed[:200], []) == before


def test_files_that_are_linked_or_edited_meanwhile_are_left_alone(shop, project, tmp_path):
    shop.run(1)
    shop.propose(LESSON)
    memory = (project.home / LESSONS).parent
    memory.rmdir()
    memory.symlink_to(tmp_path / "home")
    assert "behind a link" in project.run("refine", "--force").stdout
    memory.unlink()
    memory.mkdir()
    script = (project.control / "refine.sh").read_text()
    project.script(refine=f"echo Mine. >'{memory}/lessons.md'\n{script}")
    [passed] = json.loads(project.run("refine", "--force", "--json").stdout)
    assert (passed["edits"], "has changed meanwhile" in passed["note"]) == ([], True)
    assert (memory / "lessons.md").read_text() == "Mine.\n"


def test_the_eval_set_has_the_first_word(shop, project, monkeypatch):
    shop.run(1)
    shop.propose(LESSON)
    answers = [Comparison(False, "alike"), Comparison(False, "stopped", False)]
    answers += [None, Comparison(True, "2 of 9, not 8")]
    stop = Event()

    def compare_edit(factory, files, budget_usd, say, heard):
        assert heard is stop
        assert (budget_usd, b"licensed" in files[LESSONS]) == (2, True)
        assert not (project.home / LESSONS).exists()
        if answer := answers.pop():
            return answer
        raise RefusedError("The budget is too small.")

    monkeypatch.setattr(tasks, "has_tasks", lambda project: True)
    monkeypatch.setattr(refiner_edit, "compare_edit", compare_edit)
    monkeypatch.setattr("os.environ", project.env)
    project.configure(refine_eval_usd=2)
    for _ in range(4):
        refiner_pass.refine(open_factory(project.root, print), True, False, None, print, stop)
    assert shop.statuses() == ["rejected", "waiting", "waiting", "on trial"]
