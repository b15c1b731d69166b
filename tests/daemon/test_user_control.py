import json
from pathlib import Path

from tests.kit.project import Project
from tests.kit.unattended import OWN_FILE, add, finish, start_daemon, subjects


def test_green_work_waits_can_be_tried_and_is_in_the_report(bare):
    project = bare.create(
        {".gitignore": ".env\nbuilt\n"},
        approval=["land"],
        copy=[".env"],
        setup="touch built",
        commit_template="[{id}] {title} ({evidence})",
    )
    project.write({".env": "A=1"})
    project.script(work=OWN_FILE)
    add(project), add(project)
    assert "no work" in project.run("open", 1).stderr
    finish(project, status=1)
    opened = Path(project.ok("open", 1).strip())
    assert all((opened / name).exists() for name in ("1.txt", ".env", "built"))
    (opened / "1.txt").write_text("tried")
    project.ok("approve", 1)
    finish(project, status=1)
    assert subjects(project) == ["[1] Add 1 (proven)"]
    page = project.ok("report")
    for words in ("1 landed, 1 waiting", "factory approve 2", "proven", "factory revert 1"):
        assert words in page
    totals = json.loads(project.ok("report", "--json"))
    assert (totals["cost_usd"], totals["turns_of_unknown_cost"]) == (None, 4)
    landed = Path(json.loads(project.ok("open", 1, "--json"))["path"])
    (opened.parents[1] / "my-notes").mkdir()
    project.ok("clean")
    assert landed.exists()
    project.ok("clean", "--older-than", 0)
    assert ((opened / "1.txt").read_text(), landed.exists()) == ("tried", False)


def test_revert_is_gated_names_builders_and_needs_no_agent(bare):
    needs_one = {"name": "suite", "command": "[ -f 1.txt -o ! -f 2.txt ]"}
    project = bare.create(checks=[needs_one])
    project.script(work=OWN_FILE)
    add(project), add(project, "--after", 1)
    assert project.run("revert", 1).returncode == 1
    finish(project)
    turns = project.turns()
    project.configure(agent="gone")
    refused = project.run("revert", 1)
    assert refused.returncode == 1
    assert "built on card 1: 2" in refused.stderr
    assert "suite" in refused.stderr
    project.ok("revert", 2)
    again = project.run("revert", 1)
    assert (again.returncode, again.stderr) == (0, "")
    assert project.git("ls-files") == "README.md"
    assert "reverted already" in project.run("revert", 1).stderr
    project.ok("revert", 3)
    assert (project.git("ls-files").split(), project.card()["reason"]) == (
        ["1.txt", "README.md"],
        None,
    )
    assert project.turns() == turns
    assert "None" not in project.ok("report")


def test_revert_passes_a_paused_queue(project):
    project.script(work=OWN_FILE)
    add(project), add(project, "--review")
    finish(project, status=1)
    project.ok("pause")
    project.ok("approve", 2)
    start_daemon(project)
    assert project.spawn("revert", 1).wait(60) == 0
    assert subjects(project) == ["Add 1", "Revert card 1: Add 1"]


def test_clean_spares_unlanded_work_and_what_replay_needs(project):
    project.script(work=f"{OWN_FILE}; echo Did $FACTORY_CARD")
    add(project), add(project, "--review"), add(project, "--review")
    finish(project, status=1)
    project.ok("cancel", 3)

    def files(pattern):
        return {path: path.read_bytes() for path in project.home.glob(pattern) if path.is_file()}

    blobs, folders = files("blobs/*/*"), files("board/**/*.md") | files("serfs/**/*")
    project.ok("clean")
    project.ok("clean", "--older-than", 0, "--dry-run")
    assert files("blobs/*/*") == blobs
    project.ok("clean", "--older-than", 0)
    assert files("blobs/*/*").keys() < blobs.keys()
    project.ok("replay")
    assert files("board/**/*.md") | files("serfs/**/*") == folders
    refs = project.git("for-each-ref", "--format=%(refname:short)").split()
    rounds = {ref.rpartition("-")[0] for ref in refs if "/rounds/" in ref}
    assert rounds == {"factory/rounds/2", "factory/rounds/3"}
    assert [ref for ref in refs if "/rounds/" not in ref] == ["factory/2", "factory/3", "main"]
    project.ok("card", 1), project.ok("diff", 1), project.ok("verify", 1)


def test_a_team_shares_its_settings_and_not_its_log(project, zygote):
    project.script(work=OWN_FILE)
    project.git("branch", "older")
    add(project)
    project.write({".bandit/config.local.json": '{"workers": 7}'})
    project.ok("init", "--share")
    project.commit({})
    shared = project.git("ls-files", ".bandit").split()
    assert {".bandit/config.json", ".bandit/harnesses/scripted.json"} <= set(shared)
    assert not [name for name in shared if any(w in name for w in ("local", "events", "board"))]
    assert "workers 7" in finish(project)
    assert project.git("status", "--porcelain") == ""

    project.git("switch", "-q", "older")
    project.ok("init")
    assert project.git("status", "--porcelain") == ""
    project.git("switch", "-q", "main")

    mate = Project(project.folder, zygote, name="clone")
    mate.env = project.env
    mate.git("clone", "-q", str(project.root), ".")
    mate.script(work="touch mate")
    assert mate.task("Mine", "--check", "test -f mate") == 1
    assert "workers 2" in finish(mate)
    assert mate.git("status", "--porcelain") == ""
