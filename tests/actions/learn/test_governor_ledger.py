"""The pool, measures and levers, as a user meets them."""

import json
import shutil

from tests.kit.project import DEADLINE_SECONDS, wait_until
from tests.kit.unattended import OWN_FILE, SETTLED, add, emit, finish, flag, message, meter, until

SHOP = "".join(f"def price_{n}():\n    return {n}\n\n\n" for n in range(1, 7))
# Each card of the first lever tests one more function. The second lever's cards write notes.
WORK = f"""{OWN_FILE}
if grep -q 'Cover ' "$PROMPT"; then
  echo "import shop; assert shop.price_$FACTORY_CARD() == $FACTORY_CARD" > cases/c$FACTORY_CARD.py
fi"""
SUITE = "import glob, runpy, shop\nfor path in glob.glob('cases/*.py'):\n    runpy.run_path(path)\n"
COVERAGE = "coverage run --include=shop.py suite.py && coverage report --format=total"


def ledger(project):
    view = json.loads(project.ok("confidence", "--json"))
    return {claim["name"]: claim for claim in view["measures"] + view["levers"]} | view


def measure(project, name, command, *flags):
    project.ok("measure", "add", name, command, "--repeat", 1, *flags)


def goal_files(project):
    return {p: p.read_bytes() for p in (project.home / "goal").rglob("*") if p.is_file()}


def test_real_coverage_goes_from_bootstrap_to_governor_and_is_replayed(bare):
    project = bare.create({"shop.py": SHOP, "suite.py": SUITE, "cases/none.py": ""}, workers=1)
    project.script(work=WORK)
    measure(project, "coverage", COVERAGE, "--source", "coverage.py")
    measure(project, "assertions", "cat cases/* | wc -l", "--source", "the files")
    for name in ("tests", "notes"):
        project.ok("lever", "add", name, "--measure", "coverage")
    for number, title, lever in (
        (1, "Cover 1", "tests"),
        (2, "Cover 2", "tests"),
        (3, "Note", "notes"),
    ):
        project.task(title, "--check", f"test -f {number}.txt", "--lever", lever)
    assert ledger(project)["phase"] == "bootstrap"
    project.installed = True
    finish(project)
    assert "Phase: governor" in project.ok("confidence")
    project.installed = False
    claims = ledger(project)
    assert sorted(set(claims["coverage"]["readings"])) == [50, 58, 67]
    statuses = [claims[name]["status"] for name in ("coverage", "tests", "notes")]
    assert statuses == ["corroborated", "corroborated", "tested"]

    add(project, "--lever", "notes"), add(project, "--lever", "tests")
    finish(project, "--max-cards", 1)
    draws = project.events("levers.drawn")[0]["draws"]
    assert project.board()["backlog"] == [4 if draws["tests"] > draws["notes"] else 5]

    files = goal_files(project)
    assert b": coverage 50 " in files[project.home / "goal/levers/tests.md"]
    shutil.rmtree(project.home / "goal/levers")
    (project.home / "goal/ledger.md").write_text("Spoiled.")
    project.installed = True
    project.ok("replay")
    assert goal_files(project) == files


def test_a_floor_and_an_edited_instrument_turn_the_gate_red(bare):
    project = bare.create({"size.sh": "wc -c < bundle\n", "bundle": "12345"}, rounds=3)
    measure(project, "size", "sh size.sh", "--direction", "down", "--floor", 8)
    project.script(
        work=f"""{OWN_FILE}; case $FACTORY_ROUND in
        1) printf 123456789 > bundle;;
        2) echo 'echo 1' > size.sh;;
        3) echo 'wc -c < bundle' > size.sh; printf 12345678 > bundle;; esac"""
    )
    add(project)
    finish(project)
    gates = [event["result"] for event in project.events("gate.finished", step="gate")]
    assert [(gate.get("cause"), gate["faked"]) for gate in gates] == [
        ("the measure 'size' reads 9, past its floor of 8 (it was 5)", False),
        ("a measure's instrument was changed: see size.sh", True),
        (None, False),
    ]


def test_a_bad_or_replaced_instrument_gives_no_reading_and_no_update(project):
    project.script(work=OWN_FILE)
    measure(project, "fails", "echo 5; exit 3")
    measure(project, "hangs", "echo 5; sleep 60", "--timeout", 0.1)
    measure(project, "endless", "echo inf")
    waiting = until(f"test -f {flag(project, 'go')}")
    measure(project, "replaced", f"touch {flag(project, 'reading')}; {waiting}; ls | wc -l")
    project.ok("lever", "add", "tidy", "--measure", "fails")
    add(project, "--lever", "tidy")
    daemon = project.spawn("start", "--drain")
    wait_until((project.control / "reading").exists)
    project.ok("measure", "remove", "replaced")
    measure(project, "replaced", "echo 7")
    (project.control / "go").touch()
    assert daemon.wait(DEADLINE_SECONDS) == 0
    claims = ledger(project)
    assert [(m["readings"], m["problem"]) for m in claims["measures"]] == [
        ([], "it exited 3 (5)"),
        ([], "it was killed after 0.1 s"),
        ([], "it printed no finite number on its last line (inf)"),
        ([], None),
    ]
    assert (claims["tidy"]["pulls"], claims["tidy"]["status"]) == (0, "provisional")
    assert project.run("measure", "read", "endless").returncode == 1
    assert project.ok("measure", "read", "replaced") == "measure replaced: 7\n"


def test_a_drain_takes_the_due_readings_and_ends(project):
    for name in ("users", "errors"):
        measure(project, name, "sleep 1; echo 4", "--every", "1s")
    finish(project)
    assert [m["readings"][0] for m in ledger(project)["measures"]] == [4, 4]


def test_the_masters_proposal_runs_nothing_until_it_is_approved(project):
    proposal = {
        "measures": [{"name": "size", "command": "touch ran; echo 1", "source": "du"}],
        "levers": [{"name": "trim", "measure": "size"}],
        "card": {"title": "Trim it", "lever": "trim"},
    }
    replies = [json.dumps(proposal | {"levers": []}), json.dumps(proposal)]
    asked_again = "grep -q \"no lever 'trim'\" $PROMPT"
    project.script(
        propose=f"if {asked_again}; then echo '{replies[1]}'; else echo '{replies[0]}'; fi"
    )
    (project.home / "plan.md").write_text("Make the bundle small.\n")
    assert "runs: touch ran" in project.ok("lever", "propose")
    assert "Make the bundle small." in project.prompt("propose", "")
    assert ledger(project)["measures"] == project.board()["backlog"] == []
    project.ok("lever", "approve")
    assert project.card()["lever"] == "trim"
    for args, status, words in [
        (("lever", "approve"), 1, "No proposal"),
        (("measure", "remove", "size"), 1, "lever remove trim"),
        (("lever", "remove", "trim"), 1, "Card 1 pulls it"),
        (("lever", "add", "other", "--measure", "sise"), 2, "size"),
        (("task", "A card", "--lever", "trin"), 2, "trim"),
        (("measure", "add", "../up", "true"), 2, "name"),
        (("measure", "add", "slow", "true", "--every", "soon"), 2, "30m"),
    ]:
        done = project.run(*args)
        assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_a_pool_gives_the_retry_to_another_arm_and_says_why(project):
    for pool, words in (([{"agent": "scriptd"}], "scripted"), ([{}], "needs an `agent`")):
        project.configure(pool=pool)
        assert words in finish(project, status=2)
    project.configure(pool=[{"model": "small"}, {"model": "large"}])
    project.script(work=f"echo try > try.txt; [ $FACTORY_ROUND = 1 ] || {OWN_FILE}")
    add(project)
    finish(project)
    first, second = (step["seat"]["model"] for step in project.events("step.started", step="work"))
    assert "drawn as it is new" in project.ok("card", 1)
    shown = project.ok("bandit")
    assert f"{first}: 1 pull, 0 landed" in shown
    assert f"{second}: 1 pull, 1 landed, cost per landed card unknown" in shown
    project.ok("replay")
    assert project.ok("bandit") == shown


def test_report_and_clean_cover_turns_outside_a_card(project):
    meter(project)
    project.configure(roles={"master": {"agent": "metered"}})
    project.script(chat=emit(message("Hello.", cost=0.25), SETTLED))
    project.ok("chat", "master", "Hi")
    assert json.loads(project.ok("report", "--json"))["cost_usd"] == 0.25
    assert json.loads(project.ok("report", "--hours", 0, "--json"))["cost_usd"] is None
    turn = project.events("errand.ended")[0]["turn"]
    blobs = [project.home / "blobs" / turn[key][:2] / turn[key][2:] for key in ("prompt", "reply")]
    for days, kept in ((7, [True, True]), (0, [False, True])):
        project.ok("clean", "--older-than", days)
        assert [blob.exists() for blob in blobs] == kept
