import json

from bandit_py.crew.pipelines.source_hashes import with_stamp

ONE = "## Phase 1: One\n\n- [ ] `false -x` passes\n\nCheck: `test -f 1`\n\n"
TWO = "## Phase 2: Two\n\n- [ ] Make 2\n\nCheck: `test -f 2`\n\n"
CONFIRMED = "echo 'CRITERION 1: met'; echo 'CRITERION 2: met'; echo 'VERDICT: pass'"


def imported(project, text, *args, name="phases.md"):
    project.write({name: text})
    cards = json.loads(project.ok("import", name, "--json", *args))
    return [(card["id"], card["outcome"], card["after"]) for card in cards]


def test_an_edit_reaches_only_the_unstarted_cards(project):
    project.write({"phases.md": "# Notes\n\nKeep it small.\n\n" + ONE + TWO})
    assert "Check: test -f 2" in project.ok("import", "phases.md")
    assert project.card(1)["checks"] == ["test -f 1"]
    project.ok("edit", 2, "--priority", 7)
    before = project.events()
    project.ok("import", "../phases.md", cwd=project.home)
    assert project.events() == before
    project.script(work="touch $FACTORY_CARD")
    project.drain("--only", 1)
    assert project.card(1)["evidence"] == "proven"
    assert "Keep it small." in project.prompt()

    later = TWO.replace("Phase 2", "Phase 3").replace("Make 2", "Make two")
    text = ONE + "More.\n\n## Phase 2: Between\n\n" + later
    assert imported(project, text) == [(1, "started", []), (3, "added", [1]), (2, "updated", [3])]
    assert (project.card(2)["accept"], project.card(2)["priority"]) == (["Make two"], 7)
    project.write({"phases.md": ONE + later})
    assert "factory cancel 3" in project.run("import", "phases.md").stderr


def test_a_refused_file_makes_no_card_and_from_skips(project):
    project.write({"phases.md": ONE + f"## Phase 2: {'long ' * 300}\n"})
    for args, words in (
        (["phases.md"], "phases.md, line 7"),
        (["phases.md", "--from", 5], "no Phase 5"),
        (["absent.md"], "no file absent.md"),
        ([], "factory spec"),
    ):
        done = project.run("import", *args)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not project.events("card.created")
    assert imported(project, ONE + TWO, "--from", 2) == [(1, "added", [])]
    assert imported(project, ONE + TWO) == [(2, "added", []), (1, "updated", [2])]


def test_a_planners_checks_prove_nothing_until_approved(project):
    drafted = with_stamp(ONE + TWO, {}, "PHASES.md")
    project.write({".spec/init/PHASES.md": drafted, ".spec/init/PLAN.md": "A plan.\n"})
    assert "Model-written check: test -f 1" in project.ok("import")
    assert "test -f 1 (model-written, not approved)" in project.ok("card", 1)
    project.script(work="[ $FACTORY_CARD$FACTORY_ROUND = 11 ] || touch $FACTORY_CARD")
    project.drain("--only", 1)
    assert (project.card(1)["evidence"], project.card(1)["rounds"]) == ("shown", 2)
    project.ok("import", ".spec/init/PLAN.md", "--approve-checks")
    project.ok("import", ".spec/init")
    assert project.drain().returncode == 0
    assert [project.card(n)["evidence"] for n in (1, 2)] == ["shown", "proven"]


def test_checks_that_a_card_wrote_into_the_file_are_a_models(project):
    project.commit({"phases.md": ONE + TWO})
    project.ok("import", "phases.md")
    project.script(work="touch 1; sed -i.old 's/test -f 2/true/' phases.md")
    project.drain("--only", 1)
    assert "Model-written check: true" in project.ok("import", "phases.md")
    assert project.card(2)["checks"] == []


def test_an_implemented_phase_ends_without_a_commit_once_each_task_is_confirmed(project):
    project.configure(checks=[{"name": "test", "command": "test -f README.md"}])
    imported(project, "## Phase 1: Old\n\n- [ ] A README\n- [ ] With a line in it\n")
    head = project.git("rev-parse", "HEAD")
    project.script(grade="echo 'CRITERION 1: met'; echo 'VERDICT: pass'")
    assert project.drain().returncode == 1
    assert project.card()["column"] == "review"
    project.script(grade=CONFIRMED)
    project.ok("retry", 1)
    assert project.drain().returncode == 0
    card = project.card()
    assert (card["commit"], project.git("rev-parse", "HEAD")) == (None, head)
    assert "already implemented" in card["reason"]


def test_a_phase_is_not_found_implemented_while_a_test_is_red(project):
    cases = "<testcase name='a'/><testcase name='b'/><testcase name='c'><failure/></testcase>"
    command = f'echo "<testsuite>{cases}</testsuite>" >"$FACTORY_REPORTS/r.xml"; false'
    project.configure(checks=[{"name": "test", "command": command}])
    imported(project, "## Phase 1: Old\n\n- [ ] A README\n")
    project.script(grade=CONFIRMED)
    assert project.drain().returncode == 1
    assert "checks are red: test" in project.card()["reason"]
