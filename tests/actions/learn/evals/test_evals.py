import json
import shutil
import signal
from threading import Event
from types import SimpleNamespace

import pytest

from bandit_py.actions.factory import open_factory
from bandit_py.actions.learn.evals.refiner_edit import compare_edit
from bandit_py.actions.learn.evals.tasks import has_tasks
from bandit_py.actions.learn.evals.variants import CARRIED
from bandit_py.core.config.settings import Settings
from tests.kit.project import wait_until
from tests.system.bubblewrap import need_sandbox

SPACE = "\n" * 9
STUBS = f"def double(n):\n    return 0\n{SPACE}def half(n):\n    return 0\n"
FIXED = STUBS.replace("0", "n + n", 1).replace("0", "n / 2")
TESTS = """\
from calc import *
def test_both():
    assert (double(4), half(4)) == (8, 2)
def test_unrelated():
    assert False
"""
RESULT = {"type": "result", "subtype": "success", "result": "Done.", "total_cost_usd": 0.4}


def write_task(project, name, files=None, **task):
    task = {"title": name, "holdouts": ["test -f made"]} | task
    files = {"task.json": "\ufeff" + json.dumps(task) + "\r\n", **(files or {})}
    project.write({f".bandit/evals/tasks/{name}/{path}": text for path, text in files.items()})


def add_agent(project, name, script, **keys):
    project.add_profile(name, command="sh", args=["-c", script], **keys)


def evaluate(project, *args, status=0):
    done = project.run("eval", *args, "--json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def kept(project):
    return {path: path.read_bytes() for path in project.home.glob("evals/**/*") if path.is_file()}


def totals(report, figure):
    return [variant["figures"][figure]["total"] for variant in report["variants"]]


@pytest.fixture(scope="module")
def history(new_bare):
    """A project whose last commit became a task, and what the actors' run on it showed."""
    checks = [{"name": "test", "command": ".venv/bin/python -m pytest -k 'not unrelated'"}]
    project = new_bare().create({"calc.py": STUBS}, checks=checks, setup="false", rounds=1)
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project.commit({"test_idle.py": "def test_idle(): pass\n", "other.py": "\n"})
    seen = SimpleNamespace(project=project)
    seen.refusal = project.run("eval", "--from-history", 1, "--budget", 1)

    seen.fix = project.commit({"calc.py": FIXED, "test_calc.py": TESTS}, "Do the sums")
    (project.control / "calc.py").write_text(FIXED)
    project.script(work='cp "$CONTROL/calc.py" .')
    objects = "git cat-file --batch-all-objects --batch; git reflog; git remote -v; cat .git/config"
    add_agent(project, "searcher", f"({objects}) >{project.control}/found")
    seen.git_before = project.git("for-each-ref"), project.git("status", "--short")
    flags = ("--agent", "scripted", "--agent", "searcher", "--budget", 1)
    seen.report = evaluate(project, "--from-history", 1, *flags)
    seen.found = (project.control / "found").read_text(errors="replace")
    seen.prompt = project.prompt()
    seen.git_after = project.git("for-each-ref"), project.git("status", "--short")
    seen.cards = project.events("card.created")
    seen.printed_report = project.ok("eval", "report")
    return seen


def test_a_commit_whose_tests_were_green_before_is_no_task(history):
    assert history.refusal.returncode == 2
    assert "1 commit: the tests are green on the parent already" in history.refusal.stderr


def test_a_commit_becomes_a_task_for_the_actor(history):
    report = history.report
    assert (report["tasks"], report["solved"], totals(report, "solved")) == (1, 1, [1, 0])
    assert "Do the sums" in history.prompt
    assert "-100%, within the noise" in history.printed_report


def test_the_actor_finds_neither_the_fix_nor_its_tests(history):
    secrets = (history.fix, "n + n", "test_both", str(history.project.root))
    assert "return 0" in history.found
    assert not any(secret in history.found for secret in secrets)
    assert "test_calc" not in history.prompt


def test_a_run_leaves_the_repository_and_the_board_alone(history):
    assert history.git_after == history.git_before
    assert not history.cards


def test_a_commit_becomes_a_task_for_the_grader(history):
    graded = evaluate(history.project, "--grader", "--budget", 1)
    assert (totals(graded, "passes_wrong"), totals(graded, "fails_right")) == ([1], [0])
    assert [trial["verdict"] for trial in graded["trials"]] == ["pass", "pass"]


@pytest.mark.parametrize("origin", ['{"editable": true}', "{}"])
def test_setup_runs_once_unless_its_venv_would_hold_the_answers(bare, origin):
    setup = f"""echo >>{bare.control}/setups; site=.venv/lib/python/site-packages/calc
        mkdir -p $site .venv/bin; ln -sf /bin/sh .venv/bin/own-sh
        echo '{{"dir_info": {origin}}}' >$site/direct_url.json"""
    checks = [{"name": "test", "command": ".venv/bin/own-sh tests/all.sh"}]
    files = {"calc": "0\n", "tests/all.sh": "true\n"}
    project = bare.create(files, checks=checks, setup=setup, keep=["/.venv/"], consult="never")
    project.commit({"calc": "ANSWER\n", "tests/all.sh": "grep ANSWER calc\n"})
    search = project.run("eval", "--from-history", 1, "--dry-run")
    assert (search.returncode, "share it" in search.stderr) == (0, origin != "{}")
    if origin != "{}":
        project.script(work="grep -r ANSWER .venv/bin/../.. || echo ANSWER >calc")
        assert evaluate(project, "--budget", 1)["solved"] == 1
        assert (project.control / "setups").read_text() == "\n" * 2  # One for each command.
    assert not list(project.folder.glob("home/.cache/factory-evals/*"))


def test_the_budget_holds_across_trials_and_a_resume_and_the_run_seeds_once(project):
    add_agent(project, "paid", f"touch made; echo '{json.dumps(RESULT)}'", stream="claude")
    project.configure(pool=[{"agent": "paid"}], approval=["land"], land="branch")
    write_task(project, "make")
    flags = ("--pool", "--runs", 2)
    assert "needs a budget" in project.run("eval", *flags).stderr
    stopped = evaluate(project, *flags, "--budget", 0.41, status=1)
    assert (stopped["finished"], totals(stopped, "solved")) == (False, [1])
    assert "Expected cost: about $0.40" in project.run("eval", *flags, "--dry-run").stderr
    assert evaluate(project, "resume", status=1)["spent_usd"] == stopped["spent_usd"] == 0.8

    write_task(project, "make", {"hidden/.rc": "x"})
    write_task(project, "unwanted")
    assert "Flags go after" in project.run("eval", "--dry-run", "resume").stderr
    project.ok("eval", "--dry-run")
    shutil.rmtree(project.home / "evals/tasks/unwanted")
    project.ok("eval", "--dry-run")
    before = kept(project)
    project.git("clean", "-fdx")
    assert "1 of 2 trials, $0.80" in project.ok("eval", "list")
    assert kept(project) == before

    report = evaluate(project, *flags, "--budget", 2)
    assert (report["run"], report["spent_usd"], totals(report, "solved")) == (1, 0.8, [2])
    project.ok("eval", "seed")
    assert "already" in project.run("eval", "seed").stderr
    assert [e["tries"] for e in project.events("governor.seeded")] == [
        [["paid", "passed", 0.4]] * 2
    ]


def test_a_killed_run_goes_on_and_is_judged_by_behaviour(project):
    work = {"event": "step.started", "where": {"step": "work"}}
    patient = work | {"at_most": 0, "before": {"event": "card.approved"}}
    summoned = {"event": "turn.finished", "where": {"turn.role": "researcher"}}
    write_task(project, "ask", approval=["plan"], expect=[patient, summoned])
    project.script(work='touch "$CONTROL/working"; sleep 600')
    process = project.spawn("eval", "--budget", 1)
    wait_until((project.control / "working").exists)
    process.send_signal(signal.SIGKILL)
    process.wait()
    project.script(work="touch made")

    (trial,) = evaluate(project, "resume")["trials"]
    assert trial["reason"].startswith('turn.finished turn.role="researcher" came 0 times')
    assert ";" not in trial["reason"]
    assert project.turns().count("1 plan actor 1") == 1


def test_the_sandbox_hides_the_checkout_and_the_tasks(project):
    need_sandbox()
    project.commit({"answer": "SECRET", "tools/agent": "#!/bin/sh\ntouch made\n"})
    write_task(project, "peek", {"hidden/key": "SECRET"}, base="HEAD^")
    look = f"grep -rs SECRET {project.root}; git --git-dir {project.root}/.git show HEAD:answer"
    project.write({"tools/agent": f"#!/bin/sh\n({look}) | grep -v '(' >made\necho looked >>made\n"})
    (project.root / "tools/agent").chmod(0o755)
    project.add_profile("peeker", command="tools/agent")
    project.configure(sandbox="on")
    assert evaluate(project, "--agent", "peeker", "--budget", 1)["solved"] == 1
    assert (project.home / "evals/runs/1/1/work.patch").read_text().endswith("@@\n+looked\n")
    assert not list(project.folder.glob("home/.cache/factory/*/*/*"))


def test_an_edit_is_tried_beside_the_files_as_they_are(project, monkeypatch):
    write_task(project, "make")
    project.configure(rounds=1)
    project.script(work='grep -q Dawdle "$PROMPT" || touch made')
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    factory = open_factory(project.root, print)
    assert has_tasks(factory.project)
    edit, stop = {"serfs/actor/prompt.md": b"Dawdle."}, Event()
    stop.set()
    assert not compare_edit(factory, edit, 1, print, stop).is_finished
    comparison = compare_edit(factory, edit, 1, print, Event())
    assert "0 of 1 solved with the edit, and 1 of 1 without" in comparison.summary
    assert (comparison.is_worse, comparison.is_finished) == (False, True)
    assert "Dawdle" not in (project.home / "serfs/actor/prompt.md").read_text()


def test_bad_input_names_its_cause_before_anything_runs(project):
    def refusal(*args):
        done = project.run("eval", "--budget", 1, *args)
        assert done.returncode == 2
        return done.stderr

    assert "There are no tasks" in refusal()
    assert "no other commit" in refusal("--from-history", 3)
    write_task(project, "make", {"wrong/a.patch": "No patch."})
    assert "Did you mean 'make'" in refusal("--task", "mak")
    assert "no agent 'nobody'" in refusal("--agent", "nobody")
    assert "holds no prompt" in refusal("--prompts", "nowhere")
    assert "is no amount" in refusal("--budget", "nan")
    assert "does not apply" in refusal("--grader")
    write_task(project, "make", base="gone")
    assert "git does not have" in refusal()
    assert not project.turns()


def test_each_setting_is_carried_into_a_trial_or_left_out_on_purpose():
    outward = {"land", "remote", "upstream", "pull_poll_seconds", "temporal", "visible", "hooks"}
    outward |= {"event_hook_seconds", "commit_hooks", "hook_seconds", "commit_template"}
    of_a_board = {"pool", "lean", "workers", "gate_workers", "pause_after_escalations", "approval"}
    of_a_board |= {"context_files", "card_size", "refine", "refine_eval_usd", "schema_file"}
    of_a_board |= {"work_ahead", "sources"}
    budgets = {"budget_usd", "budget_tokens", "daily_budget_usd", "daily_budget_tokens"}
    assert Settings.model_fields.keys() - CARRIED == outward | of_a_board | budgets
