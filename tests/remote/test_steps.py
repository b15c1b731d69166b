"""What a step keeps on a real worker: hidden checks, budgets, skills, and a clean stop."""

from tests.kit.project import wait_until
from tests.kit.unattended import emit, finish, message
from tests.remote.scripts import HELD, WORK, add_card, is_held, says

EXAM = """cat <<'END'
TEST_FILE: exam.sh
TEST_COMMAND: sh exam.sh
```
echo EXAM-$((6 * 7)) # EXAM-SOURCE
test -f card-1.txt
```
END"""


def test_hidden_checks_reach_neither_the_git_remote_nor_an_actors_machine(project, cluster):
    project.configure(temporal=cluster.settings(hidden_checks="workers"), approval=["land"])
    hidden = project.folder / "SECRET-NAME.sh"
    hidden.write_text("echo HOLDOUT-$((6 * 7)) # HOLDOUT-SOURCE\ntest -f second.txt\n")
    work = f'{WORK}; echo "SAID-IN-$FACTORY_ROUND"; [ $FACTORY_ROUND = 1 ] || touch second.txt'
    actor = cluster.machine(work=work, triage="echo SOME-ADVICE").start()
    keeper = cluster.machine(examine=EXAM).start("--gates-only", "--agent", "scripted")
    add_card(project, 1, "--holdout", f"sh {hidden.name}", "--holdout-file", hidden, "--examine")
    finish(project, status=1)

    assert (project.card()["rounds"], project.card()["evidence"]) == (2, "proven")
    assert keeper.turns() == ["1 examine examiner 1"]
    assert "SOME-ADVICE" in actor.prompt()
    assert "no longer stored" not in actor.prompt()
    everything = ("cat-file", "--batch-all-objects", "--batch")
    exposed = cluster.git(*everything) + files_of(actor.folder)
    exposed += cluster.git("-C", actor.root, *everything)
    assert b"SAID-IN-2" in exposed
    for secret in (b"HOLDOUT-SOURCE", b"HOLDOUT-42", b"EXAM-SOURCE", b"EXAM-42"):
        assert secret in files_of(project.home / "blobs")
        assert secret not in exposed
    assert b"SECRET-NAME" not in exposed
    assert b"exam.sh" not in exposed

    project.ok("approve", 1)
    finish(project)
    assert "exam.sh" in project.git("ls-files")
    assert b"EXAM-SOURCE" not in cluster.git(*everything)


def files_of(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_budget_stops_a_remote_turn_and_so_does_a_clean_stop(project, cluster):
    project.configure(card_budget_usd=1)
    machine = cluster.machine(work=f"touch first.txt; {emit(message(cost=2))}; {HELD}")
    script = str(machine.control / "agent.sh")
    machine.add_profile("scripted", command="sh", args=[script], stream="pi")
    machine.start()
    add_card(project)
    finish(project, status=1)
    assert "card_budget_usd" in project.card()["reason"]
    assert project.card()["cost_usd"] == 2

    (machine.control / "held").unlink(missing_ok=True)
    machine.script(work=f"touch second.txt; {HELD}")
    project.configure(card_budget_usd=10)
    project.ok("retry", 1)
    daemon = project.spawn("start")
    wait_until(lambda: is_held(machine), "the second turn")
    project.ok("stop")
    assert daemon.wait(90) == 0
    assert [e["fault"]["kind"] for e in project.events("step.failed")] == ["stopped"] * 2
    kept = project.git("ls-tree", "--name-only", "factory/1").split()
    assert (kept, project.card()["rounds"]) == (["README.md", "first.txt", "second.txt"], 0)


def test_a_turn_that_the_server_forgot_keeps_its_edits(project, cluster):
    machine = cluster.machine(work=f"{HELD}; touch first.txt").start()
    add_card(project)
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: is_held(machine), "the turn")
    daemon.kill()
    daemon.wait()
    (machine.control / "go").touch()
    says(machine.process, "#1 ")  # Once it has pushed.
    cluster.server.kill()
    for path in cluster.server.folder.glob("temporal.db*"):
        path.unlink()
    cluster.server.start()
    machine.script(work=WORK)
    finish(project)
    assert project.git("ls-files").split() == ["README.md", "card-1.txt", "first.txt"]
    assert project.events("step.failed")[0]["turn"]["prompt"]


def test_a_worker_gets_the_skills_and_the_output_of_a_red_gate(project, cluster):
    project.write(
        {".bandit/skills/sums/SKILL.md": "---\nname: sums\ndescription: Adds.\n---\nADD-UP"}
    )
    project.ok("skill", "give", "sums", "actor", "--policy", "2")
    work = f"""grep -q ADD-UP "$PROMPT" || {{ echo 'SKILL: sums'; exit; }}
        touch begun.txt; if grep -q RED-42 "$PROMPT"; then {WORK}; fi"""
    cluster.machine(work=work).start()
    project.task("Card 1", "--check", "echo RED-$((6 * 7)); test -f card-1.txt")
    finish(project)
    assert project.events("skill.called")
    assert project.card()["rounds"] == 2


def test_a_persons_commit_during_a_remote_turn_lands_with_it(project, cluster):
    machine = cluster.machine(work=f"{HELD}; {WORK}").start()
    add_card(project)
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: is_held(machine), "the turn")
    project.git("switch", "--quiet", "--create", "factory/1")
    project.commit({"person.txt": "person\n"})
    project.git("switch", "--quiet", "main")
    (machine.control / "go").touch()
    assert daemon.wait() == 0
    assert project.git("ls-files").split() == ["README.md", "card-1.txt", "person.txt"]
