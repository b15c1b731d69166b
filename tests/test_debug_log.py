"""`-v` and FACTORY_DEBUG give a log that is safe to send."""

import json

KEY = "sk-dummy-0123456789"


def test_it_goes_to_stderr_only_when_asked_for(project):
    project.installed = True
    assert project.run("board").stderr == ""
    done = project.run("-v", "board", "--json")
    assert "Command: board" in done.stderr
    assert json.loads(done.stdout)["done"] == []


def test_a_file_gets_a_whole_run_without_keys_or_hidden_checks(project):
    project.script(work="touch made")
    project.env["SERVICE_API_KEY"] = KEY
    project.task("A card", "--check", f"test -f made # {KEY}", "--holdout", "true # unseen")
    project.installed = True
    project.env["FACTORY_DEBUG"] = "../debug.log"
    assert project.ok("start", "--drain")
    log = (project.folder / "debug.log").read_text()
    assert "Command: start" in log
    assert KEY not in log
    assert "unseen" not in log
